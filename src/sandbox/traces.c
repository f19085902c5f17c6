#include "sandbox/traces.h"

#include <dirent.h>
#include <unistd.h>

#include "base/path.h"
#include "os/fs.h"
#include "os/notify.h"
#include "sandbox/hindrance.h"

#define MAX_NAMES 1000 /* of one folder */

/* The C library looks in these for the names of users and hosts. */
#define HABITS "/run/systemd /run/nscd /run/resolvconf /run/NetworkManager"

static void forget_view(struct traces *traces)
{
    vec_each (stand_in, &traces->stand_ins) {
        free(stand_in->real);
        free(stand_in->path);
    }
    traces->stand_ins.len = 0;
    strlist_release(&traces->mounts);
}

void traces_release(struct traces *traces)
{
    forget_view(traces);
    free(traces->stand_ins.at);
    if (traces->notifier >= 0)
        close(traces->notifier);
}

/* A decoy needs no watch here, since it cannot be listed without being opened. */
void traces_follow(struct traces *traces, const struct view *view)
{
    forget_view(traces);
    if (traces->notifier < 0)
        traces->notifier = notify_open();
    vec_each (folder, &view->folders) {
        strlist_add(&traces->mounts, folder->path);
        if (folder->source)
            vec_push(
                &traces->stand_ins,
                (struct stand_in){xstrdup(folder->path), xstrdup(folder->source),
                                  notify_watch(traces->notifier, folder->source, NOTIFY_READS)});
    }
    for (size_t i = 0; i < view->hidden.len; i++)
        vec_push(&traces->stand_ins,
                 (struct stand_in){xstrdup(view->hidden.at[i]),
                                   path_join(view->decoy_folder, view->decoys.at[i]), -1});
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

static void on_read(void *ctx, int watch, const char *name)
{
    struct traces *traces = ctx;

    vec_each (stand_in, &traces->stand_ins)
        stand_in->listed |= stand_in->watch == watch && !*name;
}

void traces_read(struct traces *traces, const char *workspace, struct strlist *reasons)
{
    AUTO(strlist) missed = {0};

    notify_drain(traces->notifier, on_read, traces);
    vec_each (stand_in, &traces->stand_ins) {
        if (stand_in->listed)
            hindrance_add(reasons, "it listed `%s`, and cannot see the user's files there",
                          stand_in->real);
        stand_in->listed = false;
        read_folder(traces, stand_in->real, stand_in->path, &missed);
    }
    vec_each (path, &missed)
        if (!str_among(str_of(*path), HABITS))
            hindrance_add(reasons, "it cannot see `%s`", path_shown(workspace, *path));
}
