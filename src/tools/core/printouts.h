/* The numbered lines that commands and searches have printed lately, as `grep -n` and `cat -n` do.
 * The model edits by those numbers too, although the read tracker has never seen them. */
#pragma once

#include "text/edit/anchor.h"

/* Zeroed, it is empty. */
struct printouts {
    VEC(struct printout) all; /* the oldest first */
};

void printouts_note(struct printouts *printouts, const char *arguments, struct str output);

/* Whether a call has printed this line, and has named the file in its arguments or its output. */
bool printouts_have(const struct printouts *printouts, const char *path,
                    const struct anchor *anchor);

void printouts_release(struct printouts *printouts);
