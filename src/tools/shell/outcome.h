/* Deriving look-ahead hints and last-round directives from a command that has exited. */
#pragma once

#include "tools/core/tool.h"

/* Add the places that a failure in a command's output names to its hints, or say whether a
 * successful command's output is fit to show as it is. The command started in `folder`. */
void shell_outcome(struct call *call, const char *folder);
