#include <inttypes.h>
#include <unistd.h>

#include "os/fs.h"
#include "os/process/landlock.h"
#include "os/process/pty.h"
#include "tools/core/capture.h"
#include "tools/core/child.h"
#include "tools/shell/classify/plan.h"
#include "tools/shell/env.h"
#include "tools/shell/job_control.h"
#include "tools/shell/outcome.h"
#include "tools/shell/run_shell_command.h"
#include "tools/shell/sandboxed.h"
#include "tools/shell/watch.h"

#define SETTLE_MS 250                  /* a background job that fails sooner fails its call */
#define MAX_ARGUMENT_BYTES (128 * KIB) /* the kernel's limit for one, with its NUL */

/* These run a command from the environment, and one that is too long for that. */
#define COMMAND_VARIABLE "BRISK_COMMAND"
#define EVAL_VARIABLE "export -n " COMMAND_VARIABLE "; eval -- \"$" COMMAND_VARIABLE "\""
#define EVAL_STDIN "eval \"$(</dev/stdin)\" </dev/null"

/* This runs its arguments as the foreground job of the terminal. When a session's leader ends, that
 * job is hung up on, and without a leader of its own the command would so lose its `server &`. */
#define LEAD_TERMINAL "exec 3>&2 2>/dev/tty; set -m; \"$@\" 2>&3 3>&-; exit"

struct state {
    const char *folder;
    bool background;
    int64_t timeout_ms;       /* none unless positive */
    struct shell_needs needs; /* if the command is confined */
    char *failures_path;      /* see watch.h; NULL unless the command is watched */
    struct strlist env;
    struct sandboxed *sandboxed; /* NULL if the sandbox has no part in it */
    struct child *child;
    struct job *job; /* NULL in the foreground */
    struct timer *timer;
    struct capture capture;
    enum {
        RUNNING,
        TIMED_OUT,
        CANCELLED,
    } phase;
};

static int plan(struct call *call, struct err *err)
{
    struct state *state = call->state;
    const struct config *config = call->workspace->config;
    const char *command = json_cstr(call->args, "command");
    const char *directory = json_cstr(call->args, "directory");

    if (!str_trim(str_of(command)).len)
        return err_set(err, "`command` is empty");
    state->folder = config->cwd;
    if (directory && *directory) {
        state->folder = call_access_path(call, ACCESS_READ, NULL, directory)->subject;
        if (!fs_is_folder(state->folder))
            return err_set(err, "`directory` is not a folder: %s", directory);
    }
    state->background = json_flag(call->args, "is_background", false);
    state->timeout_ms = json_int(call->args, "timeout", 0);
    if (state->timeout_ms <= 0)
        state->timeout_ms = config_int(config, "tools.shell.defaultTimeoutMs");

    call->subject = xstrdup(command);
    call->wants_out = json_flag(call->args, "outside_sandbox", false);
    return 0;
}

static void examine(struct call *call)
{
    struct state *state = call->state;
    const struct workspace *workspace = call->workspace;
    struct shell_place place = {state->folder};

    /* Where nothing asks and nothing is confined, probes would only cost time. */
    if (call->policy.mode != MODE_YOLO || policy_restricts(&call->policy, ACCESS_READ))
        shell_env_prepare_probes(&place, workspace);
    call->concurrent = shell_plan(call, call->subject, &place, &state->needs) && !state->background;
    strlist_release(&place.env);
    free(place.bash);
    free(place.git);
    free(place.tmp);
}

static void finish(struct call *call)
{
    struct state *state = call->state;

    call->result.unproven =
        state->background ||
        (state->failures_path ? watch_saw_failure(state->failures_path, call->concurrent)
                              : watch_is_needed(call->subject) || watch_is_blind(call->subject));
    timer_stop(state->timer);
    child_leave(state->child);
    state->child = NULL;
    call->pty = NULL;
    if (state->sandboxed) {
        sandboxed_finish(state->sandboxed);
        return;
    }
    sandboxed_explain_tmp(call);
    call_finish(call);
}

static void finish_stopped(struct call *call)
{
    struct state *state = call->state;

    capture_finish(&state->capture);
    if (state->phase == CANCELLED) {
        buf_adds(&call->result.summary, "cancelled");
        call_fail(call, "[cancelled]");
    } else {
        call->result.timed_out = true;
        buf_adds(&call->result.summary, "timed out");
        call_fail(call, "[timed out after %" PRId64 " ms; raise `timeout` or set `is_background`]",
                  state->timeout_ms);
    }
    finish(call);
}

static void finish_started(struct call *call)
{
    struct state *state = call->state;

    job_control_introduce(call, state->job);
    call_advise(call, "[pid %d; log: %s]", child_id(state->child), state->job->log_path);
    finish(call);
}

static void on_exited(void *ctx, int code, int signal)
{
    struct call *call = ctx;
    struct state *state = call->state;
    struct result *result = &call->result;

    if (state->phase != RUNNING) {
        finish_stopped(call);
        return;
    }
    capture_finish(&state->capture);
    if (state->job && !state->job->outcome) {
        finish_started(call);
        return;
    }
    proc_describe_end(&result->summary, code, signal);
    if (code || signal) {
        call_fail(call, "[%s]", result->summary.ptr);
    } else if (!str_trim(buf_str(&result->text)).len) {
        call_say(call, "[exit 0, no output]");
        result->blank = true;
    }
    shell_outcome(call, state->folder);
    finish(call);
}

static void on_output(void *ctx, struct str bytes)
{
    struct call *call = ctx;
    struct state *state = call->state;

    capture_add(&state->capture, bytes);
    if (state->sandboxed)
        sandboxed_note_output(state->sandboxed, bytes);
    if (call->handler->output)
        call->handler->output(call->ctx, bytes);
}

/* The timer ends the call even if the process cannot be killed, as under sudo. */
static void stop(struct state *state)
{
    child_stop(state->child);
    timer_start(state->timer, 2 * PROC_GRACE_MS);
}

static void on_timer(void *ctx)
{
    struct call *call = ctx;
    struct state *state = call->state;

    if (state->phase != RUNNING) {
        finish_stopped(call);
    } else if (state->background) {
        capture_finish(&state->capture);
        finish_started(call);
    } else {
        state->phase = TIMED_OUT;
        stop(state);
    }
}

static void cancel(struct call *call)
{
    struct state *state = call->state;

    if (state->phase == RUNNING && state->child)
        stop(state);
    state->phase = CANCELLED;
}

static void make_job(struct call *call)
{
    struct state *state = call->state;

    state->job = child_make_job(state->child);
    state->job->may_hide_failure = watch_is_blind(call->subject) || watch_is_needed(call->subject);
}

static bool detach(struct call *call)
{
    struct state *state = call->state;

    if (!state->child || state->background || state->phase != RUNNING)
        return false;
    make_job(call);
    state->background = call->result.detached = true;
    capture_finish(&state->capture);
    job_write(state->job, buf_str(&call->result.text));
    call_advise(call, "[The user has sent this command to the background.]");
    finish_started(call);
    return true;
}

/* What a command writes to its terminal is shown, and is no part of the result. */
static void on_terminal_output(void *ctx, struct str bytes)
{
    struct call *call = ctx;

    call->handler->output(call->ctx, bytes);
}

/* Returns the descriptor of a nameless file that holds the command. */
static int save_command(struct workspace *workspace, const char *command, struct err *err)
{
    AUTO_FREE char *path = workspace_save(workspace, "command", str_of(command), err);
    uint64_t size;

    if (!path)
        return -1;

    int fd = fs_open(path, &size, err);
    unlink(path);
    return fd;
}

/* Bash replaces itself with a lone program. Otherwise it stays, and `pgrep -f` and `pkill -f` would
 * find the command's words among its arguments. */
static bool shell_stays(const char *command)
{
    return strpbrk(command, ";&|\n()<>`!") || str_starts(str_trim(str_of(command)), "time ");
}

static struct child *run_bash(struct call *call, char *bash, struct proc_spec spec,
                              struct strlist *env, struct err *err)
{
    static const struct child_watcher watcher = {on_output, on_exited};
    const struct state *state = call->state;
    AUTO_FREE char *command =
        state->failures_path ? watch_wrap(call->subject) : xstrdup(call->subject);
    bool too_long = strlen(command) + sizeof COMMAND_VARIABLE >= MAX_ARGUMENT_BYTES;
    char *script = too_long ? EVAL_STDIN : command;

    if (too_long && (spec.in = save_command(call->workspace, command, err)) < 0)
        return NULL;
    if (!too_long && (shell_stays(command) || call->attended)) {
        shell_env_set(env, COMMAND_VARIABLE, command);
        script = EVAL_VARIABLE;
    }
    /* Without --norc, bash reads ~/.bashrc when it believes that sshd started it. */
    char *argv[] = {bash,     "--norc", "-c", LEAD_TERMINAL, "bash", bash,
                    "--norc", "-c",     "--", script,        "bash", NULL};
    if (call->attended && !spec.view && !spec.read_only)
        spec.pty = pty_new(call->workspace->loop);
    spec.argv = spec.pty ? argv : argv + 5;
    if (spec.pty) {
        pty_listen(spec.pty, on_terminal_output, call);
        shell_env_set(env, "GIT_TERMINAL_PROMPT", NULL);
    }
    spec.env = strlist_argv(env);

    struct child *child = child_start(call->workspace, spec, call->subject, &watcher, call, err);
    call->pty = child ? spec.pty : NULL;
    if (too_long)
        close(spec.in);
    return child;
}

/* A sandbox lets the command write only below `tmp`, so that is where failures are noted. If that
 * file cannot be made, the command runs unwatched, and its success stays unproven. */
static void watch(struct call *call, struct strlist *env)
{
    struct state *state = call->state;

    if (!call->watched || state->background || !watch_is_needed(call->subject) ||
        watch_is_blind(call->subject))
        return;

    AUTO_FREE char *tmp = workspace_make_tmp(call->workspace, NULL);
    if (tmp)
        state->failures_path =
            workspace_save(call->workspace, SANDBOX_TMP "/failures", STR(""), &(struct err){0});
    if (state->failures_path)
        watch_set_env(env, state->failures_path);
}

/* Outside the sandbox, Landlock holds a command that only reads to that. */
static struct child *launch(struct call *call, const struct view *view, struct err *err)
{
    struct state *state = call->state;
    struct workspace *workspace = call->workspace;
    bool held = !view && (call->confined || call->early);
    AUTO_FREE char *tmp = held ? workspace_make_tmp(workspace, err) : NULL;

    if (held && !tmp)
        return NULL;
    if (held)
        shell_env_set(&state->env, "TMPDIR", tmp);
    else if (!view && workspace->sandbox)
        sandbox_note_outsider(workspace->sandbox);

    AUTO_FREE char *real_tmp = held ? fs_resolve(tmp) : NULL;
    AUTO_FREE char *bash = call->confined
                               ? shell_env_confine(&state->env, workspace->config, state->needs)
                               : xstrdup("bash");
    struct landlock limits = {real_tmp};
    struct proc_spec spec = {
        .cwd = state->folder,
        .read_only = held ? &limits : NULL,
        .view = view,
    };
    return run_bash(call, bash, spec, &state->env, err);
}

static int begin(struct call *call, const struct view *view, struct err *err)
{
    struct state *state = call->state;

    if (state->phase == CANCELLED)
        return err_set(err, "[cancelled]");
    if (!(state->child = launch(call, view, err)))
        return -1;
    if (state->background)
        make_job(call);
    state->timer = timer_new(call->workspace->loop, on_timer, call);
    if (state->background || state->timeout_ms > 0)
        timer_start(state->timer, state->background ? SETTLE_MS : state->timeout_ms);
    return 0;
}

static void start(struct call *call)
{
    struct state *state = call->state;
    const struct sandbox *sandbox = call->workspace->sandbox;
    struct err err;

    state->capture.call = call;
    shell_env_build(&state->env, call->workspace, state->folder);
    watch(call, &state->env);
    if (call->place != PLACE_OUTSIDE || (!call->confined && sandbox && sandbox_has_jobs(sandbox))) {
        state->sandboxed = sandboxed_start(call, state->folder, &state->env, begin);
    } else if (begin(call, NULL, &err) < 0) {
        call_fail(call, "%s", err.text);
        call_finish(call);
    }
}

static void release(struct call *call)
{
    struct state *state = call->state;

    timer_free(state->timer);
    sandboxed_free(state->sandboxed);
    strlist_release(&state->env);
    capture_release(&state->capture);
    if (state->failures_path)
        unlink(state->failures_path);
    free(state->failures_path);
}

const struct tool tool_run_shell_command = {
    .schema.name = "run_shell_command",
    .schema.description = "Run a command in a fresh bash, with no stdin or terminal.",
    .schema.parameters = RUN_SHELL_COMMAND_PARAMETERS,
    .kind = TOOL_EXECUTE,
    .state_size = sizeof(struct state),
    .plan = plan,
    .examine = examine,
    .start = start,
    .cancel = cancel,
    .detach = detach,
    .release = release,
};
