#include "tools/files/edit_lists.h"

#include "text/bytes.h"
#include "text/edit/anchor.h"
#include "tools/core/arguments.h"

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

/* Whether the second of two items, which should be the new text, starts by naming a line other than
 * `line`. The model then meant [from, to, new], and the pair would damage the file. */
static bool lacks_new_text(struct str second, int64_t line)
{
    int64_t number;

    if (!str_to_int(bytes_take(&second, BYTES_DIGIT), &number))
        return false;
    return str_starts(second, "|") ? number != line
                                   : number > line && (!second.len || str_starts(second, ":"));
}

/* A model may write a line's number as a number. */
static struct str text_of(struct json_object *item)
{
    return json_is_string(item) ? json_str(item, NULL) : str_of(json_text(item));
}

static void put(struct json_object *edit, const char *key, struct json_object *value)
{
    json_object_object_add(edit, key, json_object_get(value));
}

static struct json_object *expand(struct json_object *list, struct err *err)
{
    size_t count = json_count(list);

    if (count != 2 && count != 3) {
        err_set(err, "each is a list: [from, to, new], [from, new], [+after, new] or [old, new]");
        return NULL;
    }

    struct json_object *first = json_at(list, 0), *last = json_at(list, count - 1);
    struct str place = text_of(first);
    bool inserts = str_skip(&place, "+");
    int64_t line = line_named(place);

    inserts &= line >= 0;
    if (count == 2 && line >= 0 && lacks_new_text(text_of(last), line)) {
        err_set(err,
                "the new text is missing, or starts like a line's number; give [from, to, new] "
                "with \"\" to delete, or an object with `new_string`");
        return NULL;
    }

    struct json_object *edit = json_object_new_object();
    if (inserts)
        json_object_object_add(edit, "after",
                               json_object_new_string_len(place.ptr, (int)place.len));
    else
        put(edit, count == 3 || line >= 0 ? "from" : "old_string", first);
    if (count == 3)
        put(edit, "to", json_at(list, 1));
    put(edit, "new_string", last);
    return edit;
}

int edit_lists_expand(struct json_object *args, struct err *err)
{
    AUTO_PUT struct json_object *edits = arguments_unquoted(json_get(args, "edits"));

    if (json_is_array(edits))
        put(args, "edits", edits);
    for (size_t i = 0; i < json_count(edits); i++) {
        AUTO_PUT struct json_object *item = arguments_unquoted(json_at(edits, i));
        if (json_is_object(item))
            continue;

        struct json_object *edit = expand(item, err);
        if (!edit)
            return err_wrap(err, "edit %zu of %zu", i + 1, json_count(edits));
        json_object_array_put_idx(edits, i, edit);
    }
    return 0;
}
