/* What one command sees of the file tree: the read-only tree of its namespaces, with some mounts on
 * top. The mounts are made anew for each command, and no other command sees them. */
#pragma once

#include "base/strlist.h"
#include "os/process/namespaces.h"
#include "os/process/proc.h"
#include "os/process/witness.h"

#define VIEW_MAX_FOLDERS 256

struct view_folder {
    enum view_access {
        VIEW_READ_ONLY,
        VIEW_WRITABLE,
        VIEW_EMPTY, /* read-only too, but `source` takes the points of the mounts inside it */
    } access;
    char *path;
    char *source; /* the folder to show at `path`; NULL for the one that is there */
    char
        *overlay; /* mount options that send all writes elsewhere; if that fails, it is read-only */
};

/* Paths are real ones, and those that do not exist are passed over. */
struct view {
    const struct namespaces *namespaces;
    const struct witness *witness;
    VEC(struct view_folder) folders;
    struct strlist protected; /* files and folders that stay read-only inside a writable folder */
    struct strlist hidden;    /* files and folders that a decoy covers */
    struct strlist decoys;    /* for each of `hidden`, its decoy's name in `decoy_folder` */
    const char *decoy_folder;
};

void view_release(struct view *view);

/* `source` may be NULL. The pointer is good until the next folder is added. */
struct view_folder *view_add(struct view *view, enum view_access access, const char *path,
                             const char *source);

/* Make the folders of an overlay in the new folder `store`, and return its mount options for the
 * caller to free; or NULL. */
char *view_prepare_overlay(const char *folder, const char *store);

/* Lay overlays over folders for all later views, or have those overlays notice what has changed
 * below them. A folder that takes no overlay stays read-only. `options` has one entry for each of
 * `folders`, or is NULL for the refresh. Fails if the namespaces cannot be entered. */
int view_share_overlays(const struct namespaces *namespaces, const struct strlist *folders,
                        const struct strlist *options, struct err *err);

/* Have later processes numbered from ATTEMPT_OWN_PIDS, if the kernel allows that. */
void view_move_pids(const struct namespaces *namespaces);

/* For loopback.c: open raw TCP sockets in the namespaces, for IPv4 and IPv6. Either may be -1. */
void view_open_taps(const struct namespaces *namespaces, int taps[2]);

/* For proc.c: start a child of this process in `spec->view`, in a session of its own and with no
 * capabilities. Returns its id, or -1. `*inner_pid` gets its id in the namespaces. */
int view_spawn(const struct proc_spec *spec, int *inner_pid, struct err *err);
