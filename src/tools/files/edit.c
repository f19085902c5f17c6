#include <errno.h>

#include "text/edit/match.h"
#include "text/edit/substitute.h"
#include "text/encoding.h"
#include "text/formats/notebook.h"
#include "tools/core/lookahead_policy.h"
#include "tools/files/edit.h"
#include "tools/files/edit_lines.h"
#include "tools/files/edit_lists.h"

#define MAX_EDITS 1000
#define NEAREST_MARGIN ((size_t)2) /* lines */

struct editing {
    struct change change;
    struct line_edits by_line;
    VEC(struct substitution) by_quote;
    VEC(size_t) numbers;  /* of each edit by quote among all the call's edits, from 1 */
    size_t idle;          /* the number of an edit that is left out as it changes nothing; or 0 */
    struct strlist texts; /* that edits by quote borrow once their pasted numbers are gone */
};

/* Show the lines most like `quote`, from the file as it is without the call's earlier edits. */
static void show_nearest(struct call *call, const struct change *change, struct str quote)
{
    AUTO(buf) text = BUF_INIT;

    if (!lookahead_enabled(call->workspace->config))
        return;
    encoding_decode(buf_str(&change->old_bytes), &text, NULL);

    size_t nearest = match_nearest(buf_str(&text), quote);
    if (nearest != STR_NONE) {
        size_t from = nearest - MIN(nearest, NEAREST_MARGIN);
        size_t count = str_count_byte(quote, '\n') + 1 + 2 * NEAREST_MARGIN;
        change_show(call, "No match. The nearest text", (struct sighting){{from, from + count}});
    }
}

static void unnumber(struct editing *editing, struct str *wording)
{
    struct buf text = BUF_INIT;

    unnumber_lines(&text, *wording);
    strlist_take(&editing->texts, buf_take(&text));
    *wording = str_of(editing->texts.at[editing->texts.len - 1]);
}

/* Within a line, `1|2` is no line number. */
static void drop_pasted_numbers(struct editing *editing, struct substitution *edit, struct str file)
{
    bool in_before = has_pasted_numbers(edit->before, file);
    bool in_after = has_pasted_numbers(edit->after, file);

    if (!in_before && !in_after)
        return;

    size_t at = str_find(file, edit->before);
    bool within_line = at != STR_NONE && at && file.ptr[at - 1] != '\n';
    if (at == STR_NONE && in_before) {
        unnumber(editing, &edit->before);
        unnumber(editing, &edit->after);
    } else if (in_after && file.len && (!within_line || str_has(edit->after, "\n"))) {
        unnumber(editing, &edit->after);
    }
}

static int apply_quote(struct call *call, struct change *change, const struct substitution *edit,
                       struct buf *text, struct substituted *done, struct err *err)
{
    if (!edit->before.len) {
        if (text->len)
            return err_set(err, "%s is not empty, so old_string must quote the text to replace",
                           call->subject);
        buf_add(text, edit->after);
        change->written = true;
        return 0;
    }
    if (!change->exists && !change->written)
        return locate_missing(call, change->path, err);
    if (substitute(text, edit, done, err) == 0)
        return 0;
    if (err->code == ENOENT && !notebook_is_named(change->path))
        show_nearest(call, change, edit->before);
    return err_wrap(err, "%s", call->subject);
}

/* `all` gets the sum of the edits, with the line of the last. */
static int apply_quotes(struct call *call, struct buf *text, struct substituted *all,
                        struct err *err)
{
    struct editing *editing = call->state;
    size_t count = editing->by_quote.len, total = json_count(json_get(call->args, "edits"));

    if (editing->change.numbered)
        vec_each (edit, &editing->by_quote)
            drop_pasted_numbers(editing, edit, buf_str(text));
    if (count > 1 && substitute_at_once(text, editing->by_quote.at, count)) {
        all->count = count;
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        struct substituted done = {0};
        if (apply_quote(call, &editing->change, &editing->by_quote.at[i], text, &done, err) < 0)
            return total > 1 ? err_wrap(err, "Edit %zu of %zu failed, so none was made",
                                        editing->numbers.at[i], total)
                             : -1;
        all->count += done.count;
        all->line = done.line;
        all->loose |= done.loose;
    }
    return 0;
}

static void report_numbers(struct call *call, struct str text)
{
    struct editing *editing = call->state;
    struct change *change = &editing->change;

    line_history_add(&change->history, (struct digest){0}, &text, true);

    size_t before = change->history.versions.at[change->found_at].lines->count;
    size_t after = line_history_last(&change->history)->lines->count;
    if (editing->by_line.list.len)
        edit_lines_report(call, &editing->by_line);
    if (after != before)
        buf_addf(&change->report, " Later lines moved by %+td.",
                 (ptrdiff_t)after - (ptrdiff_t)before);
    if (editing->by_line.unnumbered || editing->texts.len)
        buf_adds(&change->report, CHANGE_UNNUMBERED_REMARK);
}

/* Quotes are of the text that read_file shows for a notebook, or else of its JSON, as a search
 * shows that. Either way, a sound notebook stays one. */
static int compose_notebook(struct call *call, struct buf *json, struct buf *cells, struct err *err)
{
    struct editing *editing = call->state;
    struct substituted done = {0};

    buf_addf(&editing->change.report, "Edited %s. Its outputs are as they were.", call->subject);
    if (editing->by_line.list.len)
        return err_set(err, "%s is a notebook; edit it by old_string", call->subject);
    if (apply_quotes(call, cells, &done, err) == 0)
        return notebook_from_text(json, buf_str(cells), err);
    if (err->code != ENOENT || apply_quotes(call, json, &done, &(struct err){0}) < 0)
        return -1;
    if (!notebook_to_text(buf_str(json), cells))
        return err_set(err, "Nothing was written: %s would no longer be a notebook", call->subject);
    return 0;
}

static bool has_changed_in_reply(const struct change *change)
{
    const struct line_history *history = &change->history;

    return change->found_at && history->versions.at[change->found_at].reply == history->reply;
}

/* The line edits come first, so that their numbers mean the text as it was shown. */
static int compose(struct call *call, struct change *change, struct buf *text, struct err *err)
{
    struct editing *editing = call->state;
    size_t by_line = editing->by_line.list.len;
    struct substituted done = {0};
    AUTO(buf) cells = BUF_INIT;

    call->result.renumbered = by_line && has_changed_in_reply(change);
    if (notebook_is_named(change->path) && notebook_to_text(buf_str(text), &cells))
        return compose_notebook(call, text, &cells, err);
    if ((by_line && edit_lines_apply(call, &editing->by_line, text, err) < 0) ||
        apply_quotes(call, text, &done, err) < 0)
        return -1;

    const char *remark = done.loose ? ", keeping the file's own indentation" : "";
    if (change->written)
        buf_addf(&change->report, "%s %s.", change->exists ? "Wrote" : "Created", call->subject);
    else if (!done.count)
        buf_addf(&change->report, "Edited %s.", call->subject);
    else if (done.count + by_line > 1)
        buf_addf(&change->report, "Edited %s in %zu places%s.", call->subject, done.count + by_line,
                 remark);
    else
        buf_addf(&change->report, "Edited %s at line %zu%s.", call->subject, done.line, remark);
    if (change->numbered && !change->written)
        report_numbers(call, buf_str(text));
    if (editing->idle)
        buf_addf(&change->report, " Edit %zu was left out: its two texts are the same.",
                 editing->idle);
    return 0;
}

static bool names_lines(const struct call *call, const struct json_object *arguments)
{
    return call->tool->unnumbered && edit_lines_named(arguments);
}

/* `arguments` are the call's, or those of its edit with this number. */
static int plan_edit(struct call *call, struct json_object *arguments, size_t number,
                     struct err *err)
{
    struct editing *editing = call->state;
    struct substitution edit = {
        .before = json_str(arguments, "old_string"),
        .after = json_str(arguments, "new_string"),
        .all = json_flag(arguments, "replace_all", json_flag(call->args, "replace_all", false)),
    };

    if (names_lines(call, arguments))
        return edit_lines_plan(call, &editing->by_line, arguments, err);
    if (!json_get(arguments, "old_string"))
        return err_set(err, "`old_string` is required, or else %s",
                       call->tool->unnumbered ? "`from`, `after` or `edits`" : "`edits`");
    if (!json_get(arguments, "new_string"))
        return err_set(err, "`new_string` is required with `old_string`");
    /* One such slip is not worth the round, and the retyping of all the others. */
    if (str_eq(edit.before, edit.after) && !editing->idle &&
        json_count(json_get(call->args, "edits")) > 1) {
        editing->idle = number;
        return 0;
    }
    vec_push(&editing->by_quote, edit);
    vec_push(&editing->numbers, number);
    return 0;
}

/* Some models fill every parameter, and leave empty those that they do not mean. */
static int plan(struct call *call, struct err *err)
{
    struct json_object *args = call->args, *edits = json_get(args, "edits");
    size_t count = json_count(edits);

    call->result.renumbered = true; /* until the file has been looked at */
    if (count && !call->tool->unfused)
        return err_set(err, "`edits` is turned off; make one call for each");
    if (count > MAX_EDITS)
        return err_set(err, "`edits` takes at most %d; split them over several calls", MAX_EDITS);
    if (count && (json_str(args, "old_string").len || json_str(args, "new_string").len ||
                  names_lines(call, args)))
        return err_set(err, "Give `old_string` and `new_string`, or `edits`, but not both");
    if (change_plan(call, compose, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (plan_edit(call, json_at(edits, i), i + 1, err) < 0)
            return err_wrap(err, "Edit %zu of %zu", i + 1, count);
    return count ? 0 : plan_edit(call, args, 1, err);
}

static void spell_out(struct call *call)
{
    struct editing *editing = call->state;

    edit_lines_spell_out(call, &editing->by_line);
}

static void release(struct call *call)
{
    struct editing *editing = call->state;

    change_release(call);
    edit_lines_release(&editing->by_line);
    free(editing->by_quote.at);
    free(editing->numbers.at);
    strlist_release(&editing->texts);
}

#define STEPS                                                                                      \
    CHANGE_STEPS, .state_size = sizeof(struct editing), .plan = plan, .spell_out = spell_out,      \
                  .release = release

#define BY_QUOTE                                                                                   \
    "Replace exact text in a file. old_string must match once unless replace_all; keep it short."
#define BY_LINE                                                                                    \
    "Replace lines from..to (or just from) with new_string, whole indented lines, or insert it "   \
    "after a line (0: top). Name a line by its number and text: `12|def f(x`. Cut the text short " \
    "only past where it differs from the lines above and below, or the edit fails. Never adjust "  \
    "numbers for edits of the same reply. Or replace a unique old_string."

#define OPENING "{\"type\":\"object\",\"properties\":{"
#define TEXT(name) "\"" name "\":{\"type\":\"string\"},"
#define QUOTE_MEMBERS TEXT("old_string") TEXT("new_string") "\"replace_all\":{\"type\":\"boolean\"}"
#define LINE_MEMBERS TEXT("from") TEXT("to") TEXT("after") QUOTE_MEMBERS
#define THEN_MEMBER                                                                                \
    "\"then\":{\"type\":\"string\",\"description\":\"Command to run once this lands\"}"
#define QUOTE_REQUIRED "\"old_string\",\"new_string\""
#define LINE_REQUIRED "\"new_string\""

#define ONE_EDIT(members, required)                                                                \
    OPENING TEXT("file_path") members "},\"required\":[\"file_path\"," required "]}"
#define MANY_EDITS(members, item)                                                                  \
    OPENING TEXT("file_path") members ",\"edits\":{\"type\":\"array\",\"items\":" item             \
                                      "}," THEN_MEMBER "},\"required\":[\"file_path\"]}"
#define OBJECT_ITEM(members, required) OPENING members "},\"required\":[" required "]}"
#define LIST_ITEM "{\"type\":\"array\",\"items\":{\"type\":\"string\"}}"

static const struct tool unfused_unnumbered = {
    .schema = {"edit", BY_QUOTE, ONE_EDIT(QUOTE_MEMBERS, QUOTE_REQUIRED)},
    STEPS,
};

static const struct tool unfused = {
    .schema = {"edit", BY_LINE, ONE_EDIT(LINE_MEMBERS, LINE_REQUIRED)},
    .unnumbered = &unfused_unnumbered,
    STEPS,
};

static const struct tool unnumbered = {
    .schema = {"edit",
               BY_QUOTE " For several changes to a file give edits instead: in order, all or none.",
               MANY_EDITS(QUOTE_MEMBERS, OBJECT_ITEM(QUOTE_MEMBERS, QUOTE_REQUIRED))},
    .unfused = &unfused_unnumbered,
    STEPS,
};

const struct tool tool_edit = {
    .schema = {"edit",
               BY_LINE " edits: several, all or none, each [from,to,new], [from,new], [\"+12|def "
                       "f\",new] to insert after, or [old,new].",
               MANY_EDITS(LINE_MEMBERS, LIST_ITEM)},
    .accepted = MANY_EDITS(LINE_MEMBERS, OBJECT_ITEM(LINE_MEMBERS, LINE_REQUIRED)),
    .expand = edit_lists_expand,
    .unfused = &unfused,
    .unnumbered = &unnumbered,
    STEPS,
};
