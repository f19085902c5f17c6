#include "tools/files/edit_lists.h"

#include "text/bytes.h"
#include "text/edit/anchor.h"

/* The number of the line that `text` names, or -1 if it is text to be replaced. A bare number
 * counts as a line, and is then refused for lack of a proof: as a quote it could match by chance.
 */
static int64_t line_named(struct str text)
{
    struct anchor anchor;

    if (!anchor_parse(text, &anchor))
        return -1;
    bytes_take(&text, BYTES_BLANK BYTES_DIGIT);
    return !anchor.proven || str_starts(text, "|") ? (int64_t)anchor.number : -1;
}

static void put(struct json_object *edit, const char *key, struct json_object *value)
{
    json_object_object_add(edit, key, json_object_get(value));
}

static struct json_object *expand(struct json_object *list, struct err *err)
{
    size_t count = json_count(list);

    if (count != 2 && count != 3) {
        err_set(err, "give [from, to, new], [from, new], [+after, new] or [old, new]");
        return NULL;
    }

    struct json_object *first = json_at(list, 0), *last = json_at(list, count - 1);
    struct str place = json_is_string(first) ? json_str(first, NULL) : str_of(json_text(first));
    bool inserts = str_starts(place, "+") && line_named(str_from(place, 1)) >= 0;
    int64_t line = line_named(place);

    /* Taken as it stands, this would put a copy of the last line in place of the first. */
    if (count == 2 && line >= 0 && str_has(json_str(last, NULL), "|") &&
        line_named(json_str(last, NULL)) > line) {
        err_set(err, "the new text is missing after these two lines; it is \"\" to delete them");
        return NULL;
    }

    struct json_object *edit = json_object_new_object();
    if (inserts)
        json_object_object_add(edit, "after",
                               json_object_new_string_len(place.ptr + 1, (int)place.len - 1));
    else
        put(edit, count == 3 || line >= 0 ? "from" : "old_string", first);
    if (count == 3)
        put(edit, "to", json_at(list, 1));
    put(edit, "new_string", last);
    return edit;
}

int edit_lists_expand(struct json_object *args, struct err *err)
{
    struct json_object *edits = json_get(args, "edits");

    /* Some models wrap an array in a string. */
    AUTO_PUT struct json_object *inner =
        json_is_string(edits) ? json_parse(json_str(edits, NULL), NULL) : NULL;
    if (json_is_array(inner)) {
        edits = inner;
        put(args, "edits", edits);
    }
    for (size_t i = 0; i < json_count(edits); i++) {
        if (!json_is_array(json_at(edits, i)))
            continue;

        struct json_object *edit = expand(json_at(edits, i), err);
        if (!edit)
            return err_wrap(err, "edit %zu of %zu", i + 1, json_count(edits));
        json_object_array_put_idx(edits, i, edit);
    }
    return 0;
}
