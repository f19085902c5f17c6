#include "text/paths/citations.h"

#include <ctype.h>

#include "text/bytes.h"

#define MAX_DIGITS 9

/* What stands between a path and its line number. */
static const char *const separators[] = {"\", line ", ": line ", ":", "("};

/* What a tool may put before a path, on the same side of any bracket or colon. */
static const char *const openings[] = {"at ", "async ", "--> ", "from ", "//"};

/* The path that `text` ends in, spaces and paired brackets included: `app/(auth)/my page.tsx`. */
static struct str path_at_end(struct str text)
{
    size_t start = text.len, depth = 0;

    for (; start && text.len - start < CITATION_MAX_PATH; start--) {
        char byte = text.ptr[start - 1];
        if (iscntrl((unsigned char)byte) || strchr(":\"'`<", byte))
            break;
        if (byte == ')' || byte == ']')
            depth++;
        else if ((byte == '(' || byte == '[') && depth-- == 0)
            break;
    }

    struct str path = str_trim(str_from(text, start));
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        str_skip(&path, openings[i]);
    return path;
}

/* Times, ratios and ports follow a colon too. */
static bool looks_like_file(struct str path)
{
    if (!path.len || isdigit((unsigned char)path.ptr[path.len - 1]))
        return false;
    return str_has(path, ".") || str_has(path, "/") || str_ends(path, "file");
}

/* Whether a line of output that has a number between `before` and `after` could be `path:12:text`.
 * Compilers go on with a column or "error", Ruby with "in", and pytest with that or the exception.
 */
static bool is_like_grep(struct str before, struct str after)
{
    if (byte_in(*before.ptr, BYTES_BLANK) || !str_ends(before, ":") || !str_skip(&after, ":"))
        return false;
    if (bytes_take(&after, BYTES_DIGIT).len)
        return !str_starts(after, ":");
    return !str_starts(after, " in ") && !str_starts(after, "in ") &&
           !str_starts(after, " error") &&
           !(str_ends(after, "Error") && str_count_byte(after, ' ') == 1);
}

static bool report(struct citation cited, struct str before, citation_fn *found, void *ctx)
{
    struct str path = path_at_end(before);
    size_t space = str_find_last_byte(path, ' ');
    struct str word = space == STR_NONE ? STR("") : str_from(path, space + 1);

    cited.path = path;
    if (looks_like_file(path) && !found(ctx, cited))
        return false;
    cited.path = word;
    return !looks_like_file(word) || found(ctx, cited);
}

/* A line that names a test or a conflict, and no number. */
static bool read_verdict(struct str line, struct citation *cited)
{
    static const char conflict[] = "): Merge conflict in ";
    size_t at = str_find(line, str_of(conflict));

    if (str_starts(line, "CONFLICT (") && at != STR_NONE) {
        *cited = (struct citation){CITES_CONFLICT, str_from(line, at + strlen(conflict))};
    } else if (str_skip(&line, "FAILED ") && (at = str_find(line, STR("::"))) != STR_NONE) {
        *cited = (struct citation){CITES_TEST, str_slice(line, 0, at)};
        cited->test = bytes_leading(str_from(line, at + strlen("::")), BYTES_WORD ":");
    } else {
        return false;
    }
    return cited->path.len && cited->path.len <= CITATION_MAX_PATH &&
           str_find_byte(cited->path, '\0') == STR_NONE &&
           (cited->kind == CITES_CONFLICT || cited->test.len);
}

static bool scan_line(struct str text, citation_fn *found, void *ctx)
{
    struct citation cited;

    if (read_verdict(text, &cited))
        return found(ctx, cited);
    if (str_has(text, ": warning") || str_has(text, "Warning: ") || str_has(text, ": note:"))
        return true;
    for (size_t at = 0; at < text.len; at++) {
        struct str before = str_slice(text, 0, at);
        while (at < text.len && isdigit((unsigned char)text.ptr[at]))
            at++;

        struct str digits = str_slice(text, before.len, at);
        int64_t line;
        if (!digits.len || digits.len > MAX_DIGITS || !str_to_int(digits, &line) || !line)
            continue;
        cited = (struct citation){CITES_LINE, .line = (uint64_t)line,
                                  .like_grep = is_like_grep(before, str_from(text, at))};
        for (size_t i = 0; i < COUNT_OF(separators); i++)
            if (str_ends(before, separators[i]) &&
                !report(cited, str_slice(before, 0, before.len - strlen(separators[i])), found,
                        ctx))
                return false;
    }
    return true;
}

void citations_scan(struct str text, citation_fn *found, void *ctx)
{
    for (struct str line; str_line(&text, &line);)
        if (!scan_line(line, found, ctx))
            return;
}
