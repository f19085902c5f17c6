/* One call's way through the scheduler. batch.c decides when a call may move on; this file,
 * call_hooks.c and call_approval.c make the moves. */
#pragma once

#include "agent/scheduler/scheduler.h"

enum stage {
    STAGE_NEW,
    STAGE_PLANNED,
    STAGE_PRE_HOOKS,        /* PreToolUse hooks run */
    STAGE_JUDGING,          /* its accesses, or its verdict, are worked out on the pool */
    STAGE_HELD,             /* it cannot simply run, and waits to be judged again */
    STAGE_PERMISSION_HOOKS, /* PermissionRequest hooks run */
    STAGE_ASKING,           /* it is in the queue for the user's answer */
    STAGE_APPROVED,
    STAGE_RUNNING,
    STAGE_RAN,        /* hooks are to see its result, once its reply stands */
    STAGE_POST_HOOKS, /* PostToolUse hooks run */
    STAGE_FINISHED,
    STAGE_ANNOUNCED, /* its EVENT_CALL_END has been emitted */
};

struct scheduled_call {
    struct call_info info; /* first, so that a list of scheduled calls is a list of call_infos */
    const struct call_env *env;
    struct batch *batch;
    struct timer *wake; /* the batch's */
    enum stage stage;
    double since;  /* when it began to ask or to run */
    bool approved; /* beforehand, since the user typed it */
    bool counted;  /* towards the turn's limit on calls */
    bool over_limit;
    bool replanned; /* it has new arguments, so its old follow-ups must go */
    bool is_void;   /* its reply did not stand; it is freed once its work has stopped */
    char *written;  /* the arguments that it came with, once it has others; or NULL */
    struct message *result;
    task_fn *planned;
    struct hold hold;            /* see call_checkpoint.c */
    struct judgement *judgement; /* see call_approval.c; or NULL */

    /* Hooks */
    struct hook_run *hook_run; /* what it waits for; or NULL */
    bool pre_hooks_ran, permission_hooks_ran;
    enum hook_decision hook_decision; /* of PreToolUse */
    char *hook_reason;                /* for that decision */
    bool hook_granted;                /* PermissionRequest has allowed it */
    struct buf hook_words;            /* the part of its result that hooks wrote */
};

/* A call that cannot run is finished at once, with the reason. */
struct scheduled_call *scheduled_new(const struct call_env *env, const struct tool_call *request,
                                     const struct call_info *leader);
void scheduled_free(struct scheduled_call *scheduled);

/* Whether scheduled_new() would make the same call of this request. */
bool scheduled_stands_for(const struct scheduled_call *scheduled, const struct tool_call *request);

void scheduled_emit(struct scheduled_call *scheduled, enum event_kind kind, struct str text);

/* Put the call at `stage`, and have its batch look at it again from the loop. */
void scheduled_resume(struct scheduled_call *scheduled, enum stage stage);

/* Finish the call without running it. The text is its result. */
void scheduled_give_up(struct scheduled_call *scheduled, enum call_status status,
                       const char *format, ...) PRINTF_LIKE(3, 4);

/* Finish with the text that the tool has put in its result. */
void scheduled_take_result(struct scheduled_call *scheduled, enum call_status status);

/* Have the tool say what the call would touch. If that takes the pool, the call is left at
 * STAGE_JUDGING, and `planned` gets it later. */
void scheduled_plan(struct scheduled_call *scheduled, task_fn *planned);

/* Begin again, with other arguments. */
void scheduled_replan(struct scheduled_call *scheduled, const char *arguments);

/* Take the result of the call, which has run. */
void scheduled_collect(struct scheduled_call *scheduled, bool cancelled);

/* Let the result count: until its reply stood, it might have been void. Look-ahead leaves out the
 * `expected` files, and lowers `budget` by what it brings. */
void scheduled_announce(struct scheduled_call *scheduled, const struct strlist *expected,
                        size_t *budget);
