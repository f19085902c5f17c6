#include "llm/history/message.h"

#define FRAME_TOKENS 8    /* the role marks that a chat template puts around a message or a call */
#define IMAGE_TOKENS 1600 /* about the most that providers charge, after scaling it down */

struct message *message_new(enum role role, struct str text)
{
    struct message *message = xcalloc(1, sizeof *message);

    message->role = role;
    buf_add(&message->text, text);
    return message;
}

void message_free(struct message *message)
{
    if (!message)
        return;
    vec_each (image, &message->images)
        image_release(image);
    vec_each (call, &message->calls)
        tool_call_release(call);
    buf_release(&message->text);
    buf_release(&message->reasoning);
    buf_release(&message->wire);
    free(message->images.at);
    free(message->calls.at);
    free(message->reasoning_key);
    free(message->opaque);
    free(message->origin);
    free(message->effort);
    free(message->call_id);
    free(message);
}

void message_join(struct message *message, const struct message *more)
{
    buf_add(&message->text, buf_str(&more->text));
    vec_each (image, &more->images)
        vec_push(&message->images,
                 (struct image){xstrdup(image->mime_type), xstrdup(image->base64)});
    message->failed |= more->failed && message->role == ROLE_TOOL;
}

void message_forget_thoughts(struct message *message)
{
    if (message->opaque)
        message->wire_key = 0;
    xstrset(&message->opaque, NULL);
}

struct tool_call tool_call_copy(const struct tool_call *call)
{
    return (struct tool_call){xstrdup(call->id), xstrdup(call->name), xstrdup(call->arguments)};
}

void tool_call_release(struct tool_call *call)
{
    free(call->id);
    free(call->name);
    free(call->arguments);
    free(call->opaque);
    free(call->fault);
    *call = (struct tool_call){0};
}

void image_release(struct image *image)
{
    free(image->mime_type);
    free(image->base64);
    *image = (struct image){0};
}

int64_t message_tokens(const struct message *message)
{
    int64_t tokens = FRAME_TOKENS + tokens_in(message->text.len + message->reasoning.len);

    vec_each (call, &message->calls)
        tokens += FRAME_TOKENS + tokens_in(strlen(call->name) + strlen(call->arguments));
    return tokens + (int64_t)message->images.len * IMAGE_TOKENS;
}
