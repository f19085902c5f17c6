/* The tool `retry`, by which the model sends a call again without retyping it. One wrong line
 * number can otherwise cost it a minute of writing.
 *
 * A long call that did not succeed is kept under an id, and its result names that id. A call of
 * `retry` is turned into the call that it stands for before anything else looks at it, so rules,
 * hooks, approvals and front ends get an ordinary edit or command. */
#pragma once

#include "tools/core/tool.h"

extern const struct tool tool_retry;

/* Whether the tool edits files or runs commands: only such calls are long. */
bool tool_may_be_retried(const struct tool *tool);

/* Keep a copy of the call if it is long enough to be worth that, and add to `note` how to send it
 * again. An edit is kept for the next reply only, since its line numbers may mean other lines
 * after that. */
void retry_offer(struct workspace *workspace, const struct tool *tool, const struct tool_call *call,
                 struct buf *note);

/* A call's result for a person to read: without the offer, which is its last line. */
struct str retry_without_offer(struct str result);

/* Turn a call of `retry` into the call that it stands for. One that stands for none is left as it
 * is, and the tool then fails with the reason. */
void retry_unwrap(const struct workspace *workspace, struct tool_call *request);
