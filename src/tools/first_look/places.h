/* Naming the likeliest definitions and their lines, where there is no room for their text. The
 * model can then read just those lines, and need not search first. */
#pragma once

#include "tools/first_look/tree.h"

/* Add a line for each file, in at most `room` bytes in all. */
void places_list(const struct look *look, const struct ranking *ranking, size_t room,
                 struct buf *out);
