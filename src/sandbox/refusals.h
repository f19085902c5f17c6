/* Telling whether an attempt is going to end otherwise than it would outside the sandbox. */
#pragma once

#include "os/process/attempt.h"

/* If so, add the reason. Paths are shown from `workspace`. This blocks. */
void refusals_foresee(const struct attempt *attempt, const char *workspace,
                      const struct strlist *withheld, struct strlist *reasons);

/* Whether a rename or a link fails only because the sandbox has more mounts than the user. */
bool refusals_cross_mounts(const struct attempt *attempt);
