/* Reading back the `12|text` form in which the model is shown lines. */
#pragma once

#include "base/buf.h"

/* A line's number, and the start of the line as proof that the number is right. */
struct anchor {
    size_t number;     /* from 1; 0 stands for the top of the file */
    bool proven;       /* false for a bare number */
    struct str indent; /* the blanks before the proof */
    struct str proof;  /* without blanks at its ends; empty for a blank line */
};

/* Parse `12|text`, a bare number, or a line as `grep -n` or `cat -n` prints it. The anchor borrows
 * from `text`. */
bool anchor_parse(struct str text, struct anchor *anchor);

/* Parse a line of a command's output that has a number and a text, perhaps after a path, as in
 * `a.c:12:text` or `a.c-13-text`. `*path` is empty if there is none. */
bool anchor_find(struct str line, struct anchor *anchor, struct str *path);

/* Make `line` the anchor's proof. */
void anchor_prove(struct anchor *anchor, struct str line);

enum anchor_fit {
    ANCHOR_MISSES,
    ANCHOR_FITS_START,
    ANCHOR_FITS_WHOLE,
};

/* Compare the proof with a line. Blanks at the ends and look-alike characters do not count. */
enum anchor_fit anchor_fit(const struct anchor *anchor, struct str line);

/* Whether `text` holds a letter or a digit, and so is more than blanks and punctuation. */
bool has_words(struct str text);

/* Whether `wording`, which is meant for `file`, was pasted with the numbers of its lines. That is
 * so if the file has no line of that form, and the wording either has a number on every line or
 * repeats a line of the file behind one. */
bool has_pasted_numbers(struct str wording, struct str file);

/* Add `text` without the `12|` at the start of any line. Returns how many lines had one. */
size_t unnumber_lines(struct buf *out, struct str text);
