/* Learning what has happened in folders since the last look. The kernel queues each event before
 * the call that causes it returns, so a look misses nothing that is over. One thread at a time. */
#pragma once

#include "base/mem.h"

enum notify_interest {
    NOTIFY_NEW_NAMES, /* in a folder: something is created, or moved in */
    NOTIFY_OPENS,     /* of what is in a folder */
    NOTIFY_READS,     /* of what is in a folder, and of its list of names */
};

/* `name` is empty for an event of the watched thing itself. */
typedef void notify_fn(void *ctx, int watch, const char *name);

/* Returns a descriptor for the caller to close, or -1. */
int notify_open(void);

/* Returns a small number that stays the same when the folder is moved, or -1. */
int notify_watch(int notifier, const char *path, enum notify_interest interest);

bool notify_has_events(int notifier);

/* Report the queued events without waiting. Returns false if some were lost. */
bool notify_drain(int notifier, notify_fn *report, void *ctx);
