#include "tools/lookahead/source.h"
#include "text/formats/notebook.h"

#include <inttypes.h>

#include "base/jsonw.h"
#include "base/path.h"
#include "code/role.h"
#include "text/numbered.h"
#include "tools/files/file_page.h"
#include "tools/files/read_file.h"

#define SMALL_LINES 1000
#define SMALL_CODE_LINES 200 /* in a file whose definitions are known */
#define LONG_DEFINITION 200
#define DEFINITION_MARGIN ((uint64_t)8)
#define MANY_HITS_BYTES (12 * KIB) /* for the definitions around one file's hits */
#define FRAME_BYTES 64             /* the most that the tags around a run take, beside the name */

#define MAX_MARKERS 300
#define CONFLICT_START "<<<<<<< "
#define CONFLICT_MIDDLE "=======\n"
#define CONFLICT_END ">>>>>>> "

/* Margins shrink by a quarter at a time, in thousandths, down to a few lines. */
#define FULL_SCALE 1000
#define LEAST_SCALE 50

/* In lines. docs/look-ahead.md has the reasons. */
static const struct {
    uint64_t before, after;
} margins[] = {
    [HINT_HIT] = {20, 100}, [HINT_RANGE] = {150, 150},  [HINT_FAULT] = {60, 40},
    [HINT_FILE] = {0, 0},   [HINT_CONFLICT] = {10, 10},
};

static void index_lines(struct source *source)
{
    struct str text = buf_str(&source->text), rest = text, line;
    size_t count = source->range.lines;

    source->starts = xcalloc(count + 1, sizeof *source->starts);
    for (size_t i = 1; i <= count && str_split(&rest, '\n', &line); i++)
        source->starts[i] = text.len - rest.len;
    source->has = xcalloc(count + 1, sizeof *source->has);
    source->chosen = xcalloc(count + 1, sizeof *source->chosen);
}

bool source_load(struct source *source, const struct workspace *workspace, const char *real_path)
{
    struct file_page page = {
        .excerpt = {.max_lines = UINT64_MAX, .max_bytes = READ_WHOLE_BYTES, .out = &source->text},
    };
    struct buf name = BUF_INIT;

    *source = (struct source){.numbered = line_edits_enabled(workspace->config)};
    if (notebook_is_named(real_path)) /* mostly outputs, which read_file leaves out */
        return false;

    int rc = file_page_read(&page, real_path, NULL);
    source->range = page.read_range;
    if (rc < 0 || !page.read_range.path || page.read_range.to != page.read_range.lines)
        return false;
    jsonw_cstr(&name, NULL, path_shown(workspace->config->cwd, real_path));
    source->name = buf_take(&name);
    index_lines(source);
    read_tracker_lines(&workspace->read_tracker, &source->range, source->has);
    return true;
}

void source_release(struct source *source)
{
    read_range_release(&source->range);
    outline_release(&source->outline);
    buf_release(&source->text);
    free(source->name);
    free(source->starts);
    free(source->has);
    free(source->chosen);
}

static const struct outline *outline_of(struct source *source)
{
    if (!source->outline.lines.len)
        outline_init(&source->outline, buf_str(&source->text), true);
    return &source->outline;
}

static bool line_starts(const struct source *source, uint64_t line, const char *prefix)
{
    return line < source->range.lines &&
           str_starts(str_from(buf_str(&source->text), source->starts[line]), prefix);
}

/* One hint for each marker. */
static void add_conflicts(const struct source *source, struct hint hint, struct hints *located)
{
    bool is_open = false;

    for (hint.from = 0; hint.from < source->range.lines && located->len < MAX_MARKERS;
         hint.from++) {
        bool opens = line_starts(source, hint.from, CONFLICT_START);
        bool closes = is_open && line_starts(source, hint.from, CONFLICT_END);

        hint.to = hint.from + 1;
        if (opens || closes || (is_open && line_starts(source, hint.from, CONFLICT_MIDDLE)))
            vec_push(located, hint);
        is_open = opens || (is_open && !closes);
    }
}

/* A class may have inherited the function, so any of that name is better than none. */
static void add_definition(const struct outline *outline, struct hint hint, struct hints *located)
{
    struct str rest = str_of(hint.name), name = STR(""), owner = name;
    const struct definition *found = NULL;

    for (struct str part; str_split(&rest, ':', &part);) {
        if (part.len) {
            owner = name;
            name = part;
        }
    }
    vec_each (definition, &outline->definitions) {
        uint32_t parent = definition->parent;
        struct str around = parent == OUTLINE_NONE ? STR("") : outline->definitions.at[parent].name;
        if (str_eq(definition->name, name) && (!found || str_eq(around, owner)))
            found = definition;
    }
    if (found) {
        hint.from = found->head;
        hint.to = hint.from + 1;
        vec_push(located, hint);
    }
}

void source_locate(struct source *source, struct hints *hints)
{
    struct hints located = {0};
    bool has_conflicts = false;

    vec_each (hint, hints) {
        if (hint->name) {
            add_definition(outline_of(source), *hint, &located);
        } else if (hint->kind != HINT_CONFLICT) {
            vec_push(&located, *hint);
        } else if (!has_conflicts) {
            add_conflicts(source, *hint, &located);
            has_conflicts = true;
        }
    }
    free(hints->at);
    *hints = located;
}

/* Step from one run of chosen lines to the next, starting with `*to` at 0. */
static bool next_run(const struct source *source, uint64_t *from, uint64_t *to)
{
    for (*from = *to; *from < source->range.lines && !source->chosen[*from];)
        ++*from;
    for (*to = *from; source->chosen[*to];)
        ++*to;
    return *from < *to;
}

static void choose_lines(struct source *source, uint64_t from, uint64_t to)
{
    for (uint64_t line = from; line < MIN(to, source->range.lines); line++)
        source->chosen[line] = !source->has[line];
}

/* Whether the chosen lines fit the budget. If they do not, the choice is cleared. */
static bool keep_within(struct source *source, size_t budget)
{
    size_t size = 0;

    for (uint64_t from, to = 0; next_run(source, &from, &to);)
        size += source->starts[to] - source->starts[from] + FRAME_BYTES + strlen(source->name) +
                (source->numbered ? (to - from) * READ_NUMBER_BYTES : 0);
    if (size > budget)
        memset(source->chosen, false, source->range.lines);
    return size <= budget;
}

static bool choose_margins(struct source *source, struct hint *hints, size_t count, size_t budget)
{
    for (uint64_t scale = FULL_SCALE; scale >= LEAST_SCALE; scale -= scale / 4) {
        for (const struct hint *hint = hints; hint < hints + count; hint++) {
            uint64_t before = margins[hint->kind].before * scale / FULL_SCALE;
            uint64_t after = margins[hint->kind].after * scale / FULL_SCALE;
            if (hint->from < source->range.lines)
                choose_lines(source, hint->from - MIN(hint->from, before), hint->to + after);
        }
        if (keep_within(source, budget))
            return true;
    }
    return false;
}

/* Choose each conflict from its first marker to its last. False, with nothing chosen, if they do
 * not fit. */
static bool choose_conflicts(struct source *source, const struct hints *hints, size_t budget)
{
    uint64_t margin = margins[HINT_CONFLICT].before, from = hints->at->from;

    vec_each (hint, hints) {
        if (hint->kind != HINT_CONFLICT || line_starts(source, hint->from, CONFLICT_START))
            from = hint->from;
        choose_lines(source, from - MIN(from, margin), hint->to + margin);
    }
    return keep_within(source, budget);
}

/* Choose the definition around each hint, or `only_heads` those that start at one. False, with
 * nothing chosen, if the file has none or they do not fit. */
static bool choose_definitions(struct source *source, const struct hints *hints, bool only_heads,
                               size_t budget)
{
    const struct outline *outline = outline_of(source);

    if (!outline->definitions.len)
        return false;
    vec_each (hint, hints) {
        const struct definition *around = hint->from < outline->lines.len
                                              ? outline_enclosing(outline, (uint32_t)hint->from)
                                              : NULL;
        uint64_t from = hint->from, to = hint->to;
        bool is_short = around && around->to - around->from <= LONG_DEFINITION;

        if (only_heads && !(is_short && around->head == hint->from))
            continue;
        if (is_short) {
            from = around->from;
            to = around->to;
        } else if (around) {
            from -= MIN(from, margins[hint->kind].before);
            to += margins[hint->kind].after;
        }
        choose_lines(source, from - MIN(from, DEFINITION_MARGIN), to + DEFINITION_MARGIN);
    }
    return keep_within(source, budget);
}

/* Among many hits, those on a definition's first line are the likeliest to be wanted. */
static void choose_for_many(struct source *source, struct hints hints, size_t budget)
{
    if (choose_definitions(source, &hints, false, MIN(budget, MANY_HITS_BYTES)))
        return;
    while (hints.len && !choose_definitions(source, &hints, true, budget))
        hints.len /= 2;
}

void source_choose(struct source *source, const struct hints *hints, size_t budget)
{
    enum hint_kind kind = hints->at->kind;
    bool by_definition = (kind == HINT_HIT || kind == HINT_MANY || kind == HINT_FAULT) &&
                         role_is_code(str_of(source->range.path));

    if (kind == HINT_MANY) {
        if (by_definition)
            choose_for_many(source, *hints, budget);
        return;
    }
    if (kind == HINT_CONFLICT) {
        if (choose_conflicts(source, hints, budget))
            return;
    } else if (source->range.lines <= (by_definition ? SMALL_CODE_LINES : SMALL_LINES)) {
        choose_lines(source, 0, source->range.lines);
        if (keep_within(source, budget))
            return;
    }
    if (by_definition && choose_definitions(source, hints, false, budget))
        return;
    for (size_t count = hints->len; count; count /= 2)
        if (choose_margins(source, hints->at, count, budget))
            return;
}

static void add_lines(const struct source *source, const struct read_range *range, struct buf *out)
{
    struct str lines =
        str_slice(buf_str(&source->text), source->starts[range->from], source->starts[range->to]);

    if (source->numbered)
        number_lines(out, lines, range->from + 1);
    else
        buf_add(out, lines);
}

void source_write(const struct source *source, struct buf *out, struct read_ranges *ranges)
{
    struct read_range range = source->range;

    for (range.to = 0; next_run(source, &range.from, &range.to);) {
        buf_addf(out, "\n\n<file path=%s lines=\"%" PRIu64 "-%" PRIu64 " of %" PRIu64 "\">\n",
                 source->name, range.from + 1, range.to, range.lines);
        add_lines(source, &range, out);
        buf_adds(out, "</file>");
        range.path = xstrdup(source->range.path);
        vec_push(ranges, range);
    }
}

void source_write_page(const struct source *source, struct read_range *page, struct buf *out)
{
    while (page->from && source->chosen[page->from - 1])
        page->from--;
    while (source->chosen[page->to])
        page->to++;
    add_lines(source, page, out);
    read_file_add_footer(out, page);
}
