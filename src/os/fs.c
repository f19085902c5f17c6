#include "os/fs.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/path.h"
#include "base/utf8.h"
#include "text/encoding.h"

#define MAX_LINKS 40 /* the kernel's limit */

struct timespec fs_modified(const struct stat *st)
{
    return st->st_mtim;
}

struct timespec fs_changed(const struct stat *st)
{
    return st->st_ctim;
}

struct timespec fs_born(const char *path, const struct stat *st)
{
    struct statx more;

    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &more) < 0 ||
        !(more.stx_mask & STATX_BTIME))
        return fs_modified(st);
    return (struct timespec){more.stx_btime.tv_sec, more.stx_btime.tv_nsec};
}

struct timespec fs_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

int fs_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC);
}

bool fs_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool fs_is_folder(const char *path)
{
    struct stat st;

    return stat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

bool fs_is_file(const char *path)
{
    struct stat st;

    return stat(path, &st) == 0 && S_ISREG(st.st_mode);
}

/* Links can lead to a place whose real path is longer than the kernel takes in one piece. */
static ssize_t read_link(int folder, const char *path, char target[PATH_MAX])
{
    struct str start = str_slice(str_of(path), 0, PATH_MAX);
    size_t slash = str_find_last_byte(start, '/');

    if (start.len < PATH_MAX || !slash || slash == STR_NONE)
        return readlinkat(folder, path, target, PATH_MAX);

    char *upper = str_dup(str_slice(start, 0, slash));
    int inner = openat(folder, upper, O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(upper);
    if (inner < 0)
        return -1;

    ssize_t len = read_link(inner, path + slash + 1, target);
    close(inner);
    return len;
}

struct resolution {
    int links_left;
    bool through_proc;
};

/* realpath() gives up on a missing file or a dangling link, and a write goes through both. */
static void follow(struct buf *resolved, struct str rest, struct resolution *resolution)
{
    char target[PATH_MAX];

    if (str_starts(rest, "/"))
        buf_truncate(resolved, 0);
    for (struct str part; str_split(&rest, '/', &part);) {
        if (str_is(part, "..")) {
            buf_truncate(resolved, str_find_last_byte(buf_str(resolved), '/'));
        } else if (part.len && !str_is(part, ".")) {
            size_t parent_len = resolved->len;
            buf_addc(resolved, '/');
            buf_add(resolved, part);
            ssize_t len = read_link(AT_FDCWD, resolved->ptr, target);
            if (len > 0 && resolution->links_left-- > 0) {
                resolution->through_proc |= str_starts(buf_str(resolved), "/proc/");
                buf_truncate(resolved, parent_len);
                follow(resolved, (struct str){target, (size_t)len}, resolution);
            }
        }
    }
}

char *fs_resolve(const char *path)
{
    struct buf resolved = BUF_INIT;

    follow(&resolved, str_of(path), &(struct resolution){MAX_LINKS});
    if (!resolved.len)
        buf_addc(&resolved, '/');
    return buf_take(&resolved);
}

bool fs_has_real_parent(const char *path)
{
    AUTO_FREE char *parent = path_parent(path), *real = fs_resolve(parent);

    return streq(parent, real);
}

bool fs_varies_by_process(const char *path)
{
    AUTO(buf) resolved = BUF_INIT;
    struct resolution resolution = {MAX_LINKS};

    follow(&resolved, str_of(path), &resolution);
    return resolution.through_proc;
}

char *fs_resolve_entry(const char *folder, const char *name)
{
    char *path = path_join(folder, name), *real = NULL;
    struct stat st;

    if (lstat(path, &st) == 0)
        real = S_ISLNK(st.st_mode) ? fs_resolve(path) : xstrdup(path);
    free(path);
    return real;
}

int fs_open(const char *path, uint64_t *size, struct err *err)
{
    struct stat st;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd < 0)
        return err_sys(err, "%s", path);
    if (fstat(fd, &st) < 0) {
        err_sys(err, "%s", path);
    } else if (S_ISDIR(st.st_mode)) {
        errno = EISDIR;
        err_sys(err, "%s", path);
    } else if (!S_ISREG(st.st_mode)) {
        err_set(err, "%s: not a regular file", path);
    } else {
        *size = (uint64_t)st.st_size;
        return fd;
    }
    close(fd);
    return -1;
}

int fs_read(const char *path, size_t max, struct buf *out, struct err *err)
{
    size_t start = out->len;
    uint64_t size = 0;
    ssize_t got = 1;
    int fd = fs_open(path, &size, err), rc = 0;

    if (fd < 0)
        return -1;
    /* The size is only a hint: files grow, and those in /proc claim to be empty. */
    for (size_t step = size ? size + 1 : 4 * KIB; got && size <= max && rc == 0; step = 4 * KIB) {
        got = RETRY_ON_EINTR(read(fd, buf_reserve(out, step), step));
        if (got < 0)
            rc = err_sys(err, "%s", path);
        buf_commit(out, (size_t)MAX(got, 0));
        size = out->len - start;
    }
    if (size > max) {
        errno = EFBIG;
        rc = err_sys(err, "%s (the limit is %zu KiB)", path, max / KIB);
    }
    if (rc < 0)
        buf_truncate(out, start);
    close(fd);
    return rc;
}

int fs_read_text(const char *path, size_t max, struct buf *out, struct err *err)
{
    AUTO(buf) bytes = BUF_INIT;
    int rc = fs_read(path, max, &bytes, err);

    if (rc == 0 && encoding_decode(buf_str(&bytes), out, err) < 0)
        rc = err_wrap(err, "%s", path);
    return rc;
}

bool fs_holds(const char *path, struct str content)
{
    AUTO(buf) bytes = BUF_INIT;

    return fs_read(path, content.len, &bytes, NULL) == 0 && str_eq(buf_str(&bytes), content);
}

int fs_share_blocks(int from, int to)
{
    return ioctl(to, FICLONE, from);
}

static void sync_with(int (*sync_fd)(int fd), const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return;
    sync_fd(fd);
    close(fd);
}

void fs_sync(const char *path)
{
    sync_with(fsync, path);
}

void fs_sync_all(const char *path)
{
    sync_with(syncfs, path);
}

int fs_write_all(int fd, struct str data)
{
    while (data.len) {
        ssize_t written = write(fd, data.ptr, data.len);
        if (written >= 0)
            data = str_from(data, (size_t)written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return -1;
    }
    return 0;
}

static bool make_folder(const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0)
        return true;

    int error = errno;
    bool is_there = error == EEXIST && fs_is_folder(path);
    errno = error;
    return is_there;
}

int fs_make_folders(const char *path, mode_t mode, struct err *err)
{
    if (make_folder(path, mode))
        return 0;
    if (errno == ENOENT && strchr(path, '/')) {
        char *parent = path_parent(path);
        int rc = fs_make_folders(parent, mode, err);
        free(parent);
        if (rc < 0 || make_folder(path, mode))
            return rc;
    }
    return err_sys(err, "cannot make the folder %s", path);
}

int fs_list(const char *folder, struct strlist *names, struct err *err)
{
    DIR *dir = opendir(folder);

    if (!dir)
        return err_sys(err, "%s", folder);
    for (struct dirent *entry; (entry = readdir(dir));)
        if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
            strlist_add(names, entry->d_name);
    closedir(dir);
    strlist_sort(names);
    return 0;
}

/* Tools leave folders that not even their owner may change, as Go does in its cache of modules. */
static void remove_at(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return;
    (void)!fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW); /* it may be open enough */

    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
            remove_at(fd, entry->d_name);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void fs_remove_tree(const char *path)
{
    remove_at(AT_FDCWD, path);
}

void fs_read_kernel(const char *path, struct buf *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return;
    for (ssize_t got;
         out->len < 16 * MIB && (got = read(fd, buf_reserve(out, 8 * KIB), 8 * KIB)) > 0;)
        buf_commit(out, (size_t)got);
    close(fd);
}

int fs_open_real_folder(const char *path)
{
    struct open_how how = {O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};

    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

/* RESOLVE_CACHED fails with EAGAIN where the disk would have to be asked. */
static enum fs_trace trace_of(const char *path)
{
    struct open_how how = {O_PATH | O_NOFOLLOW | O_CLOEXEC,
                           .resolve = RESOLVE_CACHED | RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);

    if (fd >= 0) {
        close(fd);
        return FS_FOUND;
    }
    return errno == ENOENT ? FS_MISSED : FS_UNSOUGHT;
}

/* The kernel forgets a name that is removed while it is open. */
enum fs_trace fs_take_trace(const char *path)
{
    enum fs_trace trace = trace_of(path);

    if (trace != FS_MISSED)
        return trace;

    AUTO_FREE char *parent = path_parent(path);
    int folder = fs_open_real_folder(parent);
    if (folder < 0)
        return FS_UNSOUGHT;

    int fd = openat(folder, path_name(path), O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0) {
        unlinkat(folder, path_name(path), 0);
        close(fd);
    }
    close(folder);
    return FS_MISSED;
}

int fs_stat_without_trace(const char *path, struct stat *st)
{
    if (trace_of(path) == FS_MISSED)
        return -1;
    if (stat(path, st) == 0)
        return 0;

    /* It is the first missing name on the way that is remembered. */
    AUTO_FREE char *name = xstrdup(path);
    while (trace_of(name) == FS_MISSED && fs_take_trace(name) != FS_MISSED)
        *strrchr(name, '/') = '\0';
    return -1;
}

int fs_track(const char *path)
{
    return open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

char *fs_tracked_path(int tracked)
{
    AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", tracked);
    char path[PATH_MAX];
    struct str found = {path, (size_t)MAX(readlink(link, path, sizeof path), 0)};

    return found.len && !str_ends(found, " (deleted)") ? str_dup(found) : NULL;
}

char *fs_make_temporary_folder(struct err *err)
{
    const char *parent = getenv("TMPDIR");
    char *path = xasprintf("%s/brisk-XXXXXX", parent && *parent == '/' ? parent : "/tmp");

    if (mkdtemp(path))
        return path;
    err_sys(err, "cannot make the folder %s", path);
    free(path);
    return NULL;
}
