#include "tools/core/printouts.h"

#include "base/path.h"
#include "base/utf8.h"
#include "text/bytes.h"

#define MAX_PRINTOUTS 64
#define MAX_LINES 4000 /* of each */
#define MAX_ARGUMENT_BYTES (16 * KIB)
#define NAME_BYTES BYTES_WORD ".-"

struct printed_line {
    uint32_t number;
    char start[28]; /* of its text, without the indentation */
};

struct printout {
    struct buf names; /* the call's arguments, and the paths before its lines */
    VEC(struct printed_line) lines;
};

static struct printed_line printed_as(const struct anchor *anchor)
{
    struct printed_line line = {(uint32_t)anchor->number};

    memcpy(line.start, anchor->proof.ptr, MIN(anchor->proof.len, sizeof line.start - 1));
    return line;
}

static void release(struct printout *printout)
{
    buf_release(&printout->names);
    free(printout->lines.at);
}

void printouts_note(struct printouts *printouts, const char *arguments, struct str output)
{
    struct printout printout = {0};
    struct anchor anchor;
    struct str path, last_path = STR("");

    for (struct str line; printout.lines.len < MAX_LINES && str_line(&output, &line);) {
        if (!anchor_find(line, &anchor, &path))
            continue;
        vec_push(&printout.lines, printed_as(&anchor));
        if (!str_eq(path, last_path))
            buf_addf(&printout.names, "%.*s\n", STR_ARG(path));
        last_path = path;
    }
    if (!printout.lines.len)
        return;
    buf_add(&printout.names, utf8_head(str_of(arguments), MAX_ARGUMENT_BYTES));
    if (printouts->all.len == MAX_PRINTOUTS) {
        release(printouts->all.at);
        memmove(printouts->all.at, printouts->all.at + 1, --printouts->all.len * sizeof printout);
    }
    vec_push(&printouts->all, printout);
}

static bool has_name(struct str text, struct str name)
{
    for (size_t at; (at = str_find(text, name)) != STR_NONE; text = str_from(text, at + name.len))
        if ((!at || !byte_in(text.ptr[at - 1], NAME_BYTES)) &&
            !bytes_leading(str_from(text, at + name.len), NAME_BYTES).len)
            return true;
    return false;
}

bool printouts_have(const struct printouts *printouts, const char *path,
                    const struct anchor *anchor)
{
    struct printed_line named = printed_as(anchor);

    vec_each (printout, &printouts->all) {
        bool printed = false;
        vec_each (line, &printout->lines)
            printed |=
                line->number == named.number &&
                (*named.start ? str_starts(str_of(line->start), named.start) : !*line->start);
        if (printed && has_name(buf_str(&printout->names), str_of(path_name(path))))
            return true;
    }
    return false;
}

void printouts_release(struct printouts *printouts)
{
    vec_each (printout, &printouts->all)
        release(printout);
    free(printouts->all.at);
    *printouts = (struct printouts){0};
}
