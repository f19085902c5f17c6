/* Searching the workspace for a look's terms. No index is kept: the files are listed, and then read
 * on several threads, the most promising first. These calls block. */
#pragma once

#include "code/rank.h"
#include "tools/first_look/look.h"

struct tree_file {
    char *path;       /* real */
    const char *name; /* the end of `path`, from the workspace */
    enum file_role role;
    bool is_named;       /* the prompt gives its name */
    size_t size;         /* 0 unless it was searched */
    struct tally *tally; /* of its path and text; NULL if those hold no term */
    float score;

    /* Once it is loaded */
    struct buf bytes;
    struct code_file *code;
    struct excerpt_file *shown; /* belongs to the excerpts */
};

struct tree {
    struct look *look;
    VEC(struct tree_file) files; /* only those that may be read; the best score first */
    struct census census;
    atomic_bool has_gaps; /* some text was not searched */
    struct term_finder *finder;
};

void tree_search(struct tree *tree, struct look *look);
void tree_release(struct tree *tree);

/* The share of the prompt's single words, by weight, that the code holds. Documents hold most words
 * of any prompt, so they count only if the prompt speaks of them, or the tree is mostly text. */
float tree_known_words(const struct tree *tree);

/* Load as many of the best files of each role as there is time for. */
void tree_load_best(struct tree *tree);

/* Load one more. False if the file is not a text of a moderate size. */
bool tree_load(struct tree *tree, struct tree_file *file);

/* Only read the files, for the sake of the kernel's cache. */
void tree_warm(struct look *look);
