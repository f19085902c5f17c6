#include "tools/files/edit_lines.h"

#include "base/utf8.h"
#include "os/fs.h"
#include "text/edit/substitute.h"
#include "text/encoding.h"
#include "tools/core/lookahead_policy.h"

#define MAX_EXPLAINED 5              /* refused edits of one call */
#define MAX_REPORTED 20              /* places of new lines */
#define MARGIN ((size_t)3)           /* lines around those that a refusal shows */
#define MAX_SHOWN_LINES ((size_t)60) /* a longer range is shown by its two ends */
#define MAX_ECHOED_BYTES 40
#define MAX_ECHO_DISTANCE 10 /* lines */

static bool has(const struct json_object *arguments, const char *key)
{
    return json_str(arguments, key).len;
}

bool edit_lines_named(const struct json_object *arguments)
{
    return has(arguments, "from") || has(arguments, "to") || has(arguments, "after");
}

static int parse_anchor(const struct json_object *arguments, const char *key, struct anchor *anchor,
                        struct err *err)
{
    if (anchor_parse(json_str(arguments, key), anchor) && (anchor->number || streq(key, "after")))
        return 0;
    return err_set(err, "`%s` must be one line's number and start, as in \"12|def f\"", key);
}

/* With `old_string`, the numbers may be bare, and the last one may be missing. */
static void prove_by_quote(struct line_edit *edit, bool has_last)
{
    struct str rest = edit->quote, line;
    size_t count = 0;

    for (; str_line(&rest, &line); count++) {
        if (!count && !edit->first.proven)
            anchor_prove(&edit->first, line);
        if (!rest.len && (!has_last || !edit->last.proven))
            anchor_prove(&edit->last, line);
    }
    if (count && !has_last)
        edit->last.number = edit->first.number + count - 1;
}

int edit_lines_plan(struct call *call, struct line_edits *edits, struct json_object *arguments,
                    struct err *err)
{
    const struct change *change = call->state;
    struct line_edit edit = {
        .inserts = has(arguments, "after"),
        .text = json_str(arguments, "new_string"),
        .quote = json_str(arguments, "old_string"),
    };
    bool has_last = has(arguments, "to");

    if (edit.inserts == has(arguments, "from") || (edit.inserts && has_last))
        return err_set(err, "Give `from` and `to` to replace lines, or `after` alone to insert");
    if (!json_get(arguments, "new_string"))
        return err_set(err, "`new_string` is required; it is empty to delete lines");
    if (edit.inserts && edit.quote.len)
        return err_set(err, "`after` replaces nothing, so it takes no `old_string`");
    if (parse_anchor(arguments, edit.inserts ? "after" : "from", &edit.first, err) < 0)
        return -1;
    edit.last = edit.first;
    if (has_last && parse_anchor(arguments, "to", &edit.last, err) < 0)
        return -1;
    prove_by_quote(&edit, has_last);
    if (edit.last.number < edit.first.number)
        return err_set(err, "`to` is line %zu, which comes before `from`", edit.last.number);
    edit.fits_elsewhere =
        read_tracker_fits_other(&call->workspace->read_tracker, change->path, &edit) &&
        !printouts_have(&call->workspace->printouts, change->path, &edit.first);
    vec_push(&edits->list, edit);
    vec_push(&edits->arguments, arguments);
    return 0;
}

static bool show(struct call *call, const struct line_edit *edit, size_t from, size_t to)
{
    return change_show(call, "Now",
                       (struct sighting){{from, to}, .refused = digest_of(edit->text)});
}

static bool show_around(struct call *call, const struct line_edit *edit, struct line_span lines)
{
    size_t from = lines.from - MIN(lines.from, MARGIN), to = lines.to + MARGIN;

    if (to - from <= MAX_SHOWN_LINES)
        return show(call, edit, from, to);
    return show(call, edit, from, from + MAX_SHOWN_LINES / 2) &&
           show(call, edit, to - MAX_SHOWN_LINES / 2, to);
}

static bool show_places(struct call *call, const struct line_edit *edit)
{
    struct line_span a = edit->place, b = edit->rival;

    if (a.from <= b.to + 2 * MARGIN && b.from <= a.to + 2 * MARGIN)
        return show_around(call, edit, (struct line_span){MIN(a.from, b.from), MAX(a.to, b.to)});
    return show_around(call, edit, a) && show_around(call, edit, b);
}

/* Every edit is tried, so that one retry can mend them all. */
static int place_all(struct call *call, struct line_edits *edits, struct err *err)
{
    const struct change *change = call->state;
    AUTO(buf) reasons = BUF_INIT;
    size_t refused = 0;
    bool shown = true, could_be_other_file = true;

    /* One anchor with words that fits no other file shows which file the whole call is about. */
    vec_each (edit, &edits->list)
        could_be_other_file &= edit->fits_elsewhere || !has_words(edit->first.proof);
    vec_each (edit, &edits->list) {
        struct err why;
        edit->fits_elsewhere &= could_be_other_file;
        if (line_edit_place(edit, &change->history, &why) == 0 || ++refused > MAX_EXPLAINED)
            continue;
        line_edit_guess(edit, line_history_last(&change->history)->lines);
        shown = show_places(call, edit);
        buf_separate(&reasons, "; ");
        buf_addf(&reasons, "%s %zu: %s", edit->inserts ? "after" : "from", edit->first.number,
                 why.text);
    }
    if (refused > MAX_EXPLAINED)
        buf_addf(&reasons, "; and %zu more", refused - MAX_EXPLAINED);
    if (refused)
        err_set(err, "No edit of this call was made to %s. %s: %s.", call->subject,
                shown ? "Send it again, with the numbers above" : "Read the file again",
                reasons.ptr);
    return refused ? -1 : 0;
}

/* `texts` gets the new texts that had numbers, without them. */
static void unnumber_texts(struct line_edits *edits, struct str file, struct strlist *texts)
{
    vec_each (edit, &edits->list) {
        struct buf text = BUF_INIT;
        if (!has_pasted_numbers(edit->text, file))
            continue;
        unnumber_lines(&text, edit->text);
        if (!str_ends(edit->text, "\n"))
            buf_addc(&text, '\n');
        strlist_take(texts, buf_take(&text));
        edit->text = str_of(texts->at[texts->len - 1]);
        edits->unnumbered = true;
    }
}

int edit_lines_apply(struct call *call, struct line_edits *edits, struct buf *text, struct err *err)
{
    struct change *change = call->state;
    struct strlist texts = {0};

    if (!change->exists)
        return locate_missing(call, change->path, err);
    unnumber_texts(edits, buf_str(text), &texts);

    int rc = place_all(call, edits, err);
    edits->placed = rc == 0;
    if (rc == 0 && edits->unquoted)
        rc = err_set(err, "%s changed while this call waited; send it again.", call->subject);
    else if (rc == 0 &&
             line_edits_apply(edits->list.at, edits->list.len, &change->history, err) < 0)
        rc = err_wrap(err, "%s", call->subject);
    strlist_release(&texts);
    if (rc < 0)
        return -1;

    struct str made = buf_str(&line_history_last(&change->history)->lines->text);
    if (str_eq(made, buf_str(text)))
        return err_set(err, "%s: the lines already read as new_string does", call->subject);
    buf_truncate(text, 0);
    buf_add(text, made);
    return 0;
}

/* A bracket or a blank line proves little, so name the last line with words before the edit. */
static void add_landmark(struct buf *out, const struct line_table *table, size_t line)
{
    for (size_t above = line; above && line - above < MAX_ECHO_DISTANCE; above--) {
        struct str text = str_trim(line_table_at(table, above - 1));
        if (has_words(text)) {
            buf_addf(out, " (below %zu|%.*s)", above, STR_ARG(utf8_head(text, MAX_ECHOED_BYTES)));
            return;
        }
    }
}

void edit_lines_report(struct call *call, const struct line_edits *edits)
{
    struct change *change = call->state;
    const struct file_version *last = line_history_last(&change->history);
    struct buf *out = &change->report;

    for (size_t i = 0; i < MIN(edits->list.len, MAX_REPORTED); i++) {
        const struct line_edit *edit = &edits->list.at[i];
        struct line_span made = edit->made;
        if (change->history.versions.len > change->found_at + 2)
            file_version_follow(last, &made);
        buf_adds(out, i ? ", " : " New lines: ");
        if (edit->made.from == edit->made.to)
            buf_addf(out, "none after %zu", made.from);
        else if (made.to <= made.from + 1)
            buf_addf(out, "%zu", made.from + 1);
        else
            buf_addf(out, "%zu-%zu", made.from + 1, made.to);
        if (!has_words(edit->first.proof) && !has_words(edit->last.proof) &&
            lookahead_may_show(&call->policy, call_spelled(call), NULL))
            add_landmark(out, last->lines, made.from);
    }
    buf_adds(out, edits->list.len > MAX_REPORTED ? ", ..." : ".");
}

/* Before the change is worked out, the edits are placed on the file as it is. An editor's buffer is
 * not at hand yet, so the version that was last seen stands in for it. */
static bool place_early(const struct call *call, struct line_edits *edits,
                        struct line_history *history)
{
    const struct change *change = call->state;
    AUTO(buf) bytes = BUF_INIT, text = BUF_INIT;
    bool placed =
        call->workspace->buffers && history->versions.len && line_history_last(history)->lines;

    if (!placed && fs_read(change->path, SUBSTITUTE_MAX_BYTES, &bytes, NULL) == 0 &&
        encoding_decode(buf_str(&bytes), &text, NULL) == 0) {
        struct str found = buf_str(&text);
        line_history_add(history, digest_of(buf_str(&bytes)), &found, false);
        placed = true;
    }
    vec_each (edit, &edits->list)
        placed = placed && line_edit_place(edit, history, NULL) == 0;
    return placed;
}

/* The old text becomes part of the proof, so what a hook has seen is what gets replaced. */
static void add_old_string(struct line_edit *edit, struct json_object *arguments, struct str lines)
{
    AUTO(buf) text = BUF_INIT;

    utf8_mend(&text, lines);
    json_object_object_add(arguments, "old_string",
                           json_object_new_string_len(buf_cstr(&text), (int)text.len));
    if (str_eq(lines, buf_str(&text)))
        edit->quote = json_str(arguments, "old_string");
}

void edit_lines_spell_out(struct call *call, struct line_edits *edits)
{
    const struct change *change = call->state;
    const struct line_table *table = NULL;

    if (edits->spelled_out || !edits->list.len)
        return;
    edits->spelled_out = true;

    struct line_history history = line_history_copy(&change->history);
    if (edits->placed)
        table = history.versions.at[change->found_at].lines;
    else if (!change->prepared && place_early(call, edits, &history))
        table = line_history_last(&history)->lines;
    edits->unquoted = !table;
    for (size_t i = 0; i < edits->list.len; i++) {
        struct line_edit *edit = &edits->list.at[i];
        if (!edit->quote.len)
            add_old_string(edit, edits->arguments.at[i],
                           table ? line_table_slice(table, edit->place) : STR(""));
    }
    line_history_release(&history);
}

void edit_lines_release(struct line_edits *edits)
{
    free(edits->list.at);
    free(edits->arguments.at);
}
