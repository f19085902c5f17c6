/* The latest times at which a bound of the sandbox was in the way, each as a reason of hindrance.h.
 * The kernel seldom tells which command it was, so each that ran meanwhile is told. These calls are
 * safe on any thread. */
#pragma once

#include <pthread.h>

#include "os/process/attempt.h"

struct incident {
    char *reason;
    char *unless; /* a path; the incident is forgotten if that is written after all */
    uint64_t number;
};

struct incidents {
    pthread_mutex_t lock;        /* set this up, and zero the rest */
    VEC(struct incident) latest; /* the oldest first, and no reason twice */
    uint64_t count;

    char *workspace;
    struct strlist withheld; /* the variables that have stand-ins */
};

void incidents_release(struct incidents *incidents);

/* Tell what incidents_see() needs to know of the next command. */
void incidents_prepare(struct incidents *incidents, const char *workspace,
                       const struct strlist *withheld);

/* A witness_fn, whose context is the incidents. */
void incidents_see(void *ctx, const struct attempt *attempt);

void incidents_add(struct incidents *incidents, const struct strlist *reasons);

/* Add the reasons that have come up since this returned `mark`. `reasons` may be NULL. */
uint64_t incidents_since(struct incidents *incidents, uint64_t mark, struct strlist *reasons);
