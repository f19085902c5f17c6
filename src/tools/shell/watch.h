/* Noticing a failure that a command line's exit status hides, as in `make | tail` or `make; echo`.
 *
 * Bash is given a DEBUG trap that looks at the status of every pipeline, and notes failures in a
 * file. The command's output and exit status stay as they would be. */
#pragma once

#include "tools/core/tool.h"

/* The command line with the trap set, for the caller to free. The watch must not be blind to it. */
char *watch_wrap(const char *command);

/* Whether the command line could end with status 0 although part of it failed. */
bool watch_is_needed(const char *command);

/* Whether something in it may fail where the trap cannot see: in a job, in another shell, or in
 * text that is evaluated. */
bool watch_is_blind(const char *command);

/* Add the variables that a wrapped command needs. Failures are noted in the file at `path`. */
void watch_set_env(struct strlist *env, const char *path);

/* Whether a failure was noted at `path`. In a command that `only_reads`, output that `head` cut
 * short is no failure. */
bool watch_saw_failure(const char *path, bool only_reads);
