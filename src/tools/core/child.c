#include "tools/core/child.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/fs.h"
#include "os/process/pty.h"

#define READ_BYTES (64 * KIB) /* what a pipe holds */

/* Learning whether a command left something running takes a look at every process, so it waits
 * until the next request has gone out. */
#define SWEEP_DELAY_MS 20

/* What outlives its command by this long becomes a job. No signal tells of its end, so it is then
 * looked for at this interval. */
#define LINGER_MS 1000

struct child {
    uv_poll_t poll; /* first, so that the handle is the child */
    struct workspace *workspace;
    struct proc *proc;
    struct pty *pty; /* may be NULL */
    int pipe;
    char *title;
    bool sandboxed;
    uint64_t mark;                       /* see sandbox_mark() */
    const struct child_watcher *watcher; /* NULL after child_leave() */
    void *ctx;
    struct job *job; /* NULL unless it is a job that has not ended */

    /* A stopped child's end is reported once all its processes have had their last words. */
    bool stopped, end_due;
    int code, signal;
    bool outlived;    /* a job that ends from now on is what the process left running */
    double exited_at; /* by clock_ms(); 0 before */
};

struct children {
    VEC(struct child *) all;
    struct timer *sweep;
    bool sweep_due;
};

static void sweep_soon(struct children *children)
{
    if (!children->sweep_due)
        timer_start(children->sweep, SWEEP_DELAY_MS);
    children->sweep_due = true;
}

static ssize_t read_output(struct child *child)
{
    char chunk[READ_BYTES];
    ssize_t got = read(child->pipe, chunk, sizeof chunk);

    if (got <= 0)
        return got;
    if (child->job)
        job_write(child->job, (struct str){chunk, (size_t)got});
    if (child->watcher)
        child->watcher->output(child->ctx, (struct str){chunk, (size_t)got});
    return got;
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    struct child *child = (struct child *)poll;

    if (read_output(child) != 0)
        return;
    uv_poll_stop(poll);
    if (child->watcher && child->end_due)
        child->watcher->exited(child->ctx, child->code, child->signal);
    if (!child->watcher)
        sweep_soon(child->workspace->children);
}

/* Read only what the pipe holds now: some process may keep it full for ever. */
static void read_pending(struct child *child)
{
    int pending = 0;

    ioctl(child->pipe, FIONREAD, &pending);
    for (ssize_t got; pending > 0 && (got = read_output(child)) > 0;)
        pending -= (int)got;
}

static void end_job(struct child *child)
{
    struct job *job = child->job;
    bool failed = !child->outlived && (child->code || child->signal);
    AUTO(buf) outcome = BUF_INIT;

    read_pending(child);
    proc_describe_end(&outcome, child->code, child->signal);
    if (child->sandboxed && failed)
        buf_adds(&outcome, ", in the sandbox");
    child->job = NULL;
    job->may_hide_failure |= child->outlived;
    job_end(job, child->outlived ? "status unknown" : outcome.ptr, failed);
}

static void on_exited(void *ctx, int code, int signal)
{
    struct child *child = ctx;

    read_pending(child);
    child->end_due = child->stopped && uv_is_active((uv_handle_t *)&child->poll);
    child->code = code;
    child->signal = signal;
    child->exited_at = clock_ms();
    if (child->job && (proc_deserted(child->proc) || ((code || signal) && !child->stopped)))
        end_job(child);
    child->outlived = true;
    if (child->watcher && !child->end_due)
        child->watcher->exited(child->ctx, code, signal);
    sweep_soon(child->workspace->children);
}

static void child_free(struct child *child)
{
    proc_free(child->proc);
    pty_free(child->pty);
    free(child->title);
    loop_discard(&child->poll);
    close(child->pipe);
}

static void adopt_leftovers(struct child *child)
{
    struct job *job = child_make_job(child);

    job->in_background = true;
    inbox_postf(child->workspace->inbox, INBOX_NEWS, "What `%s` left running is now job %zu.",
                job->title, job->number);
}

/* Free the children that are over, and keep the jobs true. A daemon in a session of its own is no
 * job, but it may still hold the pipe, and closing that would kill it. */
static void review(struct children *children, double linger_ms)
{
    size_t kept = 0;
    bool lingers = false;

    vec_each (each, &children->all) {
        struct child *child = *each;
        bool left = !child->watcher && child->exited_at > 0;
        bool deserted = left && proc_deserted(child->proc);

        lingers |= left && !deserted;
        if (deserted && child->job)
            end_job(child);
        else if (left && !deserted && !child->job && !child->stopped &&
                 clock_ms() - child->exited_at >= linger_ms)
            adopt_leftovers(child);
        if (deserted && !uv_is_active((uv_handle_t *)&child->poll))
            child_free(child);
        else
            children->all.at[kept++] = child;
    }
    children->all.len = kept;
    children->sweep_due = false;
    if (lingers)
        timer_start(children->sweep, LINGER_MS);
}

static void sweep(void *children)
{
    review(children, LINGER_MS);
}

void children_review(struct children *children)
{
    if (children)
        review(children, 0);
}

static struct children *children_of(struct workspace *workspace)
{
    if (!workspace->children) {
        workspace->children = xcalloc(1, sizeof *workspace->children);
        workspace->children->sweep = timer_new(workspace->loop, sweep, workspace->children);
    }
    return workspace->children;
}

struct child *child_start(struct workspace *workspace, struct proc_spec spec, const char *title,
                          const struct child_watcher *watcher, void *ctx, struct err *err)
{
    int ends[2];

    if (fs_pipe(ends) < 0) {
        err_sys(err, "cannot make a pipe");
        pty_free(spec.pty);
        return NULL;
    }

    struct child *child = xmalloc(sizeof *child);
    *child = (struct child){
        .workspace = workspace,
        .pty = spec.pty,
        .pipe = ends[0],
        .title = xstrdup(title),
        .sandboxed = spec.view,
        .mark = spec.view ? sandbox_mark(workspace->sandbox) : 0,
        .watcher = watcher,
        .ctx = ctx,
    };
    uv_poll_init(loop_uv(workspace->loop), &child->poll, child->pipe);
    spec.out = spec.err = ends[1];
    child->proc = proc_start(workspace->loop, &spec, on_exited, child, err);
    close(ends[1]);
    if (!child->proc) {
        child_free(child);
        return NULL;
    }
    uv_poll_start(&child->poll, UV_READABLE, on_readable);

    struct children *children = children_of(workspace);
    vec_push(&children->all, child);
    return child;
}

static void stop_job(void *ctx)
{
    struct child *child = ctx;

    child_stop(child);
    sweep_soon(child->workspace->children);
}

struct job *child_make_job(struct child *child)
{
    child->job = job_new(child->workspace, str_of(child->title), stop_job, child);
    child->job->sandboxed = child->sandboxed;
    child->job->mark = child->mark;
    return child->job;
}

void child_leave(struct child *child)
{
    child->watcher = NULL;
    if (child->pty)
        pty_listen(child->pty, NULL, NULL);
}

void child_stop(struct child *child)
{
    child->stopped = true;
    proc_stop(child->proc);
}

int child_id(const struct child *child)
{
    return proc_id(child->proc);
}

void children_free(struct children *children)
{
    if (!children)
        return;
    vec_each (child, &children->all)
        child_free(*child);
    timer_free(children->sweep);
    free(children->all.at);
    free(children);
}
