#include "tools/core/jobs.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/utf8.h"
#include "os/fs.h"
#include "tools/core/workspace.h"

#define MAX_LOG_BYTES (8 * MIB)
#define MAX_TITLE_BYTES 80
#define DROPPED_MARK "[earlier output was dropped]\n"
#define JOBS_GONE "The session has been opened anew, which ended every job that was started above."

struct job *job_new(struct workspace *workspace, struct str title, task_fn *stop, void *owner)
{
    char *path = NULL;
    int log = workspace_new_file(workspace, "job", &path, &(struct err){0});
    struct str line = STR("");

    title = str_trim(title);
    str_line(&title, &line);

    struct job *job = xmalloc(sizeof *job);
    struct str head = utf8_head(line, MAX_TITLE_BYTES);
    *job = (struct job){
        .workspace = workspace,
        .number = workspace->jobs.len + 1,
        .title = xasprintf("%.*s%s", STR_ARG(head), title.len || head.len < line.len ? " …" : ""),
        .began = clock_ms(),
        .stop = stop,
        .owner = owner,
        .log_path = path ? path : xstrdup("(none could be made)"),
        .log = log,
    };
    vec_push(&workspace->jobs, job);
    return job;
}

static void wake_waiters(const struct job *job)
{
    vec_each (timer, &job->waiters)
        timer_start(*timer, 0);
}

/* A full log starts again, since a server's latest lines matter most. A log that cannot be
 * written is no reason to stop the job. */
void job_write(struct job *job, struct str bytes)
{
    if (job->written - job->dropped + bytes.len > MAX_LOG_BYTES && ftruncate(job->log, 0) == 0) {
        fs_write_all(job->log, STR(DROPPED_MARK));
        job->dropped = job->written;
    }
    if (fs_write_all(job->log, bytes) == 0)
        job->written += bytes.len;
    wake_waiters(job);
}

static void close_log(struct job *job)
{
    if (job->log >= 0)
        close(job->log);
    job->log = -1;
}

void job_review(struct job *job)
{
    AUTO(strlist) reasons = {0};
    AUTO(buf) text = BUF_INIT;

    if (job->sandboxed && job->in_background && !job->outcome)
        sandbox_review_job(job->workspace->sandbox, &job->mark, &reasons);
    if (!reasons.len)
        return;
    strlist_join(&reasons, "; ", &text);
    job->may_hide_failure = true;
    inbox_postf(job->workspace->inbox, INBOX_WARNING,
                "The sandbox may have changed the result of job %zu: %s.", job->number, text.ptr);
}

void job_end(struct job *job, const char *outcome, bool failed)
{
    struct workspace *workspace = job->workspace;

    job_review(job);
    job->outcome = xstrdup(job->stopped ? "stopped" : outcome);
    job->failed = failed || job->stopped;
    job->ended = clock_ms();
    close_log(job);
    wake_waiters(job);
    if (!job->in_background || job->waiters.len)
        return;
    workspace->jobs.failures += failed && !job->stopped;
    inbox_postf(workspace->inbox, failed && !job->stopped ? INBOX_WARNING : INBOX_NEWS,
                "Job %zu (%s) ended: %s.", job->number, job->title, job->outcome);
    if (job->seen < job->written && !job->is_subagent && !job->stopped)
        inbox_postf(workspace->inbox, INBOX_NOTE, "The command `jobs %%%zu` gives its new output.",
                    job->number);
}

void job_stop(struct job *job)
{
    if (job->outcome || job->stopped)
        return;
    job->stopped = true;
    job->stop(job->owner);
}

bool job_read(const struct job *job, uint64_t from, size_t most, struct buf *out)
{
    uint64_t wanted = job->written - from, size;
    size_t count = (size_t)MIN(MIN(wanted, job->written - job->dropped), most);
    int fd = count ? fs_open(job->log_path, &size, NULL) : -1;

    if (fd < 0)
        return !wanted;
    count = (size_t)MIN(count, size);

    ssize_t got = pread(fd, buf_reserve(out, count), count, (off_t)(size - count));
    buf_commit(out, (size_t)MAX(got, 0));
    close(fd);
    return got >= 0 && (uint64_t)got == wanted;
}

struct job *jobs_find(const struct jobs *jobs, struct str name)
{
    int64_t number;

    str_skip(&name, "%");
    if (!str_to_int(name, &number) || number < 1 || (uint64_t)number > jobs->len)
        return NULL;
    return jobs->at[number - 1];
}

size_t jobs_count_running(const struct jobs *jobs)
{
    size_t count = 0;

    vec_each (job, jobs)
        count += job_is_running(*job);
    return count;
}

void jobs_recall(struct workspace *workspace)
{
    vec_each (each, &workspace->jobs) {
        size_t n = (*each)->number;

        if (job_is_running(*each))
            inbox_postf(
                workspace->inbox, INBOX_NOTE,
                "Job %zu (%s) is still running. The commands `wait %%%zu`, `jobs %%%zu` and "
                "`kill %%%zu` reach it.",
                n, (*each)->title, n, n, n);
    }
}

void jobs_disown(struct workspace *workspace, const struct history *history)
{
    for (size_t at = history->len; at--;) {
        struct str text = buf_str(&history->at[at]->text);

        if (str_has(text, JOBS_GONE))
            return;
        if (str_has(text, JOB_MARK)) {
            inbox_post(workspace->inbox, INBOX_NOTE, STR(JOBS_GONE));
            return;
        }
    }
}

void jobs_release(struct jobs *jobs)
{
    vec_each (each, jobs) {
        struct job *job = *each;
        close_log(job);
        free(job->waiters.at);
        free(job->log_path);
        free(job->outcome);
        free(job->title);
        free(job);
    }
    free(jobs->at);
}
