#include "code/pieces.h"

/* In lines. */
#define LONG_FUNCTION 150 /* lines */
#define WHOLE_FUNCTION 60
#define WHOLE_TYPE 20
#define RUN 30
#define LONG_COMMENT 12
#define KEPT_OF_COMMENT 3

struct cutter {
    const struct outline *outline;
    struct pieces *pieces;
    const struct definition **owners; /* for each line */
    bool *folded;                     /* for each line */
};

static void fold_comments(struct cutter *cutter)
{
    const struct outline *outline = cutter->outline;

    for (size_t from = 0, to; from < outline->lines.len; from = to + 1) {
        for (to = from; to < outline->lines.len && outline->lines.at[to].kind == OUTLINE_PROSE;)
            to++;
        if (to - from > LONG_COMMENT)
            memset(cutter->folded + from + KEPT_OF_COMMENT, true, to - from - KEPT_OF_COMMENT - 1);
    }
}

static size_t shown_lines(const struct cutter *cutter, uint32_t from, uint32_t to)
{
    size_t count = 0;

    for (uint32_t line = from; line < to; line++)
        count += !cutter->folded[line];
    return count;
}

/* Give each line to the outermost definition that is short, or else to the innermost. */
static void find_owners(struct cutter *cutter)
{
    uint32_t settled = 0;

    vec_each (definition, &cutter->outline->definitions) {
        if (definition->head < settled)
            continue;
        for (uint32_t line = definition->from; line < definition->to; line++)
            cutter->owners[line] = definition;
        if (shown_lines(cutter, definition->from, definition->to) <=
            (definition->is_type ? WHOLE_TYPE : WHOLE_FUNCTION))
            settled = definition->to;
    }
}

static void add_piece(struct cutter *cutter, uint32_t from, uint32_t to, enum piece_kind kind)
{
    struct piece piece = {from, to, kind, cutter->owners[from]};

    for (uint32_t line = from; line < to; line++) {
        if (cutter->folded[line] == (kind == PIECE_FOLDED)) {
            cutter->pieces->of_line[line] = (uint32_t)cutter->pieces->len;
            piece.bytes += (uint32_t)outline_text(cutter->outline, line, line + 1).len;
        }
    }
    if (piece.bytes)
        vec_push(cutter->pieces, piece);
}

/* Where the first run of a long stretch ends: after a blank line, if one comes soon enough. */
static uint32_t end_of_run(const struct cutter *cutter, uint32_t from, uint32_t to)
{
    uint32_t line = from;

    for (size_t count = 0; line + RUN / 3 < to; line++) {
        count += !cutter->folded[line];
        if (count >= RUN * 4 / 3 ||
            (count >= RUN * 2 / 3 && cutter->outline->lines.at[line].kind == OUTLINE_BLANK))
            return line + 1;
    }
    return to;
}

static void cut_stretch(struct cutter *cutter, uint32_t from, uint32_t to)
{
    const struct definition *owner = cutter->owners[from];
    bool whole = owner && shown_lines(cutter, from, to) <= WHOLE_FUNCTION;
    enum piece_kind kind =
        !owner && !from && cutter->outline->definitions.len ? PIECE_IMPORTS : PIECE_CODE;

    while (from < to) {
        uint32_t end = whole ? to : end_of_run(cutter, from, to);
        add_piece(cutter, from, end, kind);
        from = end;
    }
}

void pieces_init(struct pieces *pieces, const struct outline *outline)
{
    uint32_t count = (uint32_t)outline->lines.len;
    struct cutter cutter = {outline, pieces, xcalloc(count + 1, sizeof *cutter.owners),
                            xcalloc(count + 1, sizeof *cutter.folded)};

    *pieces = (struct pieces){.of_line = xcalloc(count + 1, sizeof *pieces->of_line)};
    fold_comments(&cutter);
    find_owners(&cutter);
    for (uint32_t from = 0, to; from < count; from = to) {
        for (to = from + 1; to < count && (cutter.owners[to] == cutter.owners[from] ||
                                           outline->lines.at[to].kind == OUTLINE_BLANK);)
            to++;
        cut_stretch(&cutter, from, to);
    }
    for (uint32_t from = 0, to; from < count; from = MAX(to, from + 1)) {
        for (to = from; cutter.folded[to] && to - from < WHOLE_FUNCTION;)
            to++;
        add_piece(&cutter, from, to, PIECE_FOLDED);
    }
    free(cutter.owners);
    free(cutter.folded);
}

void pieces_release(struct pieces *pieces)
{
    free(pieces->at);
    free(pieces->of_line);
}

const struct definition *piece_function(const struct piece *piece)
{
    const struct definition *definition = piece->definition;

    if (!definition || definition->is_type || definition->to - definition->from > LONG_FUNCTION)
        return NULL;
    return definition;
}
