#include "tools/first_look/git_state.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "base/utf8.h"
#include "os/fs.h"
#include "os/process/landlock.h"
#include "os/process/proc.h"
#include "tools/core/lookahead_policy.h"
#include "tools/shell/classify/plan.h"
#include "tools/shell/env.h"

#define MAX_OUTPUT_BYTES (64 * KIB)
#define MAX_CHANGES 40
#define MAX_COMMIT_FILES 8
#define POLL_MS 10     /* how soon a cancellation is noticed */
#define NOTES_BYTES 80 /* kept for the tags and the last line around a diff */

#define LAST_COMMITS "log -20 --no-show-signature --format=%h%d%x20%an:%x20%s"
/* No path starts with a slash, so that marks a commit. */
#define LAST_FILES                                                                                 \
    "log -5 --no-show-signature --no-renames --no-relative --name-only -z --format=/%h"
/* What a reset, an amend or a rebase has left behind, and only the reflog still knows. */
#define LOST_COMMITS                                                                               \
    "log -10 --no-show-signature --format=%h%x20(after%x20%p)%x20%s --reflog --not --all"
#define LAST_REFS                                                                                  \
    "for-each-ref --count=8 --sort=-creatordate --format=%(objectname:short)%20%(refname:short) "  \
    "refs/heads refs/tags"

static const char *const kept_variables[] = {"PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL",
                                             "GIT_CONFIG_NOSYSTEM"};

/* Whether the model could run `git COMMAND` with nobody asked and no hook in the way. */
static bool may_run(const struct policy *policy, struct str command)
{
    char *subject = xasprintf("git %.*s", STR_ARG(command));
    struct access access = {.kind = ACCESS_RUN, .subject = subject, .harmless = true};
    bool may = policy_judge(policy, "run_shell_command", &access, NULL) <= VERDICT_CONFINE &&
               !policy_awaits_hooks(policy, HOOK_BEFORE_CALL, "run_shell_command");

    free(subject);
    return may;
}

/* Single spaces separate the words of `command`. `paths` may be NULL. */
static struct git_run start(const struct look *look, const char *command,
                            const struct strlist *paths)
{
    const struct config *config = look->policy->config;
    struct strlist argv = {0}, env = {0};
    struct git_run run = {0};
    struct landlock read_only = {0};
    int ends[2], input;

    if (!may_run(look->policy, str_of(command)) || uv_pipe(ends, 0, 0) < 0)
        return run;
    for (size_t i = 0; i < COUNT_OF(kept_variables); i++)
        shell_env_set(&env, kept_variables[i], getenv(kept_variables[i]));
    free(shell_env_confine(&env, config, (struct shell_needs){.git_guards = true}));
    shell_env_set(&env, "GIT_WORK_TREE", config->root);
    shell_env_set(&env, "GIT_LITERAL_PATHSPECS", "1");

    strlist_take(&argv, shell_env_find(&env, "git", "/usr/bin/git"));
    for (struct str rest = str_of(command), word; str_split(&rest, ' ', &word);)
        strlist_take(&argv, str_dup(word));
    if (paths)
        strlist_extend(&argv, paths);

    struct proc_spec spec = {
        .argv = strlist_argv(&argv),
        .env = strlist_argv(&env),
        .cwd = config->cwd,
        .out = ends[1],
        .read_only = landlock_version() ? &read_only : NULL,
    };
    int pid = proc_start_free(&spec, &input, NULL);
    if (pid > 0)
        run = (struct git_run){pid, ends[0]};
    close(pid > 0 ? input : ends[0]);
    close(ends[1]);
    strlist_release(&argv);
    strlist_release(&env);
    return run;
}

/* Returns whether `out` has all that git had to say, or else as much as is allowed. */
static bool finish(struct git_run run, const struct look *look, struct buf *out)
{
    struct pollfd readable = {run.output, POLLIN};
    ssize_t got = 1;
    int status = -1;

    if (!run.pid)
        return false;
    while (got > 0 && out->len < MAX_OUTPUT_BYTES) {
        int left = (int)look_time_left(look, look->terms.about_git ? LOOK_FOLLOW : LOOK_SCAN);
        if (poll(&readable, 1, MIN(left, POLL_MS)) > 0) {
            got = read(run.output, buf_reserve(out, MAX_OUTPUT_BYTES), MAX_OUTPUT_BYTES);
            buf_commit(out, (size_t)MAX(got, 0));
        } else if (!left) {
            break;
        }
    }
    if (got != 0)
        kill(-run.pid, SIGKILL);
    close(run.output);
    while (waitpid(run.pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return (got == 0 && status == 0) || out->len >= MAX_OUTPUT_BYTES;
}

void git_state_start(struct git_run *status, const struct look *look)
{
    *status = (struct git_run){0};
    if (shell_git_is_inert(look->policy->config->cwd))
        *status = start(
            look, "status --porcelain -z --branch --no-renames --ignore-submodules -- .", NULL);
}

/* Add the whole lines of `text` that keep `out` within `limit`. Returns whether those are all. */
static bool add_lines(struct buf *out, struct str text, size_t limit)
{
    struct buf mended = BUF_INIT;

    utf8_mend(&mended, text);

    struct str fitting = str_slice(buf_str(&mended), 0, limit - MIN(limit, out->len));
    bool all = fitting.len == mended.len;
    buf_add(out, all ? fitting : str_slice(fitting, 0, str_find_last_byte(fitting, '\n') + 1));
    buf_release(&mended);
    return all;
}

/* A path that is or was a folder would bring all files below it into a diff. */
static bool is_folder_in(struct str status, struct str name)
{
    char *below = xasprintf(" %.*s/", STR_ARG(name));
    bool found = str_has(status, below);

    free(below);
    return found;
}

static bool may_name(const struct look *look, const char *path)
{
    return !strchr(path, '\n') && lookahead_may_show(look->policy, path, NULL);
}

/* `tracked` gets the absolute paths of the files that a diff may show. Returns whether the list of
 * changes is complete. */
static bool read_status(const struct look *look, struct str status, struct buf *lines,
                        struct strlist *tracked)
{
    const struct config *config = look->policy->config;
    struct str rest = status, entry;
    size_t count = 0, shown = 0;

    if (str_split(&rest, '\0', &entry))
        buf_addf(lines, "git status: %.*s\n", STR_ARG(entry));
    for (; str_split(&rest, '\0', &entry); count++) {
        if (count >= MAX_CHANGES)
            continue;

        struct str name = str_from(entry, strlen("XY "));
        char *path = xasprintf("%s/%.*s", config->root, STR_ARG(name));
        if (may_name(look, path)) {
            buf_addf(lines, "%.2s %s\n", entry.ptr, path_shown(config->cwd, path));
            shown++;
            if (*entry.ptr != '?' && !fs_is_folder(path) && !is_folder_in(status, name))
                strlist_add(tracked, path);
        }
        free(path);
    }
    if (!count)
        buf_adds(lines, "(no changes)\n");
    return shown == count;
}

/* Turn the output of LAST_FILES into a line for each commit. Dots stand for further files. */
static void read_commit_files(const struct look *look, struct str log, struct buf *lines)
{
    const struct config *config = look->policy->config;
    size_t count = 0;

    for (struct str entry; str_split(&log, '\0', &entry);) {
        if (str_skip(&entry, "/")) {
            buf_addf(lines, "\n%.*s", STR_ARG(entry));
            str_skip(&log, "\n");
            count = 0;
        } else if (entry.len && count++ <= MAX_COMMIT_FILES) {
            AUTO_FREE char *path = xasprintf("%s/%.*s", config->root, STR_ARG(entry));
            bool named = count <= MAX_COMMIT_FILES && may_name(look, path);
            buf_addf(lines, " %s", named ? path_shown(config->cwd, path) : "...");
        }
    }
    buf_addc(lines, '\n');
}

static void add_commit_files(struct git_run run, const struct look *look, size_t limit,
                             struct buf *out)
{
    AUTO(buf) text = BUF_INIT, lines = BUF_INIT;

    if (!finish(run, look, &text) || text.len >= MAX_OUTPUT_BYTES)
        return;
    buf_adds(&lines, "Files of the last five:");
    read_commit_files(look, buf_str(&text), &lines);
    add_lines(out, buf_str(&lines), limit);
}

/* Add git's output below a heading, if it has `least` lines. */
static void add_list(struct git_run run, const struct look *look, const char *heading, size_t least,
                     size_t limit, struct buf *out)
{
    AUTO(buf) text = BUF_INIT;

    buf_addf(&text, "%s\n", heading);
    if (finish(run, look, &text) && str_count_byte(buf_str(&text), '\n') > least)
        add_lines(out, buf_str(&text), limit);
}

static void add_history(const struct look *look, const struct strlist *tracked, bool complete,
                        size_t limit, struct buf *out)
{
    struct git_run log = start(look, LAST_COMMITS, NULL), refs = start(look, LAST_REFS, NULL),
                   files = start(look, LAST_FILES, NULL), lost = {0}, diff = {0};
    struct buf text = BUF_INIT;

    /* With many refs this is slow, and a change of the code needs the time for its search. */
    if (!look->terms.wants_work || look->terms.is_git_chore)
        lost = start(look, LOST_COMMITS, NULL);
    if (tracked->len)
        diff = start(look,
                     "diff HEAD --no-color --no-ext-diff --no-textconv --no-renames --relative "
                     "--ignore-submodules --",
                     tracked);
    add_list(log, look, "Last commits:", 1, limit, out);
    add_commit_files(files, look, limit, out);
    /* If there is only the current branch, the status has named it. */
    add_list(refs, look, "Latest branches and tags:", 2, limit, out);
    add_list(lost, look, "Latest commits that only the reflog has:", 1, limit, out);
    if (finish(diff, look, &text) && out->len < limit) {
        buf_adds(out, "git diff HEAD:\n");
        if (!add_lines(out, buf_str(&text), limit) || !complete)
            buf_adds(out, "(part of the diff is left out)\n");
    }
    buf_release(&text);
}

void git_state_finish(struct git_run *status, struct look *look, size_t room, struct buf *out)
{
    struct buf text = BUF_INIT, lines = BUF_INIT;
    struct strlist tracked = {0};
    size_t limit = out->len + room - MIN(room, NOTES_BYTES);

    /* Output that was cut off could hide that a path is a folder. */
    if (finish(*status, look, &text) && text.len < MAX_OUTPUT_BYTES && room > 2 * NOTES_BYTES) {
        bool complete = read_status(look, buf_str(&text), &lines, &tracked);
        if (!add_lines(out, buf_str(&lines), limit) || !complete)
            buf_adds(out, "(and more)\n");
        if (look->terms.about_git)
            add_history(look, &tracked, complete, limit, out);
    }
    *status = (struct git_run){0};
    buf_release(&text);
    buf_release(&lines);
    strlist_release(&tracked);
}
