/* Seeing what a sandbox's commands attempt, whatever they then do with the error. The kernel stops
 * a command at each call of attempt.h until a thread here has looked at it. That takes some
 * microseconds, and reading is never stopped.
 *
 * The witness is no guard: the mounts, the namespaces and Landlock decide each call afterwards. */
#pragma once

#include "base/err.h"
#include "os/process/attempt.h"

/* Runs on the witness's thread while the command waits. It must not wait for any thread that may be
 * starting a command. */
typedef void witness_fn(void *ctx, const struct attempt *attempt);

/* `unix_sockets` is as for seccomp_restrict(). */
struct witness *witness_new(bool unix_sockets, witness_fn *see, void *ctx, struct err *err);

/* End the commands first, since their watched calls fail afterwards. */
void witness_free(struct witness *witness);

/* Have it serve the listener of a seccomp filter, which stays the caller's to close. This does not
 * allocate or lock, and sets errno on failure. */
int witness_hand_over(const struct witness *witness, int listener);
