/* A conversation: all that a request to the model is made of, and how large that is. */
#pragma once

#include "agent/core/cache_watch.h"
#include "agent/core/token_estimator.h"
#include "agent/core/toolset.h"
#include "llm/history/history.h"

struct conversation {
    const struct agent_setup *setup;
    const struct toolset *toolset;
    const struct workspace *workspace;
    struct events *events;
    struct response_socket *socket; /* for the turn's rounds, where the server has one */

    /* The session log restores these. */
    char *system;          /* the system prompt as it is sent; NULL before the first prompt */
    struct digest basis;   /* of the instructions and tools that `system` was made with */
    struct digest context; /* of the context files and skill list that the model last got */
    char *ambient;         /* the date and branch that the model last got */
    char *model;           /* the model that has the prefix cached */
    struct history history;
    struct strlist skills; /* the names of those that were launched */
    int64_t prompts;       /* how many there have been */
    struct token_estimator estimator;
    const char *cache_break; /* why the next request will not extend the last; or NULL */

    struct cache_watch cache_watch;
    size_t prompt_index;    /* where the latest prompt is in the history */
    bool prompt_in_summary; /* a compaction has made one message of it and all before it */
    bool told_of_cut;       /* the user knows that the server cuts prompts short */
};

/* What the next request would hold, in tokens. */
struct context_use {
    int64_t system, tools, messages;
    int64_t total, limit, window; /* compaction begins at `limit` */
};

/* An empty conversation. The arguments must outlive it. */
struct conversation conversation_new(const struct agent_setup *setup, const struct toolset *toolset,
                                     const struct workspace *workspace, struct events *events);
void conversation_release(struct conversation *conversation);

/* Let the model use a launched skill's folder and allowedTools, under the skill's hooks. This adds
 * to the session's policy, so it ends with the session. */
void conversation_grant_skill(const struct conversation *conversation, const struct skill *skill);

/* The part of the system prompt that may change while the cache lasts, for the caller to free: the
 * context files, the skills and the instructions of MCP servers. */
char *conversation_context(const struct conversation *conversation);

/* Put a skill's or a command's terms in force for the rest of the prompt. */
void conversation_take_terms(const struct conversation *conversation, const char *who,
                             const struct launch_terms *terms);

/* A request for `messages`, behind the conversation's system prompt and tools. */
struct request conversation_request(const struct conversation *conversation,
                                    struct message *const *messages, size_t count);

/* The size of the next request, from its bytes alone. */
int64_t conversation_est_tokens(const struct conversation *conversation);

/* The size of the next request, corrected by what the server has counted so far. */
struct context_use conversation_use(const struct conversation *conversation);

/* Describe a round that is about to go out. */
struct round conversation_new_round(const struct conversation *conversation, enum purpose purpose,
                                    const struct endpoint *endpoint, int64_t est_tokens);

/* Fill in the end of a round, and emit it. `kept` is the reply's message if that stands. */
void conversation_end_round(const struct conversation *conversation, struct round *round,
                            const struct reply *reply, const struct message *kept);
