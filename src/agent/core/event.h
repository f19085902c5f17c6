/* What an agent tells the world. Front ends and the session log subscribe; the agent knows none
 * of them. All that an event points to is borrowed for the call, except that a call_info lasts from
 * its first event until its EVENT_CALL_VOID or the end of its batch. */
#pragma once

#include "intent/intent.h"
#include "llm/models/cost.h"
#include "store/log/enums.h"
#include "store/log/member.h"
#include "tools/core/tool.h"

/* Each comment names the members of the event that are set. */
enum event_kind {
    EVENT_TURN_BEGIN, /* text: the prompt as it was typed */
    EVENT_FIRST_LOOK, /* first_look: the code that is about to go out with the prompt */
    EVENT_MESSAGE,    /* message: a user's message enters the history; text: any steering in it */

    EVENT_ROUND_BEGIN, /* round */
    EVENT_TEXT,        /* text: the next piece of the reply */
    EVENT_REASONING,   /* text: the next piece of the model's thinking */
    EVENT_CALL_NAMED,  /* text: the tool whose arguments the model has begun to write */
    EVENT_RETRY,       /* text: the cause. What this round has streamed is void */
    EVENT_ROUND_END,   /* round, message. Without a message, what the round streamed is void */

    EVENT_APPROVAL,    /* info: the call waits for agent_answer(), or until its EVENT_CALL_END */
    EVENT_CALL_BEGIN,  /* info */
    EVENT_CALL_OUTPUT, /* info, text: raw bytes from a command */
    EVENT_CALL_WRITE,  /* info, change: the call is about to change a file, and may yet fail */
    EVENT_CALL_END,    /* info, message: its result. In any order, but after the round's end */
    EVENT_RESULT,      /* info, message: in call order, with the results of follow-ups joined */
    EVENT_CALL_VOID,   /* info: the call began early, for a reply that did not stand */
    EVENT_BATCH_END,   /* infos */
    EVENT_EARLY_STEPS, /* early_steps: what came of the steps that ran beside the first request */

    EVENT_FINISH,      /* finish, text: the answer of a `finish` call if it stands; else empty */
    EVENT_SKIP,        /* text: the batch's results, which stand as the answer */
    EVENT_SUMMARIZING, /* text: the batch's results, to show now while a summary follows */
    EVENT_DECISION,    /* decision: how the round after a batch was routed, and how that went */
    EVENT_LABEL,       /* text, call_ids: a batch's label, at any time after that batch */

    EVENT_CHECKPOINT, /* text: why the conversation no longer extends what it was */
    EVENT_NOTICE, /* text: something that the user should know; info: a hindered command, if any */
    EVENT_TURN_END, /* text: steering that was never sent. The agent is idle again */
};

#define TURN_ID_SIZE 64

/* A prompt and all that follows from it. Only turn.c writes this. */
struct turn {
    char id[TURN_ID_SIZE]; /* SESSION########N */
    bool running;
    struct intent intent;
    enum outcome outcome;
    struct err err; /* why it ended, unless it was answered in full */
    int rounds;
    int64_t calls; /* with those of subagents; set at the turn's end, like `approval_ms` */
    bool silent;   /* the user runs a command, and the model is not asked */
    bool cut;      /* the answer was cut off by an output limit or a filter */
    bool filtered; /* a content filter cut the answer off, or let none through */
    bool skipped;  /* results stood as the answer, with no last round */

    double began; /* by clock_ms() */
    double total_ms, model_ms, tools_ms, approval_ms;
    double first_result_ms; /* until there was some text or result to show */
    double idle_ms;         /* until the user could send again */
};

/* One request to a model. Only a round of PURPOSE_TURN streams its text as events. */
struct round {
    enum purpose purpose;
    char turn_id[TURN_ID_SIZE]; /* the turn that it began in; empty before the first turn */
    int index;                  /* within the turn, from 0 */
    const struct endpoint *endpoint;
    const struct endpoint *requested;  /* the model that was tried first */
    bool provisional;                  /* its text may well be taken back */
    bool offers_finish;                /* so a call of `finish` in its reply is no call to show */
    const struct workspace *workspace; /* to look up a call of `retry` in its reply */
    const char *cache_break;           /* why it does not extend the request before; or NULL */
    int64_t est_tokens;                /* the request's size, from its bytes alone */
    double began;

    /* Set at its end */
    const struct reply *reply;
    struct message *interrupted; /* of a cancelled reply, the text that the user saw; or NULL */
    const char *fallback_reason; /* why the fast model's attempt was dropped; or NULL */
    struct usage usage;          /* estimated if the server reported none */
    struct cost cost;
    double duration_ms;
};

/* What subscribers know of one tool call. The model made it, or the user's input did, or it is a
 * follow-up of such a call: a skill's step or an edit's `then`. */
struct call_info {
    size_t index;                   /* among the reply's calls; a follow-up has its leader's */
    const struct call_info *leader; /* the call that this one follows up; or NULL */
    bool by_user;
    struct tool_call request;
    const struct tool *tool; /* NULL if there is no such tool */
    struct call *call;       /* NULL if its arguments were bad */
    bool barrier;            /* it runs alone */

    char *ask_reason;            /* why the user is asked, or why the call was refused */
    bool asked_by_mode;          /* the reason is only that this mode asks about such calls */
    struct strlist always_rules; /* allow rules that would spare the question from now on */
    struct strlist prefix_rules; /* the same for any further arguments; empty if none is wider */
    bool spared_by_auto_edit;    /* changing the mode to `auto-edit` would spare the question */

    enum call_status status;
    bool asked;         /* the user was asked about it */
    bool amended;       /* the user gave it the arguments that it now has */
    bool advised;       /* a hook added words to its result */
    bool started_early; /* while the model was still writing */
    double began;       /* by clock_ms(); 0 if it never ran */
    double duration_ms, approval_ms;
};

/* What came of a reply's call of `finish`. */
struct finish_report {
    const char *outcome;
    struct str checks;            /* each command of the reply, with the last lines of its output */
    struct message_list messages; /* what this adds to the history */
};

struct event {
    enum event_kind kind;
    struct str text;
    const struct message *message;
    const struct turn *turn; /* in every event: the current turn, or the one that a label is for */

    /* Set if the event is a subagent's: the call that started the subagent. A subagent's turn is no
     * turn of the session's, so most subscribers pass over all but its approvals. */
    const struct call_info *via;

    const struct round *round;
    const struct call_info *info;
    const struct call_info *const *infos;
    size_t info_count;
    const struct read_ranges *brought; /* what look-ahead added to the message; may be NULL */
    const struct file_change *change;
    const struct decision *decision;
    const struct first_look_result *first_look;
    const struct finish_report *finish;
    const struct early_steps_record *early_steps;
    const struct strlist *call_ids;
    bool routine; /* the notice tells of nothing that went wrong */
};

/* A subscriber may call the agent's operations. */
typedef void event_fn(void *ctx, const struct event *event);

struct subscriber {
    event_fn *listen;
    void *ctx;
};

/* Where the parts of an agent send their events. */
struct events {
    const struct turn *turn;
    VEC(struct subscriber) subscribers;
};

void events_emit(struct events *events, struct event event);
void events_notice(struct events *events, const char *format, ...) PRINTF_LIKE(2, 3);

/* False for a call of `finish`, which is the answer and no call to the user. */
bool round_shows_call(const struct round *round, const struct tool_call *call);

/* Whether a finished call has given the turn's answer, as its arguments. */
static inline bool call_gave_answer(const struct call_info *info)
{
    return info->status == CALL_OK && info->tool->is_final_answer;
}

static inline bool outcome_is_limit(enum outcome outcome)
{
    return outcome == OUTCOME_ROUND_LIMIT || outcome == OUTCOME_CALL_LIMIT ||
           outcome == OUTCOME_TIME_LIMIT;
}
