#include "tools/shell/job_control.h"

#include <ctype.h>

#include "tools/core/capture.h"
#include "tools/core/child.h"
#include "tools/shell/run_shell_command.h"

#define MAX_READ_BYTES (256 * KIB)
#define STOP_MS 3000 /* for a job that cannot be killed, as under sudo */

enum verb {
    VERB_JOBS,
    VERB_WAIT,
    VERB_KILL,
};

/* A command line such as `wait %2 'Listening on'`. */
struct order {
    enum verb verb;
    struct str job;   /* empty for a bare `jobs` */
    struct str until; /* text that ends a wait; may be empty */
    struct str rest;  /* what was not understood */
};

struct state {
    struct order order;
    struct job *job;
    struct timer *news, *deadline;
    uint64_t searched; /* how much of the output does not hold `until` */
};

static struct str take_word(struct str *rest)
{
    size_t len = 0;

    while (len < rest->len && !strchr(" \t\n;&|", rest->ptr[len]))
        len++;

    struct str word = str_slice(*rest, 0, len);
    *rest = str_trim(str_from(*rest, len));
    return word;
}

static struct str take_text(struct str *rest)
{
    if (!str_starts(*rest, "'") && !str_starts(*rest, "\""))
        return take_word(rest);

    struct str inside = str_from(*rest, 1);
    size_t end = str_find_byte(inside, *rest->ptr);
    if (end == STR_NONE)
        return STR("");
    *rest = str_trim(str_from(inside, end + 1));
    return str_slice(inside, 0, end);
}

static bool parse(struct str line, struct order *order)
{
    struct str rest = str_trim(line), verb = take_word(&rest);

    if (!str_among(verb, "jobs wait kill"))
        return false;
    *order = (struct order){str_is(verb, "jobs")   ? VERB_JOBS
                            : str_is(verb, "wait") ? VERB_WAIT
                                                   : VERB_KILL};
    while (str_starts(rest, "-"))
        take_word(&rest);
    if (order->verb == VERB_JOBS && !rest.len)
        return true;
    order->job = take_word(&rest);
    if (order->verb == VERB_WAIT)
        order->until = take_text(&rest);
    order->rest = rest;
    return order->job.len > 1 && *order->job.ptr == '%' &&
           isdigit((unsigned char)order->job.ptr[1]);
}

bool job_control_claims(const char *arguments)
{
    if (!strchr(arguments, '%') && !strstr(arguments, "jobs"))
        return false;

    AUTO_PUT struct json_object *args = json_parse(str_of(arguments), NULL);
    return parse(json_str(args, "command"), &(struct order){0});
}

void job_control_introduce(struct call *call, struct job *job)
{
    size_t n = job->number;

    job->in_background = true;
    job->seen = job->written;
    call->result.unproven = true;
    buf_addf(&call->result.summary, "job %zu", n);
    if (job->is_subagent)
        call_advise(call,
                    JOB_MARK "%zu. Go on with other work, or end your reply: you will be "
                             "given its report. The command `kill %%%zu` stops it]",
                    n, n);
    else
        call_advise(
            call,
            JOB_MARK
            "%zu; you will be told when it ends. Do not poll. As whole "
            "commands, `wait %%%zu` waits for its end, `wait %%%zu 'TEXT'` for that output, "
            "`jobs %%%zu` gives its new output now, and `kill %%%zu` stops it]",
            n, n, n, n, n);
}

static int plan(struct call *call, struct err *err)
{
    struct state *state = call->state;
    struct order *order = &state->order;

    call->subject = xstrdup(json_cstr(call->args, "command"));
    if (!parse(str_of(call->subject), order) || order->rest.len)
        return err_set(err, "Not run: `wait %%N`, `jobs %%N` and `kill %%N` must each be a whole "
                            "command, for one job. Calls in one reply run in order.");
    if (order->job.len && !(state->job = jobs_find(&call->workspace->jobs, order->job)))
        return err_set(err, "There is no job %.*s. Jobs end with their session; `jobs` lists them.",
                       STR_ARG(order->job));
    call->awaits_changes = order->verb == VERB_WAIT && !state->job->outcome;
    return 0;
}

static void list(struct call *call)
{
    children_review(call->workspace->children);
    vec_each (job, &call->workspace->jobs)
        if ((*job)->in_background)
            call_say(call, "%%%zu %s: %s", (*job)->number,
                     (*job)->outcome ? (*job)->outcome : "running", (*job)->title);
    if (!call->result.text.len)
        call_say(call, "[no jobs]");
    call_finish(call);
}

static void add_new_output(struct call *call, struct job *job)
{
    struct capture capture = {call};
    AUTO(buf) bytes = BUF_INIT;

    if (!job_read(job, job->seen, MAX_READ_BYTES, &bytes))
        call_say(call, "[... earlier output is in %s ...]\n", job->log_path);
    job->seen = job->written;
    capture_add(&capture, buf_str(&bytes));
    capture_finish(&capture);
    capture_release(&capture);
}

static void stop_waiting(struct state *state)
{
    for (size_t at = state->job->waiters.len; at--;)
        if (state->job->waiters.at[at] == state->news)
            vec_remove(&state->job->waiters, at);
    timer_stop(state->news);
    timer_stop(state->deadline);
}

static void conclude(void *ctx)
{
    struct call *call = ctx;
    struct state *state = call->state;
    struct job *job = state->job;
    bool kills = state->order.verb == VERB_KILL;

    stop_waiting(state);
    job_review(job);
    if (!job->is_subagent || state->order.verb == VERB_JOBS)
        add_new_output(call, job);
    buf_adds(&call->result.summary, job->outcome ? job->outcome : "still running");
    call->result.unproven = !kills && (!job->outcome || job->may_hide_failure);
    if (call->cancelled || (kills ? !job->outcome : job->failed))
        call_fail(call, "[job %zu: %s]", job->number, call->result.summary.ptr);
    else
        call_say(call, "[job %zu: %s]", job->number, call->result.summary.ptr);
    call_finish(call);
}

/* The text is looked for in what the model has not seen. Returns whether the wait is over. */
static bool take_news(struct call *call)
{
    struct state *state = call->state;
    const struct job *job = state->job;
    struct str until = state->order.until;
    uint64_t from = state->searched - MIN(until.len, state->searched - job->seen);
    AUTO(buf) bytes = BUF_INIT, text = BUF_INIT;

    job_read(job, from, MAX_READ_BYTES, &bytes);
    if (call->handler->output)
        call->handler->output(call->ctx, str_from(buf_str(&bytes), state->searched - from));
    state->searched = job->written;
    plain_feed(&(struct plain){0}, buf_str(&bytes), &text);
    return job->outcome || (until.len && str_find(buf_str(&text), until) != STR_NONE);
}

static void on_news(void *call)
{
    if (take_news(call))
        conclude(call);
}

/* The text that is waited for may have come with the call that started the job. */
static bool has_printed(const struct job *job, struct str until)
{
    AUTO(buf) bytes = BUF_INIT, text = BUF_INIT;

    if (!until.len || job->was_read)
        return false;
    job_read(job, 0, MAX_READ_BYTES, &bytes);
    plain_feed(&(struct plain){0}, buf_str(&bytes), &text);
    return str_find(buf_str(&text), until) != STR_NONE;
}

static void start(struct call *call)
{
    struct state *state = call->state;
    struct workspace *workspace = call->workspace;
    struct job *job = state->job;
    int64_t timeout_ms = json_int(call->args, "timeout", 0);

    if (!job) {
        list(call);
        return;
    }
    if (state->order.verb == VERB_KILL)
        timeout_ms = STOP_MS;
    else if (timeout_ms <= 0)
        timeout_ms = config_int(workspace->config, "tools.shell.defaultTimeoutMs");

    state->searched = job->seen;
    state->news = timer_new(workspace->loop, on_news, call);
    state->deadline = timer_new(workspace->loop, conclude, call);
    vec_push(&job->waiters, state->news);
    timer_start(state->news, 0);
    if (state->order.verb == VERB_JOBS || has_printed(job, state->order.until))
        timer_start(state->deadline, 0);
    else if (timeout_ms > 0)
        timer_start(state->deadline, timeout_ms);
    job->was_read = true;
    if (state->order.verb == VERB_KILL)
        job_stop(job);
}

static bool detach(struct call *call)
{
    call->result.detached = true;
    conclude(call);
    return true;
}

static void cancel(struct call *call)
{
    conclude(call);
}

static void release(struct call *call)
{
    struct state *state = call->state;

    timer_free(state->news);
    timer_free(state->deadline);
}

const struct tool tool_job_control = {
    .schema.name = "run_shell_command",
    .schema.parameters = RUN_SHELL_COMMAND_PARAMETERS,
    .kind = TOOL_EXECUTE,
    .state_size = sizeof(struct state),
    .plan = plan,
    .start = start,
    .cancel = cancel,
    .detach = detach,
    .release = release,
};
