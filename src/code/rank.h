/* Judging how likely each piece of some files is to be needed for a prompt. */
#pragma once

#include "code/pieces.h"
#include "code/role.h"
#include "code/tally.h"

/* An identifier's use in a piece. */
struct reference {
    uint32_t piece;
    uint32_t slot; /* stands for the identifier */
};

struct code_file {
    /* Set these and zero the rest. The texts are borrowed. */
    struct str path, text;
    enum file_role role;
    float score;   /* of the whole file, by tally_score() */
    bool is_named; /* the prompt gives its name */
    void *owner;   /* for the caller */

    struct outline outline;
    struct pieces pieces;
    struct term_hits hits;
    VEC(struct reference) references; /* each identifier once for each piece */
};

/* Fill in the rest. Different files may be read on different threads. */
void code_file_read(struct code_file *file, struct term_finder *finder);
void code_file_release(struct code_file *file);

struct ranked {
    struct code_file *file;
    const struct piece *piece;
    bool is_test;
    float chance; /* those of the tests add up to 1, and so do those of all other pieces */
    float value;  /* the chance for each byte that it costs */
};

struct ranking {
    struct ranked *at; /* the best value first */
    size_t len;
    bool any_match; /* some piece holds a term, in its text, names or path */
};

/* `tree` counts the terms in all files of the workspace. The caller frees `at`. */
struct ranking rank_pieces(struct code_file *const *files, size_t count, const struct terms *terms,
                           const struct census *tree);
