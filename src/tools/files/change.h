/* What `edit` and `write_file` share: load a file, compose its new text, show the diff, check that
 * the file has not changed meanwhile, and write it.
 *
 * Such a tool is a schema and CHANGE_STEPS. Its state starts with a `struct change`, its plan
 * calls change_plan(), and its release calls change_release(). */
#pragma once

#include "base/err.h"
#include "text/edit/diff.h"
#include "tools/files/locate.h"

struct change;

/* Turn `text`, the file as UTF-8 without a BOM, into what it is to become, and say what was done in
 * `change->report`. May run on any thread. */
typedef int compose_fn(struct call *call, struct change *change, struct buf *text, struct err *err);

struct change {
    /* For `compose` to read */
    const char *path; /* real */
    bool creates;     /* the tool may set this before change_plan(): see scratch.h */
    bool numbered;    /* line edits are on */
    bool exists;
    struct buf old_bytes; /* on disk, or in an editor's unsaved buffer */
    struct digest found;  /* of `old_bytes` */
    struct digest known;  /* of the bytes that the model has seen whole, if any */

    /* With line edits on, its last version is the file as found. `compose` may add steps. */
    struct line_history history;
    size_t found_at; /* the index of the version that was found */

    /* For `compose` to fill */
    struct buf report; /* one line for the model, once the change is made */
    bool written;      /* the model supplied all of the text */

    /* Private */
    compose_fn *compose;
    enum spelling spelling;
    struct buf new_bytes;
    struct digest made; /* of `new_bytes` */
    struct diff_size size;
    bool prepared, refused;
    bool is_scratch;    /* it lies in the sandbox's /tmp, which undo does not cover */
    bool for_editor;    /* the editor is to save the change */
    struct buf on_disk; /* if `for_editor`: the file's bytes before the editor saves */
    int64_t folders;    /* how many parent folders the change creates */
    struct err refusal;
    VEC(struct sighting) shown; /* by the refusal */
};

#define CHANGE_UNNUMBERED_REMARK " The line numbers in your text were left out."

/* List the write of the call's `file_path`, and make its `then` a follow-up. */
int change_plan(struct call *call, compose_fn *compose, struct err *err);

/* For a `compose` that fails: put lines of the file as found
 * into the result, under `heading`. False if the model may not be shown them unasked. */
bool change_show(struct call *call, const char *heading, struct sighting wanted);

int change_preview(struct call *call, struct err *err);
void change_work(struct call *call);
void change_follow(struct call *call);
void change_release(struct call *call); /* may be called more than once */

/* If the call is a change that has been worked out, add the file's text before and after it, and
 * return the change. */
const struct change *change_texts(const struct call *call, struct buf *before, struct buf *after);

#define CHANGE_STEPS                                                                               \
    .kind = TOOL_EDIT, .preview = change_preview, .work = change_work, .follow = change_follow,    \
    .trim = change_release
