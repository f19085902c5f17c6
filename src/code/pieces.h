/* A file cut into the pieces that are ranked and shown: whole definitions where those are short,
 * and otherwise runs of a few dozen lines. */
#pragma once

#include "code/outline.h"

enum piece_kind {
    PIECE_CODE,
    PIECE_IMPORTS, /* the code above the first definition */
    PIECE_FOLDED,  /* the inside of a long comment; the piece around it is shown without it */
};

struct piece {
    uint32_t from, to; /* lines, from 0; `to` is exclusive */
    enum piece_kind kind;
    const struct definition *definition; /* that it is all or part of; or NULL */
    uint32_t bytes;
};

struct pieces {
    struct piece *at;
    size_t len, cap;
    uint32_t *of_line; /* the index of the one piece that each line belongs to */
};

/* The function that a piece is all or part of, unless that is too long to be read whole; or NULL.
 */
const struct definition *piece_function(const struct piece *piece);

/* The pieces point into the outline. */
void pieces_init(struct pieces *pieces, const struct outline *outline);
void pieces_release(struct pieces *pieces);
