#include "os/process/attempt.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/path.h"

#define PAGE_BYTES (4 * KIB) /* the least that any machine has */
#define MAX_ARGUMENTS 8
#define MAX_ARGUMENT_BYTES (32 * KIB)
#define WRITING (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)
#define FCHMODAT2 452 /* newer than some headers, and the same everywhere */

const struct watched_call watched_calls[] = {
    {SYS_openat, ATTEMPT_WRITE, 1, 2, .gate = 3, WRITING},
    {SYS_openat2, ATTEMPT_WRITE, 1, 2},
    {SYS_faccessat, ATTEMPT_CHANGE, 1, 2, .gate = 3, W_OK},
    {SYS_faccessat2, ATTEMPT_CHANGE, 1, 2, .at_flags = 4, .gate = 3, W_OK},
    {SYS_truncate, ATTEMPT_CHANGE, 0, 1},
    {SYS_fchmod, ATTEMPT_CHANGE, 1},
    {SYS_fchmodat, ATTEMPT_CHANGE, 1, 2},
    {FCHMODAT2, ATTEMPT_CHANGE, 1, 2, .at_flags = 4},
    {SYS_fchown, ATTEMPT_CHANGE, 1},
    {SYS_fchownat, ATTEMPT_CHANGE, 1, 2, .at_flags = 5},
    {SYS_utimensat, ATTEMPT_CHANGE, 1, 2, .at_flags = 4},
    {SYS_setxattr, ATTEMPT_CHANGE, 0, 1},
    {SYS_removexattr, ATTEMPT_CHANGE, 0, 1},
    {SYS_unlinkat, ATTEMPT_ALTER, 1, 2},
    {SYS_renameat2, ATTEMPT_ALTER, 1, 2},
    {SYS_renameat2, ATTEMPT_REPLACE, 3, 4, .has_source = true},
    {SYS_mkdirat, ATTEMPT_MAKE, 1, 2},
    {SYS_mknodat, ATTEMPT_MAKE, 1, 2},
    {SYS_symlinkat, ATTEMPT_MAKE, 2, 3},
    {SYS_linkat, ATTEMPT_MAKE, 3, 4, .has_source = true},
    {SYS_connect, ATTEMPT_CONNECT, 0, 2},
    {SYS_sendto, ATTEMPT_CONNECT, 0, 5, .gate = 6, UINT32_MAX},
    {SYS_bind, ATTEMPT_BIND, 0, 2},
    {SYS_execve, ATTEMPT_RUN, 0, 1},
    {SYS_kill, ATTEMPT_SIGNAL},
    {SYS_pidfd_open, ATTEMPT_SIGNAL},
#ifdef SYS_renameat
    {SYS_renameat, ATTEMPT_ALTER, 1, 2},
    {SYS_renameat, ATTEMPT_REPLACE, 3, 4, .has_source = true},
#endif
#ifdef SYS_open /* the older architectures have these too */
    {SYS_open, ATTEMPT_WRITE, 0, 1, .gate = 2, WRITING},
    {SYS_creat, ATTEMPT_WRITE, 0, 1},
    {SYS_access, ATTEMPT_CHANGE, 0, 1, .gate = 2, W_OK},
    {SYS_chmod, ATTEMPT_CHANGE, 0, 1},
    {SYS_chown, ATTEMPT_CHANGE, 0, 1},
    {SYS_lchown, ATTEMPT_ALTER, 0, 1},
    {SYS_unlink, ATTEMPT_ALTER, 0, 1},
    {SYS_rmdir, ATTEMPT_ALTER, 0, 1},
    {SYS_rename, ATTEMPT_ALTER, 0, 1},
    {SYS_rename, ATTEMPT_REPLACE, 0, 2, .has_source = true},
    {SYS_mkdir, ATTEMPT_MAKE, 0, 1},
    {SYS_mknod, ATTEMPT_MAKE, 0, 1},
    {SYS_symlink, ATTEMPT_MAKE, 0, 2},
    {SYS_link, ATTEMPT_MAKE, 0, 2, .has_source = true},
#endif
    {-1},
};

_Static_assert(COUNT_OF(watched_calls) <= WATCHED_CALLS_MAX, "the filter has no room");

static uint64_t argument(const struct seccomp_notif *notice, int position)
{
    return position ? notice->data.args[position - 1] : 0;
}

static bool read_memory(int pid, uint64_t address, void *into, size_t len)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's */
    struct iovec ours = {into, len}, theirs = {(void *)(uintptr_t)address, len};

    return process_vm_readv(pid, &ours, 1, &theirs, 1, 0) == (ssize_t)len;
}

/* A page at a time, since the next one may not exist. The text ends where it cannot be read. */
static char *read_text(int pid, uint64_t address, size_t most)
{
    struct buf text = BUF_INIT;
    char page[PAGE_BYTES];

    while (address && text.len < most) {
        size_t len = PAGE_BYTES - address % PAGE_BYTES;
        size_t used = read_memory(pid, address, page, len) ? strnlen(page, len) : 0;

        buf_add(&text, (struct str){page, used});
        address = used == len ? address + len : 0;
    }
    return buf_take(&text);
}

/* NULL if the descriptor has no path, as a pipe has none. */
static char *make_absolute(int pid, int folder, const char *name)
{
    if (*name == '/')
        return xstrdup(name);

    AUTO_FREE char *link = folder == AT_FDCWD ? xasprintf("/proc/%d/cwd", pid)
                                              : xasprintf("/proc/%d/fd/%d", pid, folder);
    char start[PATH_MAX] = "";
    if (readlink(link, start, sizeof start - 1) < 0 || *start != '/')
        return NULL;
    return *name ? path_join(start, name) : xstrdup(start);
}

static char *read_path(const struct seccomp_notif *notice, int folder, int path)
{
    AUTO_FREE char *name = read_text((int)notice->pid, argument(notice, path), PATH_MAX);

    if (!*name && !folder)
        return NULL;
    return make_absolute((int)notice->pid, folder ? (int)argument(notice, folder) : AT_FDCWD, name);
}

static char *read_socket_path(int pid, uint64_t address, uint64_t len)
{
    struct sockaddr_un name = {0};

    if (!read_memory(pid, address, &name, MIN((uint32_t)len, sizeof name - 1)) ||
        name.sun_family != AF_UNIX)
        return NULL;
    return *name.sun_path ? make_absolute(pid, AT_FDCWD, name.sun_path)
                          : xasprintf("@%s", name.sun_path + 1);
}

static void read_arguments(struct attempt *attempt, uint64_t address)
{
    uint64_t text;

    while (attempt->argv.len < MAX_ARGUMENTS &&
           read_memory(attempt->pid, address += sizeof text, &text, sizeof text) && text)
        strlist_take(&attempt->argv, read_text(attempt->pid, text, MAX_ARGUMENT_BYTES));
}

static uint64_t open_flags(const struct watched_call *call, const struct seccomp_notif *notice)
{
    uint64_t flags = call->gate ? argument(notice, call->gate) : O_WRONLY | O_CREAT;

    if (call->number == SYS_openat2)
        read_memory((int)notice->pid, argument(notice, 3), &flags, sizeof flags);
    return flags;
}

bool attempt_read(struct attempt *attempt, const struct watched_call *call,
                  const struct seccomp_notif *notice)
{
    int pid = (int)notice->pid;

    *attempt = (struct attempt){call->kind, pid};
    switch (call->kind) {
    case ATTEMPT_SIGNAL:
        attempt->target = (int)argument(notice, 1);
        return true;
    case ATTEMPT_CONNECT:
    case ATTEMPT_BIND:
        attempt->path =
            read_socket_path(pid, argument(notice, call->path), argument(notice, call->path + 1));
        return attempt->path;
    case ATTEMPT_RUN:
        read_arguments(attempt, argument(notice, 2));
        break;
    case ATTEMPT_WRITE: {
        uint64_t flags = open_flags(call, notice);

        if (!(flags & WRITING))
            return false;
        if (!(flags & O_CREAT))
            attempt->kind = ATTEMPT_CHANGE;
        else if (flags & O_EXCL)
            attempt->kind = ATTEMPT_MAKE;
        break;
    }
    default:
        if (argument(notice, call->at_flags) & AT_SYMLINK_NOFOLLOW)
            attempt->kind = ATTEMPT_ALTER;
    }

    attempt->path = read_path(notice, call->folder, call->path);
    if (call->has_source)
        attempt->source = call->folder ? read_path(notice, 1, 2) : read_path(notice, 0, 1);
    return attempt->path;
}

void attempt_release(struct attempt *attempt)
{
    free(attempt->path);
    free(attempt->source);
    strlist_release(&attempt->argv);
}

char *attempt_locate(const struct attempt *attempt, const char *name)
{
    return make_absolute(attempt->pid, AT_FDCWD, name);
}
