#include "code/tally.h"

#include <math.h>

#define WHOLE 3
#define SATURATION 1.2F    /* BM25's k1 */
#define LENGTH_EFFECT 0.5F /* BM25's b */

void tally_add(struct tally *tally, const struct term_hit *hit)
{
    uint8_t *thirds = &tally->thirds[hit->term];

    *thirds = (uint8_t)MIN(*thirds + (hit->loose ? 1 : WHOLE), UINT8_MAX);
}

bool tally_holds(const struct tally *tally, size_t term)
{
    return tally->thirds[term] >= WHOLE;
}

struct tally tally_of(struct term_finder *finder, struct str text, struct term_hits *hits)
{
    struct tally tally = {0};

    term_finder_scan(finder, text, hits);
    vec_each (hit, hits)
        tally_add(&tally, hit);
    return tally;
}

void census_add(struct census *census, const struct terms *terms, const struct tally *tally,
                size_t bytes)
{
    census->texts++;
    census->bytes += bytes;
    for (size_t i = 0; i < terms->len; i++)
        census->holders[i] += tally->thirds[i] > 0;
}

void worths_add(struct worths *worths, const struct terms *terms, const struct census *census)
{
    worths->len = terms->len;
    for (size_t i = 0; i < terms->len; i++) {
        if (!census->holders[i])
            continue;

        float rarity = logf(((float)census->texts + 1) / ((float)census->holders[i] + 0.5F));
        worths->of[i] += terms->at[i].weight * rarity;
        worths->total += terms->at[i].weight * rarity;
    }
}

float tally_score(const struct tally *tally, size_t bytes, const struct worths *worths,
                  const struct census *census)
{
    float length = (float)bytes * (float)census->texts / (float)(census->bytes + 1);
    float half = WHOLE * SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length), sum = 0;

    for (size_t i = 0; i < worths->len; i++)
        if (tally->thirds[i])
            sum += worths->of[i] * (float)tally->thirds[i] / ((float)tally->thirds[i] + half);
    return sum > 0 ? sum / worths->total : 0;
}

float tally_coverage(const struct tally *tally, const struct worths *worths)
{
    float sum = 0;

    for (size_t i = 0; i < worths->len; i++)
        sum += worths->of[i] * (float)MIN(tally->thirds[i], WHOLE) / WHOLE;
    return sum > 0 ? sum / worths->total : 0;
}
