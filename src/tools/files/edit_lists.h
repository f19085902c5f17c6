/* The short form of an item of `edits`: a list, which spares the model the names of its members.
 *
 *   ["12|def f", "15|return x", "new"]    {"from", "to", "new_string"}
 *   ["12|def f", "new"]                   {"from", "new_string"}
 *   ["+12|def f", "new"]                  {"after", "new_string"}
 *   ["old", "new"]                        {"old_string", "new_string"}
 */
#pragma once

#include "base/json.h"

/* Turn each such list in `args` into its object, which is all that hooks and hosts get to see. */
int edit_lists_expand(struct json_object *args, struct err *err);
