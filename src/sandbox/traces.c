#include "sandbox/traces.h"

#include <dirent.h>

#include "base/path.h"
#include "os/fs.h"
#include "sandbox/hindrance.h"

#define MAX_NAMES 1000 /* of one folder */

/* The C library looks in these for the names of users and hosts. */
#define HABITS "/run/systemd /run/nscd /run/resolvconf /run/NetworkManager"

void traces_release(struct traces *traces)
{
    strlist_release(&traces->real);
    strlist_release(&traces->stand_ins);
    strlist_release(&traces->mounts);
}

void traces_follow(struct traces *traces, const struct view *view)
{
    traces_release(traces);
    vec_each (folder, &view->folders) {
        strlist_add(&traces->mounts, folder->path);
        if (folder->source) {
            strlist_add(&traces->real, folder->path);
            strlist_add(&traces->stand_ins, folder->source);
        }
    }
    for (size_t i = 0; i < view->hidden.len; i++) {
        strlist_add(&traces->real, view->hidden.at[i]);
        strlist_take(&traces->stand_ins, path_join(view->decoy_folder, view->decoys.at[i]));
    }
}

/* The stand-in has such a folder, with nothing else in it. */
static bool leads_to_mount(const struct traces *traces, const char *path)
{
    bool leads = false;

    vec_each (mount, &traces->mounts) {
        const char *below = path_below(path, *mount);

        if (below && !*below)
            return false;
        leads |= !!below;
    }
    return leads;
}

static void read_folder(const struct traces *traces, const char *real, const char *stand_in,
                        struct strlist *missed)
{
    DIR *folder = opendir(real);
    AUTO(buf) inner = BUF_INIT;
    struct dirent *entry;

    if (!folder)
        return;
    buf_addf(&inner, "%s/", stand_in);
    for (size_t count = 0; count < MAX_NAMES && (entry = readdir(folder)); count++) {
        if (streq(entry->d_name, ".") || streq(entry->d_name, ".."))
            continue;
        buf_truncate(&inner, strlen(stand_in) + 1);
        buf_adds(&inner, entry->d_name);

        enum fs_trace trace = fs_take_trace(inner.ptr);
        if (trace == FS_UNSOUGHT)
            continue;

        AUTO_FREE char *outer = path_join(real, entry->d_name);
        if (trace == FS_MISSED)
            strlist_add(missed, outer);
        else if (leads_to_mount(traces, outer))
            read_folder(traces, outer, inner.ptr, missed);
    }
    closedir(folder);
}

void traces_read(const struct traces *traces, const char *workspace, struct strlist *reasons)
{
    AUTO(strlist) missed = {0};

    for (size_t i = 0; i < traces->real.len; i++)
        read_folder(traces, traces->real.at[i], traces->stand_ins.at[i], &missed);
    vec_each (path, &missed)
        if (reasons && !str_among(str_of(*path), HABITS))
            hindrance_add(reasons, "it cannot see `%s`", path_shown(workspace, *path));
}
