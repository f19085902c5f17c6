/* The first token comes after `wait + fresh * cost` seconds. One round cannot tell a long wait from
 * a slow prefill, so the two are fitted by least squares, held to a prior for the kind of server.
 *
 * A right guess saves a round and costs nothing: its text would have been read anyway. A wrong one
 * costs its prefill. So look-ahead may take as long as a round, times the odds of being right. */
#include "agent/window/lookahead_budget.h"

#include <math.h>

#include "llm/endpoint/profile.h"

#define CALL_TOKENS 50 /* what a model writes in a round that only reads a file */
#define MEMORY 0.9     /* the weight that the past keeps at each round */
#define JITTER_S 0.4   /* of the time to the first token */
#define SLOW_COST_S 1.5e-3
#define MIN_COST_S 2e-5
#define MIN_ROUND_S 1.0

#define MAX_TOKENS 10000 /* about 1,000 lines; tokens cost money even where they cost no time */
#define ROOM_SHARE 8
#define BYTES_PER_TOKEN 4

struct belief {
    double mean, spread;
};

struct prior {
    struct belief wait_s, cost_s;
    double written_per_s;
    /* A model that thinks unseen about a long input only seems to read slowly. */
    double most_cost_s;
};

static const struct prior hosted = {{2, 2}, {1e-4, 1e-4}, 50, 2e-4};
static const struct prior local = {{0.1, 0.2}, {2e-3, 2e-3}, 30, INFINITY};
static const struct prior either = {{1, 1}, {5e-4, 1e-3}, 40, INFINITY};

static const struct prior *prior_for(const struct prefill_fit *fit, const struct endpoint *endpoint)
{
    struct address address;

    if (profile_is_hosted(endpoint->profile))
        return &hosted;
    if (endpoint->profile != profile_for(NULL))
        return &local;
    /* An unknown server nearby may be a laptop, or a proxy for a hosted model. */
    if (address_split(endpoint->base_url, &address, NULL) == 0 && !address_is_private(&address))
        return &hosted;
    /* If its only round was slow, guessing "laptop" wrongly costs less than the reverse. */
    return fit->n <= 1 && fit->y > SLOW_COST_S * fit->x ? &local : &either;
}

/* Some servers keep a cache and never say so. Taking all of their input for fresh would make them
 * seem many times faster than they are. */
static int64_t fresh_tokens(const struct prefill_fit *fit, const struct usage *usage)
{
    bool extends = !fit->reports_cache && usage->input > fit->last_input;

    return MAX(usage->input - (extends ? fit->last_input : usage->cached), 0);
}

void prefill_fit_add(struct prefill_fit *fit, const struct usage *usage, double ttft_ms,
                     double duration_ms)
{
    if (!usage->reported || usage->input <= 0 || usage->cached < 0)
        return;
    fit->reports_cache |= usage->cached > 0;

    double x = (double)fresh_tokens(fit, usage), y = ttft_ms / 1000;
    fit->n = MEMORY * fit->n + 1;
    fit->x = MEMORY * fit->x + x;
    fit->y = MEMORY * fit->y + y;
    fit->xx = MEMORY * fit->xx + x * x;
    fit->xy = MEMORY * fit->xy + x * y;
    fit->written = MEMORY * fit->written + (double)MAX(usage->output, 0);
    fit->writing_s = MEMORY * fit->writing_s + MAX(duration_ms - ttft_ms, 0) / 1000;
    fit->last_input = usage->input;
}

/* How much a belief counts, where one round counts 1. */
static double weight_of(struct belief belief)
{
    return JITTER_S * JITTER_S / (belief.spread * belief.spread);
}

size_t lookahead_budget(const struct prefill_fit *fit, const struct endpoint *endpoint, double odds,
                        int64_t room)
{
    const struct prior *prior = prior_for(fit, endpoint);
    double n = fit->n + weight_of(prior->wait_s);
    double y = fit->y + weight_of(prior->wait_s) * prior->wait_s.mean;
    double xx = fit->xx + weight_of(prior->cost_s);
    double xy = fit->xy + weight_of(prior->cost_s) * prior->cost_s.mean;

    double slope = (n * xy - fit->x * y) / (n * xx - fit->x * fit->x);
    double cost_s = MIN(MAX(slope, MIN_COST_S), prior->most_cost_s);
    double wait_s = MAX((y - cost_s * fit->x) / n, 0);
    double call_s = CALL_TOKENS * (fit->writing_s + 1) / (fit->written + prior->written_per_s);
    double worth = odds * MAX(wait_s + call_s, MIN_ROUND_S) / cost_s;

    int64_t tokens = MIN((int64_t)MIN(worth, MAX_TOKENS), room / ROOM_SHARE);
    return (size_t)MAX(tokens, 0) * BYTES_PER_TOKEN;
}
