#include "tools/core/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/path.h"
#include "os/fs.h"
#include "tools/core/child.h"

int workspace_new_file(struct workspace *workspace, const char *stem, char **path, struct err *err)
{
    if (fs_make_folders(workspace->scratch, 0700, err) < 0)
        return -1;
    /* A resumed session has files here already. */
    for (;;) {
        *path = xasprintf("%s/%s-%u.txt", workspace->scratch, stem, ++workspace->files_made);
        int fd = open(*path, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
        if (fd >= 0)
            return fd;

        bool taken = errno == EEXIST;
        err_sys(err, "%s", *path);
        xstrset(path, NULL);
        if (!taken)
            return -1;
    }
}

char *workspace_save(struct workspace *workspace, const char *stem, struct str text,
                     struct err *err)
{
    char *path;
    int fd = workspace_new_file(workspace, stem, &path, err);

    if (fd < 0)
        return NULL;
    if (fs_write_all(fd, text) < 0) {
        err_sys(err, "%s", path);
        unlink(path);
        xstrset(&path, NULL);
    }
    close(fd);
    return path;
}

char *workspace_make_tmp(const struct workspace *workspace, struct err *err)
{
    char *path = path_join(workspace->scratch, SANDBOX_TMP);

    if (fs_make_folders(path, 0700, err) < 0)
        xstrset(&path, NULL);
    return path;
}

char *workspace_find_sandboxed(const struct workspace *workspace, const char *path)
{
    AUTO_FREE char *tidy = path_tidy(path);
    const char *below = path_below("/tmp", tidy);
    struct stat inner, outer;

    if (!below || !workspace->sandbox)
        return NULL;

    AUTO_FREE char *scratch = fs_resolve(workspace->scratch);
    AUTO_FREE char *inside = xasprintf("%s/" SANDBOX_TMP "/%s", scratch, below);
    if (fs_stat_without_trace(inside, &inner) < 0)
        return NULL;
    if (stat(path, &outer) < 0)
        return xstrdup(inside);

    struct timespec ours = fs_changed(&inner), theirs = fs_changed(&outer);
    bool is_newer =
        ours.tv_sec == theirs.tv_sec ? ours.tv_nsec >= theirs.tv_nsec : ours.tv_sec > theirs.tv_sec;
    return S_ISREG(inner.st_mode) && is_newer ? xstrdup(inside) : NULL;
}

void workspace_release(struct workspace *workspace)
{
    children_free(workspace->children);
    jobs_release(&workspace->jobs);
    read_tracker_release(&workspace->read_tracker);
    printouts_release(&workspace->printouts);
    kept_calls_release(&workspace->kept_calls);
    strlist_release(&workspace->announced_skills);
    strlist_release(&workspace->context_folders);
    json_object_put(workspace->editor_texts);
}
