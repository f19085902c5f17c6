/* A prompt as search terms, and finding those terms in a text.
 *
 * Words are compared by their stems. Two words in a row also count as one, on both sides, so that
 * "keep alive" finds `keepalive`, and finds `keep_alive` better than its parts would. */
#pragma once

#include <libstemmer.h>

#include "base/strlist.h"

#define TERMS_MAX 128
#define TERMS_MAX_NAMES 16
#define TERM_MAX_BYTES 63

enum term_kind {
    TERM_WORD,
    TERM_PAIR,
    TERM_NAME, /* an identifier of several words, as it was spelled */
};

struct term {
    char text[TERM_MAX_BYTES + 1];
    enum term_kind kind;
    float weight; /* 1 for an ordinary word of the prompt */
};

/* The functions of libstemmer, which the caller loads: linking it would slow every start. */
struct stemming {
    __typeof__(sb_stemmer_new) *create;
    __typeof__(sb_stemmer_delete) *destroy;
    __typeof__(sb_stemmer_stem) *stem;
    __typeof__(sb_stemmer_length) *length;
};

struct terms {
    struct term at[TERMS_MAX];
    size_t len;
    struct stemming stemming; /* zeroed until terms_stem() */
    struct strlist names; /* what the prompt writes as code: `quoted`, called(), or in two_words */
    struct strlist dashed_names; /* what may name a package or a flag, as `left-pad` does */

    bool needs_code;              /* the prompt may be about the workspace's files */
    bool has_subject;             /* it, or the topic, says more than "fix the tests" does */
    bool wants_work;              /* it asks for a change, or reports a fault */
    bool is_question;             /* it asks for no work, and is put as a question */
    bool adds;                    /* it asks for something new */
    bool reshapes;                /* it asks to rename, move or remove something */
    bool is_git_chore;            /* it asks to rewrite history, which seldom takes the code */
    bool about_git;               /* it speaks of commits, or of the user's own changes */
    bool about_tests, about_docs; /* it speaks of them */
};

/* `topic` is what was said earlier, and weighs less. Only the two ends of a long text are read. */
void terms_init(struct terms *terms, struct str prompt, struct str topic);
void terms_release(struct terms *terms);

/* From now on, compare words by their stems and not as they are written. */
void terms_stem(struct terms *terms, struct stemming stemming);

struct term_hit {
    uint32_t at; /* the offset in the text */
    uint8_t term;
    bool loose; /* one word only starts the other, as `config` does "configuration" */
};

struct term_hits {
    struct term_hit *at;
    size_t len, cap;
};

/* A finder borrows the terms, and serves one thread. */
struct term_finder *term_finder_new(const struct terms *terms);
void term_finder_free(struct term_finder *finder);

/* Replace `hits` with those in `text`, in order. The text is shorter than 4 GiB. */
void term_finder_scan(struct term_finder *finder, struct str text, struct term_hits *hits);
