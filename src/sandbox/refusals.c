#include "sandbox/refusals.h"

#include <unistd.h>

#include "base/path.h"
#include "os/fs.h"
#include "os/process/loopback.h"
#include "os/process/sight.h"
#include "sandbox/hindrance.h"

#define MAX_SCRIPT_BYTES (256 * KIB)

/* Programs try these in passing, and do the same work without them. */
static const char *const habits[] = {
    "/__pycache__", "/go/telemetry",    "/nscd/socket",
    "/sss/pipes/",  "/systemd/userdb/", "/systemd/journal/",
};

/* These commands of git save what they have learnt about the files, if they can. */
static bool only_refreshes_index(struct str arguments)
{
    for (struct str word; str_split(&arguments, '\0', &word);) {
        if (str_among(word, "-C -c"))
            str_split(&arguments, '\0', &word);
        else if (!str_starts(word, "-"))
            return str_among(word, "status diff describe");
    }
    return false;
}

static bool is_habit(const struct attempt *attempt)
{
    struct str name = str_of(path_name(attempt->path));
    AUTO(buf) line = BUF_INIT;

    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (strstr(attempt->path, habits[i]))
            return true;
    sight_read_arguments(attempt->pid, &line);

    const char *program = buf_cstr(&line);
    if (str_is(name, "index.lock"))
        return only_refreshes_index(str_from(buf_str(&line), strlen(program) + 1));
    /* Go and Cargo make a home for their records, if they can. */
    if (str_among(name, ".config go .cargo"))
        return str_among(str_of(path_name(program)),
                         "go gofmt compile link asm cgo cover vet cargo");
    return streq(attempt->path, "/dev/log");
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

    return sight_of(attempt->pid, folder, true).read_only && access(folder, W_OK) == 0;
}

static bool refuses_write(const struct attempt *attempt)
{
    enum attempt_kind kind = attempt->kind;
    bool follow = kind == ATTEMPT_WRITE || kind == ATTEMPT_CHANGE;
    struct sight there = sight_of(attempt->pid, attempt->path, follow);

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
    AUTO_FREE char *target = follow && sight_of(attempt->pid, attempt->path, false).mode
                                 ? fs_resolve(attempt->path)
                                 : NULL;
    return refuses_new_name(attempt, target ? target : attempt->path);
}

/* Where the folder is missing, that is the mount on which it would be made. */
static uint64_t mount_around(int pid, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    uint64_t mount = sight_of(pid, folder, true).mount;

    return mount || streq(folder, path) ? mount : mount_around(pid, folder);
}

/* `mv` first tries the name of the folder that it is to move into. */
bool refusals_cross_mounts(const struct attempt *attempt)
{
    const char *from = attempt->source, *to = attempt->path;
    int pid = attempt->pid;

    return from && mount_around(pid, from) != mount_around(pid, to) &&
           mount_around(0, from) == mount_around(0, to) && sight_of(pid, from, false).mode &&
           !S_ISDIR(sight_of(pid, to, true).mode);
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

    struct sight there = sight_of(attempt->pid, attempt->path, true);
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

/* The id -1 stands for every process. */
static bool refuses_signal(const struct attempt *attempt)
{
    return attempt->target == -1 || sight_lacks_process(attempt->pid, (int)llabs(attempt->target));
}

/* Scripts of the system or of an installed tool name many variables that they seldom use. */
static void read_script(const struct attempt *attempt, const char *path, struct buf *text)
{
    struct sight there = sight_of(attempt->pid, path, true);

    if (S_ISREG(there.mode) && !there.read_only && !strstr(path, "/node_modules/"))
        sight_read(attempt->pid, path, MAX_SCRIPT_BYTES, text);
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
        if (path)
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
        if (!sight_of(attempt->pid, attempt->path, true).mode)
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
