/* A text file in memory, and the choice of which of its lines to bring along. */
#pragma once

#include "code/outline.h"
#include "tools/core/tool.h"

struct source {
    struct read_range range; /* of the whole file */
    char *name;              /* as the model is to see it, in quotes */
    struct buf text;         /* as read_file would show it */
    struct outline outline;  /* of `text`; empty until it is needed */
    size_t *starts;          /* the offset of each line, and of the end */
    bool *has;               /* for each line, whether the model has it */
    bool *chosen;
    bool numbered;
};

/* False for all but a text of at most READ_WHOLE_BYTES. Release the source either way. */
bool source_load(struct source *source, const struct workspace *workspace, const char *real_path);
void source_release(struct source *source);

/* Give lines to the hints that point at a name or at conflicts, and drop those that have none. */
void source_locate(struct source *source, struct hints *hints);

/* Choose the most that `budget` bytes hold: all of a small file, or else margins around the hints,
 * which all point into it. Lines that the model has are left out. Never more than `budget` is then
 * written. */
void source_choose(struct source *source, const struct hints *hints, size_t budget);

/* Add each run of chosen lines to `out`, and its range to `ranges`. */
void source_write(const struct source *source, struct buf *out, struct read_ranges *ranges);

/* Widen `page`, which the model is about to get, by the chosen lines that adjoin it. Then add its
 * lines and its footer to `out`. */
void source_write_page(const struct source *source, struct read_range *page, struct buf *out);
