/* Finding what commands have looked for in vain, in the folders that stand in for hidden or private
 * ones. The kernel remembers each name that it did not find, so the commands are never stopped.
 * These calls block. One thread at a time. */
#pragma once

#include "os/process/view.h"

struct stand_in {
    char *real, *path;
    int watch; /* for listings; or -1 */
    bool listed;
};

struct traces {
    VEC(struct stand_in) stand_ins;
    struct strlist mounts; /* the paths at which the view shows something else again */
    int notifier;          /* starts as -1 */
};

void traces_release(struct traces *traces);

/* Attend to the folders of this view from now on. */
void traces_follow(struct traces *traces, const struct view *view);

/* Add a reason for each real name that was missed since the last call, and for each private folder
 * that was listed. */
void traces_read(struct traces *traces, const char *workspace, struct strlist *reasons);
