/* Scoring whole files by how often they hold each term, to find the few that are worth cutting into
 * pieces. The score is BM25. */
#pragma once

#include "code/terms.h"

/* How often each term occurs, in thirds: a loose hit counts as one third. */
struct tally {
    uint8_t thirds[TERMS_MAX];
};

void tally_add(struct tally *tally, const struct term_hit *hit);

/* Whether a term occurs once, or loosely a few times. */
bool tally_holds(const struct tally *tally, size_t term);

/* Count the terms in a text. `hits` is left with the text's hits. */
struct tally tally_of(struct term_finder *finder, struct str text, struct term_hits *hits);

/* What is known of a collection of texts. Zeroed, it is empty. */
struct census {
    size_t texts, bytes;
    uint32_t holders[TERMS_MAX]; /* how many of the texts hold each term */
};

void census_add(struct census *census, const struct terms *terms, const struct tally *tally,
                size_t bytes);

/* What a hit of each term is worth. */
struct worths {
    float of[TERMS_MAX];
    size_t len;
    float total; /* of the terms that occur at all */
};

/* Add each term's weight times its rarity in the collection. */
void worths_add(struct worths *worths, const struct terms *terms, const struct census *census);

/* The score of a text of the collection, from 0 to 1. */
float tally_score(const struct tally *tally, size_t bytes, const struct worths *worths,
                  const struct census *census);

/* The share of the prompt that a text holds, from 0 to 1, however often and in however long a text.
 */
float tally_coverage(const struct tally *tally, const struct worths *worths);
