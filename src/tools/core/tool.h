/* A tool, and one call of it.
 *
 * A call passes through these steps, and may be dropped between any two:
 *
 *   call_new      its arguments are checked against the schema
 *   call_plan     the tool says what it would touch; all earlier changes have landed by now
 *   call_examine  for some tools, the slow part of that
 *   call_preview  only if the user is to be asked: the tool shows what it would change
 *   call_start    it runs
 *
 * Nothing before call_start() changes anything, and nothing before call_preview() reveals what a
 * file holds. A new tool is one file with a `struct tool`, and a row in catalog.c. */
#pragma once

#include <stdatomic.h>

#include "llm/stream/stream.h"
#include "store/undo/copies.h"
#include "tools/core/editor_buffers.h"
#include "tools/core/workspace.h"

enum tool_kind {
    TOOL_READ,
    TOOL_SEARCH,
    TOOL_FETCH,
    TOOL_EDIT,
    TOOL_EXECUTE,
    TOOL_OTHER,
};

struct call;

struct tool {
    struct tool_schema schema;
    enum tool_kind kind;
    const struct tool *unfused;    /* for a tool with `then` or `edits`: its variant without them */
    const struct tool *unnumbered; /* for a tool that takes line numbers: its variant without */
    size_t state_size;             /* of `call->state`, which starts zeroed */

    /* The call's arguments are the turn's answer. Such a tool gets them unconverted, is the only
     * way to end a turn successfully, counts towards no limit, and is not given to subagents. */
    bool is_final_answer;

    /* The call is a question, which the user gets in every mode. Such a tool is offered only where
     * someone can answer, and not to subagents. */
    bool asks_user;

    /* Optional: the schema to check the arguments by, if not the one that the model is shown. */
    const char *accepted;

    /* Optional: before that check, turn short forms of the arguments into the long ones. */
    int (*expand)(struct json_object *args, struct err *err);

    /* On the loop, and quick: list the accesses and set the subject. */
    int (*plan)(struct call *call, struct err *err);

    /* Optional, on the thread pool: list the accesses that take time to find, and set `concurrent`.
     * It watches `call->cancelled`. */
    void (*examine)(struct call *call);

    /* Optional, on the loop: fill `call->diff`. The call must then make exactly that change, or
     * none. An error is added after whatever the preview has left in `result.text`. */
    int (*preview)(struct call *call, struct err *err);

    /* Optional, on the loop: add to `call->args` what hooks and hosts expect and the model could
     * leave out. The call must mean the same with these arguments. */
    void (*spell_out)(struct call *call);

    /* A tool has `work` or `start`. `work` runs on the thread pool, fills the result and watches
     * `call->cancelled`. */
    void (*work)(struct call *call);
    void (*follow)(struct call *call); /* optional: next, on the loop; leads to one call_finish() */

    /* `start` runs on the loop and leads to one call_finish(), which `cancel` hastens. */
    void (*start)(struct call *call);
    void (*cancel)(struct call *call);

    /* Optional: finish the running call, and let its work go on as a job. Returns whether it did.
     */
    bool (*detach)(struct call *call);

    /* Optional: the result has been reported, so free what is large. A call lasts as long as its
     * batch, which may hold a thousand. */
    void (*trim)(struct call *call);

    /* Optional: free what `call->state` points to, whichever step was the last. */
    void (*release)(struct call *call);
};

/* The tool, or the variant of it that shortcuts.fusedCalls and shortcuts.lineEdits ask for. */
const struct tool *tool_variant(const struct tool *tool, const struct config *config);

/* The schema that the tool's arguments are checked by. */
const char *tool_accepted(const struct tool *tool);

/* A call that runs once another has succeeded: a skill's step, or an edit's `then`. It is an
 * ordinary call, except that its result is appended to the first call's result. */
struct follow_up {
    const char *tool;
    char *arguments; /* JSON */
};

/* When a result may stand as the answer, with no last round. */
enum skip_rule {
    SKIP_NEVER,
    SKIP_IF_SHOWING, /* the prompt only asks to be shown the files that the call reads */
    SKIP_IF_COVERED, /* the prompt asks for nothing but what the skill's description promises */
};

/* A place in a file that a result or a prompt refers to. Look-ahead may attach its text. */
struct hint {
    enum hint_kind {
        HINT_HIT,      /* a search found these lines */
        HINT_MANY,     /* the same, among so many hits that each matters less */
        HINT_RANGE,    /* these lines were read, and the rest of the file was not */
        HINT_FAULT,    /* a failed command, or the user, names the line */
        HINT_FILE,     /* the user names the file, and no line */
        HINT_CONFLICT, /* git names the file, which may still hold its conflict markers */
    } kind;
    char *path;        /* absolute, as it was spelled; it need not exist */
    uint64_t from, to; /* lines, from 0; `to` is exclusive */
    char *name;        /* `f` or `Class::f`, in place of the lines; or NULL */
};

struct hints {
    struct hint *at;
    size_t len, cap;
};

/* Lines of a file within a result's text. The model gets them with numbers, and people without. */
struct file_lines {
    size_t from, to; /* bytes of the text */
    uint64_t first;  /* the number of the first line */
};

struct result {
    struct buf text;                   /* for the model; the scheduler mends any bad UTF-8 */
    VEC(struct file_lines) file_lines; /* in order */
    VEC(struct image) images;          /* for the model too */
    struct buf advice;                 /* follows the text, and is for the model alone */
    struct buf summary;                /* for a person, a few words: "120 lines", "exit 1" */
    struct buf hindrance;              /* why the sandbox may have changed the outcome; or empty */
    struct read_range read_range;
    struct file_change change; /* for undo */
    struct hints hints;        /* the most promising first */
    const struct skill *skill; /* the skill that the call launched */
    bool failed;               /* set by call_fail() alone */
    bool cut;                  /* some of the output was left out */
    bool blank;                /* there was no output, and the text only says so */
    bool timed_out;            /* a command was stopped at its time limit */
    bool renumbered;           /* the lines that an edit names may have moved during its reply */
    bool detached; /* the user did not wait for its end, which later calls may count on */
    bool unproven; /* it exited with 0, but part of it failed or still runs, or may have */

    /* Directives for the last round */
    bool terminal; /* the text is already what a person wants to see */
    enum skip_rule skip_rule;
};

/* These run on the loop. */
struct call_handler {
    void (*output)(void *ctx, struct str bytes); /* a command's raw output, for display */
    void (*writing)(void *ctx, const struct file_change *change); /* before it is made */
    void (*done)(void *ctx);
};

struct call {
    const struct tool *tool;
    struct json_object *args; /* every declared member has its declared type */
    void *state;
    bool by_user;    /* the user typed the call, and no model chose it */
    bool attended;   /* as a `!` command, so the user is there to answer its prompts */
    struct pty *pty; /* where such a command prompts, while it runs; may be NULL */

    /* Set by call_plan(). The policy and limits are copies, for use on the thread pool. */
    struct workspace *workspace;
    struct policy policy;
    struct output_limits limits;

    /* From the tool's plan */
    struct accesses accesses;
    char *subject;   /* what the call is about, for a person: a path, a pattern, a command */
    bool concurrent; /* the call changes nothing; preset from the tool's kind */
    bool quick;      /* its work takes less time than waking a thread for it would */
    bool parallel_with_same_tool; /* not concurrent, except with adjacent calls of its tool */
    bool wants_out;               /* the model asks that the command run outside the sandbox */
    bool awaits_changes;          /* it waits for a job, whose changes meanwhile count as its own */
    VEC(struct follow_up) follow_ups;
    struct editor_buffer buffer;

    struct buf diff;  /* unified; from the preview, or else from the edit itself */
    enum place place; /* set before the start: where a command runs */
    bool confined;    /* likewise: it provably only reads, and is held to that */
    bool early;       /* likewise, for an early step: held too, but in the usual environment */
    bool watched;     /* likewise: an answer hangs on this call, so look for hidden failures */
    atomic_bool cancelled;
    struct result result;

    const struct call_handler *handler;
    void *ctx;
};

/* For the scheduler. An error is meant for the model. */

struct call *call_new(const struct tool *tool, const char *arguments, struct err *err);
void call_free(struct call *call); /* not between its start and `done` */
int call_plan(struct call *call, struct workspace *workspace, const struct policy *policy,
              struct err *err);
void call_examine(struct call *call); /* blocks, if the tool has an `examine` */
int call_preview(struct call *call, struct err *err);
void call_spell_out(struct call *call);
void call_start(struct call *call, const struct call_handler *handler, void *ctx);
void call_cancel(struct call *call);
bool call_detach(struct call *call);
void call_trim(struct call *call);

/* For tools. */

/* List an access. The pointer is good until the next one is listed. */
struct access *call_access(struct call *call, enum access_kind kind, const char *subject);

/* List an access to a path as the model wrote it: absolute, under `~`, or relative to `folder` (the
 * workspace if NULL). The access's subject is the real path, and lasts as long as the call. */
struct access *call_access_path(struct call *call, enum access_kind kind, const char *folder,
                                const char *path);

/* From a plan: add a follow-up, taking its arguments. `tool` must outlive the call. */
void call_follow_up(struct call *call, const char *tool, char *arguments);

/* The path of the call's first access, as it was spelled. */
const char *call_spelled(const struct call *call);

/* Whether a deny rule covers this path, so that a listing must leave it out. */
bool call_is_denied(const struct call *call, const char *path);

/* How to write a path in a result. */
const char *call_shown(const struct call *call, const char *path);

/* Start a line of the result's text. */
void call_say(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);

/* Start a line of the result's advice. */
void call_advise(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);

/* Like call_say(), and mark the result as an error. */
void call_fail(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether the model is shown line numbers, and may edit by them. */
bool line_edits_enabled(const struct config *config);

/* Mark the result's text from byte `from` to its end as lines of a file, starting at number
 * `first`. */
void call_mark_file_lines(struct call *call, size_t from, uint64_t first);

/* Add the result's text as the model is to see it. */
void result_add_for_model(const struct result *result, struct buf *out);

/* The result is complete. May be called from inside `start` or `cancel`. */
void call_finish(struct call *call);

/* Move the images of a result to a message. */
void result_give_images(struct result *result, struct message *message);

void hints_release(struct hints *hints);

const char *tool_kind_name(enum tool_kind kind);
