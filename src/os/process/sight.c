#include "os/process/sight.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/fs.h"

/* Open a path only to refer to it. */
static int open_as(int pid, const char *path, bool follow)
{
    AUTO_FREE char *link = pid ? xasprintf("/proc/%d/root", pid) : xstrdup("/");
    struct open_how how = {O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW),
                           .resolve = RESOLVE_IN_ROOT};
    int root = open(link, O_PATH | O_CLOEXEC), fd;

    if (root < 0)
        return -1;
    /* A rename anywhere on the machine makes the kernel doubt a `..`. */
    while ((fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how)) < 0 && errno == EAGAIN)
        continue;
    close(root);
    return fd;
}

struct sight sight_of(int pid, const char *path, bool follow)
{
    int fd = open_as(pid, path, follow);
    struct sight sight = {0};
    struct statvfs mount;
    struct statx st;

    if (fd < 0)
        return sight;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_MNT_ID, &st) == 0 &&
        fstatvfs(fd, &mount) == 0)
        sight = (struct sight){st.stx_mode, mount.f_flag & ST_RDONLY, st.stx_mnt_id};
    close(fd);
    return sight;
}

void sight_read(int pid, const char *path, size_t max, struct buf *out)
{
    int fd = open_as(pid, path, true);

    if (fd < 0)
        return;

    AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
    fs_read(link, max, out, NULL);
    close(fd);
}

void sight_read_arguments(int pid, struct buf *out)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/cmdline", pid);

    fs_read_kernel(path, out);
}

/* The kernel's threads, which have many of the low ids, run no program. */
bool sight_lacks_process(int pid, int other)
{
    AUTO_FREE char *folder = xasprintf("/proc/%d", other);
    AUTO_FREE char *program = xasprintf("%s/exe", folder);

    return fs_exists(program) && !sight_of(pid, folder, false).mode;
}
