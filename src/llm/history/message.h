/* One message of a conversation, in no provider's format. */
#pragma once

#include "base/buf.h"
#include "base/digest.h"

enum role {
    ROLE_USER,
    ROLE_ASSISTANT,
    ROLE_TOOL,
};

struct tool_call {
    char *id; /* never empty, and unique within its message */
    char *name;
    char *arguments; /* a valid JSON object: the model's own bytes whenever those are one */
    char *opaque;    /* a JSON object of fields that the provider wants back; or NULL */
    char *fault;     /* if set, why the call cannot run; `arguments` is then "{}". Not saved */
};

struct image {
    char *mime_type;
    char *base64;
};

struct message {
    enum role role;
    struct buf text;
    VEC(struct image) images; /* user and tool */

    /* Assistant */
    struct buf reasoning;
    char *reasoning_key; /* the field that the reasoning came in; NULL if there was none */
    char *opaque;        /* a JSON object of fields that the provider wants back; or NULL */
    char *origin;        /* the provider that may get `opaque` back: see wire_origin(); or NULL */
    char *effort;        /* the effort that it was asked for: see inline_effort.h; or NULL */
    VEC(struct tool_call) calls;

    /* Tool */
    char *call_id;
    bool failed;

    /* The encoded message, cached under a key that stands for all that the bytes depend on. A
     * message does not change once it has been sent. */
    struct buf wire;
    uint64_t wire_key;
};

/* The encoded bytes of the first `count` messages of a history, in one piece, so that a request
 * need not visit each message again. Code that changes one of those messages sets `count` to 0. */
struct joined {
    struct buf bytes;
    size_t count;
    struct digest key; /* of all else that the bytes depend on */
};

struct message *message_new(enum role role, struct str text);
void message_free(struct message *message);

/* Append the text and images of `more`. A result becomes a failed one if `more` has failed. */
void message_join(struct message *message, const struct message *more);

/* Drop the message's opaque fields, which the provider would no longer take. */
void message_forget_thoughts(struct message *message);

/* A copy of the id, the name and the arguments, for the caller to release. */
struct tool_call tool_call_copy(const struct tool_call *call);
void tool_call_release(struct tool_call *call);
void image_release(struct image *image);

/* A rough size in tokens, for use until the server has counted. */
int64_t message_tokens(const struct message *message);

static inline int64_t tokens_in(size_t bytes)
{
    return (int64_t)(bytes + 3) / 4;
}
