/* The input is two anchors, a new text, a file and the file as it later is, with a NUL between
 * them. An edit that is placed must lie on lines that its proofs fit. */
#include "fuzz.h"

#include "text/edit/line_edit.h"

static void check_edit(struct line_edit *edit, struct line_history *history)
{
    const struct line_table *table = line_history_last(history)->lines;

    if (line_edit_place(edit, history, NULL) < 0) {
        line_edit_guess(edit, table);
        return;
    }
    assert(edit->place.from <= edit->place.to && edit->place.to <= table->count);
    assert(!edit->last.number || anchor_fit(&edit->last, line_table_at(table, edit->place.to - 1)));
    assert(edit->inserts || anchor_fit(&edit->first, line_table_at(table, edit->place.from)));
    if (line_edits_apply(edit, 1, history, NULL) == 0)
        assert(line_history_last(history)->lines->count + edit->place.to - edit->place.from ==
               table->count + edit->made.to - edit->made.from);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str later = fuzz_input(data, size), first = STR(""), last = first, seen = first;
    struct line_edit edit = {.text = STR("")};
    struct line_history history = {0};
    struct buf unnumbered = BUF_INIT;

    str_split(&later, '\0', &first);
    str_split(&later, '\0', &last);
    str_split(&later, '\0', &edit.text);
    str_split(&later, '\0', &seen);
    if (has_pasted_numbers(edit.text, seen))
        assert(unnumber_lines(&unnumbered, edit.text) && unnumbered.len < edit.text.len);
    buf_release(&unnumbered);

    struct str path;
    assert(!anchor_find(first, &edit.first, &path) || (edit.first.proven && path.len < first.len));

    edit.inserts = !last.len;
    if (!anchor_parse(first, &edit.first) || !anchor_parse(last.len ? last : first, &edit.last) ||
        edit.last.number < edit.first.number || (!edit.inserts && !edit.first.number))
        return 0;
    line_history_add(&history, digest_of(seen), &seen, false);
    line_history_add(&history, digest_of(later), &later, false);
    check_edit(&edit, &history);
    line_history_release(&history);
    return 0;
}
