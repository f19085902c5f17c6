#include "tools/core/arguments.h"

#include <math.h>

static int conform_members(const struct json_object *schema, struct json_object *object,
                           struct err *err);

/* The converters return a new reference, or NULL if the value has no such reading. */

static struct json_object *to_string(struct json_object *value)
{
    /* Digits have one spelling. 1.10 and true do not: the model may have meant 1.1 or True. */
    if (json_object_is_type(value, json_type_int) && json_int(value, NULL, 0) > INT64_MIN &&
        json_int(value, NULL, 0) < INT64_MAX)
        return json_object_new_string(json_text(value));
    return json_is_string(value) ? json_object_get(value) : NULL;
}

static struct json_object *to_boolean(struct json_object *value)
{
    struct str text =
        str_trim(json_is_string(value) ? json_str(value, NULL) : str_of(json_text(value)));

    if (str_is_nocase(text, "true") || str_is(text, "1"))
        return json_object_new_boolean(true);
    if (str_is_nocase(text, "false") || str_is(text, "0"))
        return json_object_new_boolean(false);
    return NULL;
}

struct json_object *arguments_unquoted(struct json_object *value)
{
    return json_is_string(value) ? json_parse(json_str(value, NULL), NULL) : json_object_get(value);
}

static struct json_object *to_integer(struct json_object *value)
{
    AUTO_PUT struct json_object *number = arguments_unquoted(value);
    int64_t whole = json_int(number, NULL, 0);
    bool exact = json_real(number, NULL, 0.5) == (double)whole;

    return exact ? json_object_new_int64(whole) : NULL;
}

static struct json_object *convert(const char *type, struct json_object *value)
{
    if (streq(type, "string"))
        return to_string(value);
    if (streq(type, "boolean"))
        return to_boolean(value);
    if (streq(type, "integer"))
        return to_integer(value);
    if (!str_among(str_of(type), "number array object"))
        return json_object_get(value);

    struct json_object *inner = arguments_unquoted(value);
    if (streq(type, "number") ? isfinite(json_real(inner, NULL, NAN))
                              : streq(type, json_type_to_name(json_object_get_type(inner))))
        return inner;
    json_object_put(inner);
    return NULL;
}

/* A schema with several types or with none, as an MCP server's may be, can mean null too. */
static bool takes_null(const struct json_object *schema)
{
    return !json_cstr(schema, "type") || streq(json_cstr(schema, "type"), "null");
}

static struct json_object *conform(const struct json_object *schema, const char *name,
                                   struct json_object *given, struct err *err)
{
    const char *type = json_cstr(schema, "type");
    struct json_object *value = convert(type, given);
    int rc = 0;

    if (!value)
        rc = err_set(err, "`%s` must be of type %s, not %.80s", name, type, json_text(given));
    else if (str_find_byte(json_str(value, NULL), '\0') != STR_NONE)
        rc = err_set(err, "`%s` holds a NUL character", name);
    else if (json_is_object(value) && conform_members(schema, value, err) < 0)
        rc = err_wrap(err, "in `%s`", name);

    for (size_t i = 0; i < json_count(value) && rc == 0; i++) {
        if (!json_at(value, i) && takes_null(json_get(schema, "items")))
            continue;

        struct json_object *item = conform(json_get(schema, "items"), name, json_at(value, i), err);
        rc = item ? json_object_array_put_idx(value, i, item) : -1;
    }
    if (rc == 0)
        return value;
    json_object_put(value);
    return NULL;
}

static int conform_members(const struct json_object *schema, struct json_object *object,
                           struct err *err)
{
    struct json_object *properties = json_get(schema, "properties");
    struct json_object *required = json_get(schema, "required");

    for (size_t i = 0; i < json_count(required); i++) {
        const char *name = json_cstr(json_at(required, i), NULL);
        if (!json_get(object, name) && !(json_object_object_get_ex(object, name, NULL) &&
                                         takes_null(json_get(properties, name))))
            return err_set(err, "`%s` is required", name);
    }
    if (!json_is_object(properties))
        return 0;
    json_object_object_foreach (properties, name, property) {
        struct json_object *given = json_get(object, name);
        if (!given && !takes_null(property))
            json_object_object_del(object, name);
        if (!given)
            continue;

        struct json_object *value = conform(property, name, given, err);
        if (!value)
            return -1;
        json_object_object_add(object, name, value);
    }
    return 0;
}

struct json_object *arguments_parse(const char *schema_text, const char *text,
                                    int (*expand)(struct json_object *args, struct err *err),
                                    struct err *err)
{
    struct json_object *schema = json_parse(str_of(schema_text), NULL);
    struct json_object *args = json_parse(str_of(text), NULL);
    int rc = json_is_object(args) ? 0 : err_set(err, "they are not a JSON object");

    if (rc == 0 && expand)
        rc = expand(args, err);
    if (rc == 0)
        rc = conform_members(schema, args, err);
    json_object_put(schema);
    if (rc == 0)
        return args;
    err_wrap(err, "Bad arguments");
    json_object_put(args);
    return NULL;
}
