#include "text/edit/anchor.h"

#include "text/bytes.h"
#include "text/edit/indent.h"
#include "text/edit/lookalike.h"

#define MAX_DIGITS 9
#define MAX_LOOKUPS 8 /* lines of a wording that are searched for in the file */

static bool take_number(struct str *text, size_t *number)
{
    struct str digits = bytes_take(text, BYTES_DIGIT);
    int64_t value;

    if (digits.len > MAX_DIGITS || !str_to_int(digits, &value))
        return false;
    *number = (size_t)value;
    return true;
}

void anchor_prove(struct anchor *anchor, struct str line)
{
    anchor->proven = true;
    anchor->indent = indent_of(line);
    anchor->proof = str_trim(line);
}

bool anchor_parse(struct str text, struct anchor *anchor)
{
    *anchor = (struct anchor){.indent = STR(""), .proof = STR("")};
    text = bytes_trim_end(text, "\r\n");
    bytes_take(&text, BYTES_BLANK);
    if (!take_number(&text, &anchor->number) || str_has(text, "\n"))
        return false;
    if (!text.len)
        return true;
    if (!byte_in(text.ptr[0], "|:-\t "))
        return false;

    /* A model may mark where it stopped copying. */
    struct str line = str_from(text, 1), head = str_slice(line, 0, line.len - strlen("..."));
    bool shortened = str_ends(line, "...") || str_ends(line, "…");
    anchor_prove(anchor, shortened && has_words(head) ? head : line);
    return true;
}

bool anchor_find(struct str line, struct anchor *anchor, struct str *path)
{
    *path = STR("");
    if (anchor_parse(line, anchor))
        return anchor->proven;
    for (size_t at = 1; at < line.len && line.ptr[at] != ' '; at++) {
        if (!byte_in(line.ptr[at], ":-"))
            continue;

        struct str rest = str_from(line, at + 1);
        size_t digits = bytes_leading(rest, BYTES_DIGIT).len;
        if (digits && digits < rest.len && rest.ptr[digits] == line.ptr[at]) {
            *path = str_slice(line, 0, at);
            return anchor_parse(rest, anchor);
        }
    }
    return false;
}

enum anchor_fit anchor_fit(const struct anchor *anchor, struct str line)
{
    line = str_trim(line);

    size_t len = lookalike_prefix(line, anchor->proof);
    if (!anchor->proven || len == STR_NONE || (line.len && !anchor->proof.len))
        return ANCHOR_MISSES;
    return len == line.len ? ANCHOR_FITS_WHOLE : ANCHOR_FITS_START;
}

bool has_words(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (byte_in(text.ptr[i], BYTES_WORD) || (unsigned char)text.ptr[i] > 0x7F)
            return true;
    return false;
}

static bool skip_number(struct str *line)
{
    struct str rest = *line;
    size_t number;

    if (!take_number(&rest, &number) || !str_skip(&rest, "|"))
        return false;
    *line = rest;
    return true;
}

static bool has_numbered_line(struct str text)
{
    for (struct str line; str_line(&text, &line);)
        if (skip_number(&line))
            return true;
    return false;
}

bool has_pasted_numbers(struct str wording, struct str file)
{
    size_t lookups = 0;
    bool all = true;

    if (!has_numbered_line(wording) || has_numbered_line(file))
        return false;
    for (struct str line; str_line(&wording, &line);) {
        if (!skip_number(&line))
            all &= !line.len;
        else if (has_words(line) && lookups++ < MAX_LOOKUPS && str_find(file, line) != STR_NONE)
            return true;
    }
    return all;
}

size_t unnumber_lines(struct buf *out, struct str text)
{
    size_t count = 0;

    for (struct str line, end; str_line_and_end(&text, &line, &end);) {
        count += skip_number(&line);
        buf_add(out, line);
        buf_add(out, end);
    }
    return count;
}
