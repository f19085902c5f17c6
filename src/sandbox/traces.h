/* Finding what commands have looked for in vain, in the folders that stand in for hidden or private
 * ones. The kernel remembers each name that it did not find, so the commands are never stopped.
 * These calls block. One thread at a time. */
#pragma once

#include "os/process/view.h"

struct traces {
    struct strlist real, stand_ins; /* pairs of folders */
    struct strlist mounts;          /* the paths at which the view shows something else again */
};

void traces_release(struct traces *traces);

/* Attend to the folders of this view from now on. */
void traces_follow(struct traces *traces, const struct view *view);

/* Add a reason for each real name that was missed since the last call. `reasons` may be NULL. */
void traces_read(const struct traces *traces, const char *workspace, struct strlist *reasons);
