/* Running bubblewrap for each command would take several times as long as the command's own start.
 * Instead a short-lived "usher" joins the namespaces, makes the mounts, and starts the command with
 * CLONE_PARENT. So the command is brisk's own child, and proc.c treats it like any other.
 *
 * As in posix_spawn(), the usher and the command borrow brisk's memory until they exit or exec,
 * while the calling thread waits. They must not allocate or take a lock. They keep their
 * capabilities until then, which keeps the sandbox's other processes from tracing them. */
#include "os/process/view.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "os/fs.h"
#include "os/process/landlock.h"
#include "os/process/seccomp.h"

#define STACK_BYTES (128 * KIB)

/* glibc's clone() under the name that sanitizers do not mistake for a fork(). */
int plain_clone(int (*run)(void *), void *stack, int flags, void *ctx, ...) __asm__("__clone");

struct entry {
    const struct namespaces *namespaces;
    int (*task)(struct entry *entry); /* the usher's work; sets errno on failure */
    int clone_flags;
    char *stacks; /* the usher's, and then the command's */

    const struct proc_spec *spec;
    const struct view_folder **folders; /* of the spec's view, each before those inside it */
    const struct strlist *overlaid, *options;
    int *taps;
    int last_pid; /* the kernel's file of that name, and what to write there */
    const char *number;

    int pid, inner_pid;
    const char *action, *object; /* the step in progress, for the message if it fails */
    int error;
};

void view_release(struct view *view)
{
    vec_each (folder, &view->folders) {
        free(folder->path);
        free(folder->source);
        free(folder->overlay);
    }
    free(view->folders.at);
    strlist_release(&view->protected);
    strlist_release(&view->hidden);
    strlist_release(&view->decoys);
    *view = (struct view){0};
}

struct view_folder *view_add(struct view *view, enum view_access access, const char *path,
                             const char *source)
{
    vec_push(&view->folders,
             (struct view_folder){access, xstrdup(path), source ? xstrdup(source) : NULL});
    return &view->folders.at[view->folders.len - 1];
}

/* `volatile` spares the syncing of files that end with the session anyway. */
char *view_prepare_overlay(const char *folder, const char *store)
{
    AUTO_FREE char *upper = path_join(store, "upper"), *work = path_join(store, "work");
    const char *names[] = {",lowerdir=", ",upperdir=", ",workdir="},
               *paths[] = {folder, upper, work};
    struct buf options = BUF_INIT;

    if (fs_make_folders(upper, 0700, NULL) < 0 || fs_make_folders(work, 0700, NULL) < 0)
        return NULL;
    buf_adds(&options, "userxattr,volatile");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        buf_adds(&options, names[i]);
        buf_add_escaped(&options, str_of(paths[i]), ",:\\");
    }
    return buf_take(&options);
}

static void step(struct entry *entry, const char *action, const char *object)
{
    entry->action = action;
    entry->object = object;
}

static int mount_new(const char *type, const char *path, unsigned long flags, const char *options)
{
    return (int)syscall(SYS_mount, type, path, type, flags | MS_NOSUID | MS_NODEV, options);
}

/* A detached copy of the mounts at `path`. A link there is copied, and not followed. */
static int copy_tree(int folder, const char *path, bool writable)
{
    struct mount_attr change = {0};
    int tree = (int)syscall(SYS_open_tree, folder, path,
                            OPEN_TREE_CLONE | AT_EMPTY_PATH | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW |
                                O_CLOEXEC);

    if (tree < 0)
        return -1;
    *(writable ? &change.attr_clr : &change.attr_set) = MOUNT_ATTR_RDONLY;
    if (syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change,
                sizeof change) == 0)
        return tree;
    if (!writable)
        return -1;
    /* What is read-only outside the sandbox too cannot be made writable. */
    syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH, &change, sizeof change);
    return tree;
}

/* A command may have put a link in the place of a folder, or of one above it. That counts as no
 * folder, or the next command could write wherever the link leads. */
static int copy_folder(const char *path, bool writable)
{
    int folder = fs_open_real_folder(path);

    if (folder < 0 && (errno == ELOOP || errno == ENOTDIR || errno == EACCES))
        errno = ENOENT;
    return folder < 0 ? -1 : copy_tree(folder, "", writable);
}

/* Mount a tree at `path`, and close it. A negative `tree` is a failure to pass on. */
static int attach(int tree, const char *path)
{
    if (tree < 0)
        return -1;

    int rc = (int)syscall(SYS_move_mount, tree, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH);
    close(tree);
    return rc;
}

/* A folder below an empty or private one needs a place to be mounted on. */
static void make_mount_point(const char *path)
{
    char prefix[PATH_MAX];
    size_t len = strlen(path);

    if (len >= sizeof prefix || access(path, F_OK) == 0)
        return;
    for (size_t at = 1; at <= len; at++) {
        if (path[at] == '/' || !path[at]) {
            memcpy(prefix, path, at);
            prefix[at] = '\0';
            mkdir(prefix, 0700);
        }
    }
}

/* Whether a mount failed because the path is out of the command's reach in any case. */
static bool is_unreachable(void)
{
    return errno == ENOENT || errno == ENOTDIR || errno == EACCES;
}

/* All sources are copied first, since one mount may cover the source of the next. */
static int mount_folders(struct entry *entry, size_t count)
{
    int trees[VIEW_MAX_FOLDERS];

    for (size_t i = 0; i < count; i++) {
        const struct view_folder *folder = entry->folders[i];
        bool writable = folder->overlay
                            ? mount_new("overlay", folder->path, 0, folder->overlay) == 0
                            : folder->access != VIEW_READ_ONLY;

        step(entry, "mount", folder->path);
        trees[i] = copy_folder(folder->source ? folder->source : folder->path, writable);
        if (trees[i] < 0 && (errno != ENOENT || folder->access == VIEW_EMPTY))
            return -1;
    }
    for (size_t i = 0; i < count; i++) {
        const struct view_folder *folder = entry->folders[i];

        if (trees[i] < 0)
            continue;
        step(entry, "mount", folder->path);
        make_mount_point(folder->path);
        if (attach(trees[i], folder->path) < 0)
            return -1;
    }
    for (size_t i = 0; i < count; i++)
        if (entry->folders[i]->access == VIEW_EMPTY)
            syscall(SYS_mount_setattr, AT_FDCWD, entry->folders[i]->path, 0,
                    &(struct mount_attr){MOUNT_ATTR_RDONLY}, sizeof(struct mount_attr));
    return 0;
}

static int mount_view(struct entry *entry, const struct view *view)
{
    step(entry, "open", view->decoy_folder);

    int decoys = open(view->decoy_folder, O_PATH | O_CLOEXEC);
    if (decoys < 0 || mount_folders(entry, view->folders.len) < 0)
        return -1;
    vec_each (path, &view->protected) {
        step(entry, "protect", *path);
        if (attach(copy_tree(AT_FDCWD, *path, false), *path) < 0 && !is_unreachable())
            return -1;
    }
    for (size_t i = 0; i < view->hidden.len; i++) {
        int decoy = copy_tree(decoys, view->decoys.at[i], false);

        step(entry, "hide", view->hidden.at[i]);
        if (decoy < 0 || (attach(decoy, view->hidden.at[i]) < 0 && !is_unreachable()))
            return -1;
    }
    return 0;
}

static int set_descriptors(const struct proc_spec *spec)
{
    const int given[] = {spec->in, spec->out, spec->err};

    for (int fd = 0; fd < 3; fd++)
        if (dup2(given[fd] ? given[fd] : open("/dev/null", O_RDWR), fd) < 0)
            return -1;
    return 0;
}

static int run_command(void *ctx)
{
    struct entry *entry = ctx;
    const struct proc_spec *spec = entry->spec;
    /* The kernel's own form of SIG_DFL, and of the empty set. Sanitizers keep the handlers that
     * sigaction() sets in memory, which here is brisk's. */
    const uint64_t zeros[4] = {0};

    entry->inner_pid = getpid();
    for (int signum = 1; signum < NSIG; signum++)
        syscall(SYS_rt_sigaction, signum, zeros, NULL, sizeof *zeros);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, zeros, NULL, sizeof *zeros);
    /* Abstract Unix sockets belong to the network, and no mount can hide them. */
    if (setsid() >= 0 && set_descriptors(spec) == 0 &&
        seccomp_restrict(!entry->namespaces->network, spec->view->witness) == 0 &&
        close_range(3, ~0U, 0) == 0)
        execvpe(spec->argv[0], spec->argv, spec->env ? spec->env : environ);
    entry->error = errno;
    return 127;
}

/* With an empty bounding set, not even root has a capability after exec. */
static int give_up_powers(const struct namespaces *namespaces)
{
    if (namespaces->user >= 0 && setns(namespaces->user, CLONE_NEWUSER) < 0)
        return -1;
    for (long capability = 0; prctl(PR_CAPBSET_DROP, capability, 0L, 0L, 0L) == 0;)
        capability++;
    return errno == EINVAL ? prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) : -1;
}

/* A Landlock rule holds for a folder wherever it is mounted, and so would extend to the user's
 * folders that are shown inside the private /tmp. */
static bool shows_outer_folder(const struct view *view, const struct view_folder *folder)
{
    vec_each (mount, &view->folders) {
        if (!streq(mount->source, folder->source ? folder->source : folder->path))
            continue;
        vec_each (inner, &view->folders)
            if (inner->access == VIEW_READ_ONLY && path_below(mount->path, inner->path))
                return true;
    }
    return false;
}

static int isolate(const struct view *view)
{
    const char *own[VIEW_MAX_FOLDERS + 1] = {"/dev/shm"};
    size_t count = 1;

    vec_each (folder, &view->folders)
        if ((folder->access == VIEW_WRITABLE || folder->overlay) &&
            !shows_outer_folder(view, folder))
            own[count++] = folder->path;
    return landlock_isolate(own, count);
}

static int start_command(struct entry *entry)
{
    const struct proc_spec *spec = entry->spec;

    if (unshare(CLONE_NEWNS) < 0 || mount_view(entry, spec->view) < 0)
        return -1;
    step(entry, "restrict", spec->argv[0]);
    if (give_up_powers(entry->namespaces) < 0 || isolate(spec->view) < 0)
        return -1;
    step(entry, "enter", spec->cwd);
    if (spec->cwd && chdir(spec->cwd) < 0)
        return -1;
    step(entry, "run", spec->argv[0]);
    entry->pid = plain_clone(run_command, entry->stacks + 2 * STACK_BYTES,
                             CLONE_VM | CLONE_VFORK | CLONE_PARENT | SIGCHLD, entry);
    return MIN(entry->pid, 0);
}

/* Remounting drops the names that an overlay has cached, those that were missing included. */
static int mount_overlays(struct entry *entry)
{
    for (size_t i = 0; i < entry->overlaid->len; i++) {
        if (entry->options)
            mount_new("overlay", entry->overlaid->at[i], 0, entry->options->at[i]);
        else
            mount_new(NULL, entry->overlaid->at[i], MS_REMOUNT, NULL);
    }
    return 0;
}

/* A socket stays with the network that it was made in, whoever holds it later. */
static int open_taps(struct entry *entry)
{
    entry->taps[0] = socket(AF_INET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_TCP);
    entry->taps[1] = socket(AF_INET6, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_TCP);
    return 0;
}

/* The file stands for the namespace of whoever writes to it, and the usher is not in there. */
static int set_last_pid(void *ctx)
{
    const struct entry *entry = ctx;

    return syscall(SYS_write, entry->last_pid, entry->number, strlen(entry->number)) < 0;
}

static int move_pids(struct entry *entry)
{
    int child = plain_clone(set_last_pid, entry->stacks + 2 * STACK_BYTES,
                            CLONE_VM | CLONE_VFORK | SIGCHLD, entry);
    return child < 0 ? -1 : (int)syscall(SYS_wait4, child, NULL, 0, NULL);
}

static int run_usher(void *ctx)
{
    struct entry *entry = ctx;
    const struct namespaces *namespaces = entry->namespaces;
    int kinds =
        CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | (namespaces->network ? 0 : CLONE_NEWNET);

    step(entry, "join", "the namespaces");
    if (setns(namespaces->owner, CLONE_NEWUSER) < 0 || setns(namespaces->pidfd, kinds) < 0 ||
        entry->task(entry) < 0)
        entry->error = errno;
    return 0;
}

static int enter(struct entry *entry, struct err *err)
{
    AUTO_FREE char *stacks = entry->stacks = xmalloc(2 * STACK_BYTES);
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    int usher = plain_clone(run_usher, stacks + STACK_BYTES,
                            CLONE_VM | CLONE_VFORK | SIGCHLD | entry->clone_flags, entry);
    int error = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    if (usher < 0)
        return err_sys(err, "cannot enter the sandbox");
    RETRY_ON_EINTR(waitpid(usher, NULL, 0));
    if (!entry->error)
        return 0;
    if (entry->pid > 0)
        RETRY_ON_EINTR(waitpid(entry->pid, NULL, 0));
    errno = entry->error;
    return err_sys(err, "cannot %s %s in the sandbox", entry->action, entry->object);
}

int view_share_overlays(const struct namespaces *namespaces, const struct strlist *folders,
                        const struct strlist *options, struct err *err)
{
    return enter(
        &(struct entry){namespaces, mount_overlays, .overlaid = folders, .options = options}, err);
}

void view_open_taps(const struct namespaces *namespaces, int taps[2])
{
    taps[0] = taps[1] = -1;
    enter(&(struct entry){namespaces, open_taps, CLONE_FILES, .taps = taps}, NULL);
}

void view_move_pids(const struct namespaces *namespaces)
{
    AUTO_FREE char *number = xasprintf("%d", ATTEMPT_OWN_PIDS);
    int file = open("/proc/sys/kernel/ns_last_pid", O_WRONLY | O_CLOEXEC);

    if (file < 0)
        return;
    enter(&(struct entry){namespaces, move_pids, .last_pid = file, .number = number}, NULL);
    close(file);
}

/* Of two mounts at one path, the later one stays on top. */
static int compare_depth(const void *left, const void *right)
{
    const struct view_folder *a = *(void *const *)left, *b = *(void *const *)right;
    int order = strcmp(a->path, b->path);

    return order ? order : (a > b) - (a < b);
}

int view_spawn(const struct proc_spec *spec, int *inner_pid, struct err *err)
{
    const struct view *view = spec->view;
    const struct view_folder *folders[VIEW_MAX_FOLDERS];
    struct entry entry = {view->namespaces, start_command, .spec = spec, .folders = folders};

    if (view->folders.len > VIEW_MAX_FOLDERS)
        return err_set(err, "the sandbox takes at most %d folders", VIEW_MAX_FOLDERS);
    for (size_t i = 0; i < view->folders.len; i++)
        folders[i] = &view->folders.at[i];
    qsort(folders, view->folders.len, sizeof(void *), compare_depth);
    if (enter(&entry, err) < 0)
        return -1;
    *inner_pid = entry.inner_pid;
    return entry.pid;
}
