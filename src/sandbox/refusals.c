#include "sandbox/refusals.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/path.h"
#include "os/fs.h"
#include "os/process/loopback.h"
#include "sandbox/hindrance.h"

#define MAX_SCRIPT_BYTES (256 * KIB)

/* Programs try these in passing, and do the same work without them. */
static const char *const habits[] = {
    "/__pycache__",     "/go/telemetry",     "/nscd/socket", "/sss/pipes/",
    "/systemd/userdb/", "/systemd/journal/", "/dev/log",
};

/* What a command finds at a path. */
struct sight {
    mode_t mode; /* 0 if nothing */
    bool read_only;
};

static struct sight look_at(const struct attempt *attempt, const char *path, bool follow)
{
    int fd = attempt_open(attempt, path, follow);
    struct statvfs mount;
    struct stat st;

    if (fd < 0)
        return (struct sight){0};

    bool known = fstat(fd, &st) == 0 && fstatvfs(fd, &mount) == 0;
    close(fd);
    return known ? (struct sight){st.st_mode, mount.f_flag & ST_RDONLY} : (struct sight){0};
}

/* These commands of git save what they have learnt about the files, if they can. */
static bool only_refreshes_index(int pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/cmdline", pid);
    AUTO(buf) line = BUF_INIT;

    fs_read_kernel(path, &line);

    struct str rest = buf_str(&line), word;
    for (str_split(&rest, '\0', &word); str_split(&rest, '\0', &word);) {
        if (str_among(word, "-C -c"))
            str_split(&rest, '\0', &word);
        else if (!str_starts(word, "-"))
            return str_among(word, "status diff describe");
    }
    return false;
}

/* Go and Cargo make a home for their records, if they can. */
static bool only_makes_home(const struct attempt *attempt)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/comm", attempt->pid);
    AUTO(buf) program = BUF_INIT;

    fs_read_kernel(path, &program);
    return str_among(str_of(path_name(attempt->path)), ".config go .cargo") &&
           str_among(str_trim(buf_str(&program)), "go gofmt compile link asm cgo cover vet cargo");
}

static bool is_habit(const struct attempt *attempt)
{
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (strstr(attempt->path, habits[i]))
            return true;
    return streq(path_name(attempt->path), "index.lock") ? only_refreshes_index(attempt->pid)
                                                         : only_makes_home(attempt);
}

static bool user_may_change(const char *path, bool follow)
{
    struct stat st;

    return (follow ? stat : lstat)(path, &st) == 0 &&
           (st.st_uid == geteuid() || access(path, W_OK) == 0);
}

static bool refuses_new_name(const struct attempt *attempt, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);

    return look_at(attempt, folder, true).read_only && access(folder, W_OK) == 0;
}

static bool refuses_write(const struct attempt *attempt)
{
    enum attempt_kind kind = attempt->kind;
    bool follow = kind == ATTEMPT_WRITE || kind == ATTEMPT_CHANGE;
    struct sight there = look_at(attempt, attempt->path, follow);

    /* A read-only mount lets a device or a pipe be written to. */
    if (there.mode)
        return there.read_only && kind != ATTEMPT_MAKE && kind != ATTEMPT_BIND &&
               (!follow || S_ISREG(there.mode) || S_ISDIR(there.mode)) &&
               user_may_change(attempt->path, follow);
    if (fs_varies_by_process(attempt->path))
        return false;
    /* The sandbox has a /dev of its own, with only the harmless devices. */
    if (kind != ATTEMPT_MAKE && path_below("/dev", attempt->path))
        return fs_exists(attempt->path) && access(attempt->path, W_OK) == 0;
    if (kind == ATTEMPT_CHANGE || kind == ATTEMPT_ALTER)
        return false;

    /* A file is made where a dangling link leads. */
    AUTO_FREE char *target =
        follow && look_at(attempt, attempt->path, false).mode ? fs_resolve(attempt->path) : NULL;
    return refuses_new_name(attempt, target ? target : attempt->path);
}

/* 0 if it is not known. The descriptor is closed. */
static uint64_t mount_of(int fd)
{
    struct statx st = {0};

    if (fd >= 0) {
        statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &st);
        close(fd);
    }
    return st.stx_mnt_id;
}

static uint64_t inner_mount(const struct attempt *attempt, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);

    return mount_of(attempt_open(attempt, folder, true));
}

/* What a command has made in its own /tmp would lie in the user's. */
static uint64_t outer_mount(const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    uint64_t mount = mount_of(open(folder, O_PATH | O_CLOEXEC));

    return mount || streq(folder, path) ? mount : outer_mount(folder);
}

bool refusals_cross_mounts(const struct attempt *attempt)
{
    uint64_t from = attempt->source ? inner_mount(attempt, attempt->source) : 0;
    uint64_t to = from ? inner_mount(attempt, attempt->path) : 0;

    /* `mv` first tries the name of the folder that it is to move into. */
    return to && to != from && !S_ISDIR(look_at(attempt, attempt->path, true).mode) &&
           look_at(attempt, attempt->source, false).mode &&
           outer_mount(attempt->source) == outer_mount(attempt->path);
}

/* The sandbox's own sockets lie where it can write. */
static bool refuses_connection(const struct attempt *attempt)
{
    AUTO(strlist) outer = {0};
    struct stat st;

    if (*attempt->path == '@') {
        loopback_list_outer_sockets(&outer);
        return strlist_has(&outer, attempt->path);
    }

    struct sight there = look_at(attempt, attempt->path, true);
    return (!S_ISSOCK(there.mode) || there.read_only) && stat(attempt->path, &st) == 0 &&
           S_ISSOCK(st.st_mode);
}

static bool refuses_socket(const struct attempt *attempt)
{
    if (attempt->is_refused)
        return true;
    return attempt->kind == ATTEMPT_CONNECT ? refuses_connection(attempt)
                                            : *attempt->path == '/' && refuses_write(attempt);
}

/* The kernel's threads, which have many of the low ids, run no program. */
static bool refuses_signal(const struct attempt *attempt)
{
    AUTO_FREE char *process = xasprintf("/proc/%lld", llabs(attempt->target));
    AUTO_FREE char *program = path_join(process, "exe");

    return attempt->target == -1 || (fs_exists(program) && !look_at(attempt, process, false).mode);
}

/* Scripts of the system or of an installed tool name many variables that they seldom use. */
static void read_script(const struct attempt *attempt, const char *path, struct buf *text)
{
    struct sight there = look_at(attempt, path, true);
    int fd = S_ISREG(there.mode) && !there.read_only ? attempt_open(attempt, path, true) : -1;

    if (fd < 0)
        return;

    AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
    fs_read(link, MAX_SCRIPT_BYTES, text, NULL);
    close(fd);
}

static bool is_interpreter(const char *program)
{
    struct str name = {program, strcspn(program, "0123456789")};

    return str_among(name, "sh bash dash zsh python pypy node deno bun ruby perl php lua");
}

static void search_scripts(const struct attempt *attempt, const struct strlist *withheld,
                           struct strlist *reasons)
{
    AUTO(buf) text = BUF_INIT;

    read_script(attempt, attempt->path, &text);
    if (!str_starts(buf_str(&text), "#!"))
        buf_truncate(&text, 0);
    for (size_t i = 0; is_interpreter(path_name(attempt->path)) && i < attempt->argv.len; i++) {
        const char *argument = attempt->argv.at[i];
        AUTO_FREE char *path = attempt_locate(attempt, argument);

        buf_addf(&text, "\n%s\n", argument);
        if (path && !strstr(path, "/node_modules/"))
            read_script(attempt, path, &text);
    }
    hindrance_from_variables(withheld, buf_str(&text), reasons);
}

void refusals_foresee(const struct attempt *attempt, const char *workspace,
                      const struct strlist *withheld, struct strlist *reasons)
{
    switch (attempt->kind) {
    case ATTEMPT_SOCKET:
        hindrance_add(reasons, "it tried to make a kind of socket that is forbidden");
        break;
    case ATTEMPT_SIGNAL:
        if (refuses_signal(attempt))
            hindrance_add(reasons, "it tried to signal a process outside");
        break;
    case ATTEMPT_RUN:
        if (!look_at(attempt, attempt->path, true).mode)
            break; /* a search of PATH goes on */
        hindrance_from_program(path_name(attempt->path), reasons);
        if (withheld->len)
            search_scripts(attempt, withheld, reasons);
        break;
    case ATTEMPT_BIND:
    case ATTEMPT_CONNECT:
        if (refuses_socket(attempt) && !is_habit(attempt))
            hindrance_add(reasons, "it tried to use the socket `%s`",
                          path_shown(workspace, attempt->path));
        break;
    default:
        if (refuses_write(attempt) && !is_habit(attempt))
            hindrance_add(reasons, "it was not allowed to write to `%s`",
                          path_shown(workspace, attempt->path));
    }
}
