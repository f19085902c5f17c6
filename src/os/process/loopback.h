/* Learning what a sandbox's commands have tried to reach in vain. One thread at a time. */
#pragma once

#include "base/strlist.h"
#include "os/process/namespaces.h"

/* Each number only grows. */
struct misses {
    int64_t network; /* tries of an address beyond the loopback, or of a name server */
    int64_t servers; /* tries of a port at which only a process outside the sandbox listens */
    int port;        /* the latest such port */
};

struct loopback {
    const struct namespaces *namespaces;
    int taps[2]; /* raw sockets that get a copy of each refusal, over IPv4 and IPv6; or -1 */
    struct misses misses;
};

void loopback_init(struct loopback *loopback, const struct namespaces *namespaces);
void loopback_release(struct loopback *loopback);

struct misses loopback_misses(struct loopback *loopback);

/* Add the paths to which processes outside the sandbox have bound Unix sockets. An abstract one
 * starts with `@`. */
void loopback_list_outer_sockets(struct strlist *paths);
