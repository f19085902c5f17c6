/* Jobs: the commands and subagents that an agent has running in the background, or has had. Each
 * has a number and a log. Whoever does the work owns the job until job_end(), and the record lasts
 * as long as the workspace. */
#pragma once

#include "base/buf.h"
#include "llm/history/history.h"
#include "os/loop.h"

#define JOB_MARK "[running as job " /* in the result of the call that starts one */

struct workspace;

struct job {
    struct workspace *workspace;
    size_t number; /* from 1 */
    char *title;
    double began, ended; /* by clock_ms() */

    task_fn *stop; /* hastens job_end() */
    void *owner;

    /* The owner sets these. */
    bool is_subagent;
    bool in_background;    /* the call that started it has returned */
    bool may_hide_failure; /* as `make | tail` does */
    bool sandboxed;
    uint64_t mark; /* see sandbox_mark() */

    char *outcome; /* such as "exit 1"; NULL while it runs */
    bool failed, stopped;

    char *log_path;
    int log;
    uint64_t written, dropped; /* bytes of output, and how many of them have left the log */
    bool was_read;             /* the model has asked after it */
    uint64_t seen;             /* how many the model has had */

    VEC(struct timer *) waiters; /* started at new output, and at the end */
};

/* Zeroed, it is empty. */
struct jobs {
    struct job **at; /* by number */
    size_t len, cap;
    size_t failures; /* of jobs that ended badly by themselves, with nobody waiting */
};

/* On a full disk the job goes without a log. */
struct job *job_new(struct workspace *workspace, struct str title, task_fn *stop, void *owner);

void job_write(struct job *job, struct str bytes);

/* Tell the user and the model if the sandbox may have been in the job's way since the last time. */
void job_review(struct job *job);

/* The user and the model are told of a job in the background that nobody waits for. */
void job_end(struct job *job, const char *outcome, bool failed);

/* Have the job end soon, if it still runs. */
void job_stop(struct job *job);

/* Add the output from byte `from` on, but only its last `most` bytes. Returns whether that is all
 * of it. */
bool job_read(const struct job *job, uint64_t from, size_t most, struct buf *out);

/* NULL unless `name` is the number of a job, with or without `%` before it. */
struct job *jobs_find(const struct jobs *jobs, struct str name);

static inline bool job_is_running(const struct job *job)
{
    return job->in_background && !job->outcome;
}

size_t jobs_count_running(const struct jobs *jobs);

/* The history has been rewritten, so tell the model again which jobs are running. */
void jobs_recall(struct workspace *workspace);

/* The history comes from a log, so tell the model that the jobs which it shows have gone. */
void jobs_disown(struct workspace *workspace, const struct history *history);

void jobs_release(struct jobs *jobs);
