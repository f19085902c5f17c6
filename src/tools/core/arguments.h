/* Checking the arguments that a model wrote against a tool's schema. */
#pragma once

#include "base/json.h"

/* Parse `text` into an object whose declared members have their declared types. A value of
 * another type is converted where it has just one reading ("20" for 20, an array inside a
 * string); otherwise the error names the member. Nulls count as absent, unless the schema
 * leaves room for them. `expand` may be NULL; else it rewrites the object before the check. */
struct json_object *arguments_parse(const char *schema, const char *text,
                                    int (*expand)(struct json_object *args, struct err *err),
                                    struct err *err);

/* The value, or if it is a string the JSON in it: a new reference, or NULL. */
struct json_object *arguments_unquoted(struct json_object *value);
