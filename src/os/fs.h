/* Files and folders. These calls block, and are safe on any thread. */
#pragma once

#include <errno.h>
#include <sys/stat.h>

#include "base/err.h"
#include "base/strlist.h"

/* The result of a system call, which is made again whenever a signal interrupts it. */
#define RETRY_ON_EINTR(call)                                                                       \
    __extension__({                                                                                \
        ssize_t result_;                                                                           \
        while ((result_ = (call)) < 0 && errno == EINTR)                                           \
            continue;                                                                              \
        result_;                                                                                   \
    })

/* When a file's content, or its content or metadata, last changed. Each system has its own names
 * for these members. */
struct timespec fs_modified(const struct stat *st);
struct timespec fs_changed(const struct stat *st);

/* When the file at `path` was made; or modified, where the file system does not tell. */
struct timespec fs_born(const char *path, const struct stat *st);

/* The present on the clock that gives files their times, which lags behind the usual one. */
struct timespec fs_now(void);

/* Make a pipe that child processes do not inherit. Sets errno on failure. */
int fs_pipe(int ends[2]);

bool fs_exists(const char *path);
bool fs_is_folder(const char *path);
bool fs_is_file(const char *path); /* a regular one */

/* The absolute `path` with every link followed, as the kernel would follow it. It need not
 * exist: this is where it would be made. The caller frees the result. */
char *fs_resolve(const char *path);

/* Like fs_resolve(), for a name in a folder whose path has no links; NULL if there is no such name.
 * This takes one system call, where fs_resolve() takes one for each level. */
char *fs_resolve_entry(const char *folder, const char *name);

/* Whether no folder above the absolute `path` is a link. */
bool fs_has_real_parent(const char *path);

/* Whether the absolute `path` may lead elsewhere for another process, as /proc/self/cwd does. */
bool fs_varies_by_process(const char *path);

/* Open a folder only to refer to it. Fails, and sets errno, if its path has a link in it. */
int fs_open_real_folder(const char *path);

enum fs_trace {
    FS_UNSOUGHT,
    FS_FOUND,
    FS_MISSED, /* since the last call; a file system that lives in memory keeps no such record */
};

/* What the kernel remembers of anyone's look for the real `path`, in a folder of brisk's own. */
enum fs_trace fs_take_trace(const char *path);

/* Like stat(), for such a path, but a miss is not remembered. */
int fs_stat_without_trace(const char *path, struct stat *st);

/* Open anything, or a link itself, only to ask later where it has been moved. The caller frees that
 * path, which is NULL if the thing is gone. */
int fs_track(const char *path);
char *fs_tracked_path(int tracked);

/* Open a regular file for reading, without ever waiting on a pipe or a device. */
int fs_open(const char *path, uint64_t *size, struct err *err);

/* Add a whole regular file to `out`. `err->code` is ENOENT if there is none, and EFBIG if it
 * holds more than `max` bytes. */
int fs_read(const char *path, size_t max, struct buf *out, struct err *err);

/* Like fs_read(), for a file that a person saved: UTF-8, or UTF-16 where a BOM says so. `out` gets
 * UTF-8 without a BOM. */
int fs_read_text(const char *path, size_t max, struct buf *out, struct err *err);

/* Add a file of /proc to `out`, as far as it can be read. Such a file reports no size. */
void fs_read_kernel(const char *path, struct buf *out);

/* Whether the file has exactly this content. */
bool fs_holds(const char *path, struct str content);

/* Give the file `to` the content of `from` without copying it. Most file systems cannot. */
int fs_share_blocks(int from, int to);

/* Put a file, or a folder's names, where a power cut cannot take them; or do so for the whole file
 * system that holds `path`. Not all can be synced, and a failing disk fails the next write too. */
void fs_sync(const char *path);
void fs_sync_all(const char *path);

/* Write all of `data`, waiting if `fd` is non-blocking. Sets errno on failure. */
int fs_write_all(int fd, struct str data);

/* Make a folder and any missing parents. */
int fs_make_folders(const char *path, mode_t mode, struct err *err);

/* Make a private folder in $TMPDIR or /tmp. The caller frees its path. */
char *fs_make_temporary_folder(struct err *err);

/* Add the names in a folder, sorted, without `.` and `..`. */
int fs_list(const char *folder, struct strlist *names, struct err *err);

/* Remove a tree of brisk's own, as far as possible. Links are not followed. */
void fs_remove_tree(const char *path);
