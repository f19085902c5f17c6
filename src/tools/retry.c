#include "tools/retry.h"

#include <json-c/json_visit.h>

#include "tools/core/arguments.h"

#define MIN_KEPT_BYTES 200 /* of arguments; a shorter call is retyped in under a second */
#define MAX_FIXES 100
#define OFFER "To send this call again"

struct texts {
    struct json_object **at;
    size_t len, cap;
};

bool tool_may_be_retried(const struct tool *tool)
{
    return tool != &tool_retry && (tool->kind == TOOL_EDIT || tool->kind == TOOL_EXECUTE);
}

void retry_offer(struct workspace *workspace, const struct tool *tool, const struct tool_call *call,
                 struct buf *note)
{
    bool is_edit = tool->kind == TOOL_EDIT;

    if (strlen(call->arguments) < MIN_KEPT_BYTES)
        return;

    uint64_t last_reply = is_edit ? workspace->read_tracker.deliveries + 1 : UINT64_MAX;
    buf_addf(note,
             OFFER "%s, do not retype it: use retry with id \"%s\". To change it "
                   "first, give fix: [[old,new],...], where each old occurs once in the call%s.",
             is_edit ? " in your next reply" : "",
             kept_calls_add(&workspace->kept_calls, call, last_reply),
             is_edit ? "; [old] alone drops the item of `edits` that has it" : "");
}

struct str retry_without_offer(struct str result)
{
    size_t last = str_find_last_byte(result, '\n');

    if (last != STR_NONE && str_starts(str_from(result, last + 1), "<brisk>" OFFER))
        result.len = last;
    return result;
}

static int add_text(struct json_object *value, int flags, struct json_object *parent,
                    const char *key, size_t *index, void *ctx)
{
    struct texts *texts = ctx;

    if (json_is_string(value))
        vec_push(texts, value);
    return JSON_C_VISIT_RETURN_CONTINUE;
}

/* Every string within `value`. The caller frees the list. */
static struct texts list_texts(struct json_object *value)
{
    struct texts texts = {0};

    json_c_visit(value, 0, add_text, &texts);
    return texts;
}

/* The one string of the arguments that is `old`, or else the one that holds it, once. An edit's new
 * text often holds its old text, and only the first rule can then name the old one. */
static struct json_object *locate(struct json_object *args, struct str old, struct err *err)
{
    struct json_object *equal = NULL, *holder = NULL;
    size_t equals = 0, places = 0;
    struct texts texts = list_texts(args);

    vec_each (each, &texts) {
        struct str text = json_str(*each, NULL);
        size_t at = str_find(text, old);
        if (at == STR_NONE)
            continue;
        holder = *each;
        equal = text.len == old.len ? holder : equal;
        equals += text.len == old.len;
        places += str_find(str_from(text, at + 1), old) == STR_NONE ? 1 : 2;
    }
    free(texts.at);
    if (equals == 1 || places == 1)
        return equals ? equal : holder;
    err_set(err, "its old text %s in the call", places ? "occurs more than once" : "is not");
    return NULL;
}

static int drop_edit(struct json_object *edits, const struct json_object *text, struct err *err)
{
    for (size_t i = 0; i < json_count(edits); i++) {
        struct texts texts = list_texts(json_at(edits, i));
        bool has_it = false;

        vec_each (each, &texts)
            has_it |= *each == text;
        free(texts.at);
        if (has_it)
            return json_object_array_del_idx(edits, i, 1);
    }
    return err_set(err, "it has no new text, and its old text is in no item of `edits`");
}

static int apply_fix(struct json_object *args, const struct json_object *fix, struct err *err)
{
    struct str old = json_str(json_at(fix, 0), NULL);
    AUTO(buf) fixed = BUF_INIT;

    if (!old.len || json_count(fix) > 2)
        return err_set(err, "each is [old, new] or [old]");

    struct json_object *holder = locate(args, old, err);
    if (!holder)
        return -1;
    if (json_count(fix) == 1)
        return drop_edit(json_get(args, "edits"), holder, err);

    struct str text = json_str(holder, NULL);
    size_t at = str_find(text, old);
    buf_add(&fixed, str_slice(text, 0, at));
    buf_add(&fixed, json_str(json_at(fix, 1), NULL));
    buf_add(&fixed, str_from(text, at + old.len));
    json_object_set_string_len(holder, buf_cstr(&fixed), (int)fixed.len);
    return 0;
}

/* Give `meant` the name and the arguments of the call that `retry`, the tool's arguments, stands
 * for. */
static int resolve(const struct workspace *workspace, const struct json_object *retry,
                   struct tool_call *meant, struct err *err)
{
    const struct tool_call *kept = kept_calls_find(&workspace->kept_calls, json_cstr(retry, "id"),
                                                   workspace->read_tracker.deliveries);
    const struct json_object *fixes = json_get(retry, "fix");
    size_t count = json_count(fixes);

    if (!kept)
        return err_set(err, "No call is kept under that id; write the call out.");
    if (count > MAX_FIXES)
        return err_set(err, "`fix` takes at most %d; write the call out.", MAX_FIXES);

    AUTO_PUT struct json_object *args = json_parse(str_of(kept->arguments), NULL);
    for (size_t i = 0; i < count; i++)
        if (apply_fix(args, json_at(fixes, i), err) < 0)
            return err_wrap(err, "Nothing was sent. Fix %zu of %zu", i + 1, count);
    xstrset(&meant->name, kept->name);
    xstrset(&meant->arguments, json_text(args));
    return 0;
}

void retry_unwrap(const struct workspace *workspace, struct tool_call *request)
{
    if (!streq(request->name, tool_retry.schema.name))
        return;

    AUTO_PUT struct json_object *retry =
        arguments_parse(tool_retry.schema.parameters, request->arguments, NULL, &(struct err){0});
    /* With anything but an id and fixes, the model expects a change that it would not get. */
    if (retry && json_object_object_length(retry) == (json_get(retry, "fix") ? 2 : 1))
        resolve(workspace, retry, request, &(struct err){0});
}

/* Only a call that retry_unwrap() has left alone gets here. */
static int explain(struct call *call, struct err *err)
{
    AUTO(tool_call) meant = {0};

    if (resolve(call->workspace, call->args, &meant, err) == 0)
        err_set(err, "Nothing was sent: `retry` takes only `id` and `fix`.");
    return -1;
}

const struct tool tool_retry = {
    .schema.name = "retry",
    .schema.description = "Resend a call, if its result offers that.",
    .schema.parameters = "{\"type\":\"object\",\"properties\":{\"id\":{\"type\":\"string\"},"
                         "\"fix\":{\"type\":\"array\",\"items\":{\"type\":\"array\",\"items\":"
                         "{\"type\":\"string\"}}}},\"required\":[\"id\"]}",
    .kind = TOOL_EDIT, /* so that its failure holds back the commands after it */
    .plan = explain,
};
