/* Tracks what the model has seen of files. write_file may overwrite only a file that the model has
 * read whole in its current state, and a line edit must know what the model's numbers can mean. */
#pragma once

#include "store/log/member.h"
#include "text/edit/line_edit.h"

/* A larger file is read only as far as a page reaches, so the model never has it whole. */
#define READ_WHOLE_BYTES (2 * MIB)

/* Zeroed, it is empty. It belongs to the loop's thread. */
struct read_tracker {
    VEC(struct tracked_file *) files; /* sorted by path */
    uint64_t deliveries;
    size_t text_bytes; /* in the line histories of all files */
    bool replaying;    /* the ranges come from a log, so the disk does not have their texts */
    bool has_gaps;     /* the model may have seen lines that were never noted */
};

/* Forget which text the model has, as when results have left the history. The line histories stay,
 * since the model may still hold numbers. */
void read_tracker_clear(struct read_tracker *tracker);
void read_tracker_release(struct read_tracker *tracker);

/* Fill an empty tracker with a copy, which another thread may then consult. It has no line
 * histories. */
void read_tracker_copy(struct read_tracker *copy, const struct read_tracker *tracker);

/* Record a result. A read counts only after read_tracker_deliver(), because a write in the same
 * reply was composed without it. A change that the model made counts at once. Content
 * that is new to the tracker is loaded from the disk, for the line history. */
void read_tracker_note(struct read_tracker *tracker, const struct read_range *range);

/* Note that the results so far are being sent to the model. */
void read_tracker_deliver(struct read_tracker *tracker);

/* The content that the model knows whole for this real path, or NULL. */
const struct digest *read_tracker_has_whole(const struct read_tracker *tracker, const char *path);

/* Set `has[i]` for each line that the model has, or is about to get, of the content in `range`.
 * `has` holds `range->lines` flags. */
void read_tracker_lines(const struct read_tracker *tracker, const struct read_range *range,
                        bool *has);

/* A copy of the line history of this real path, for the caller to release. */
struct line_history read_tracker_history(const struct read_tracker *tracker, const char *path);

/* Replace the line history of this real path with a copy of `history`. */
void read_tracker_keep(struct read_tracker *tracker, const char *path,
                       const struct line_history *history);

/* Whether the edit's anchors fit lines that the model was shown of a file other than `path`. */
bool read_tracker_fits_other(const struct read_tracker *tracker, const char *path,
                             const struct line_edit *edit);
