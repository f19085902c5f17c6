/* The calls that the model may send again through `retry`, each under a short id. */
#pragma once

#include "llm/history/message.h"

/* Zeroed, it is empty. */
struct kept_calls {
    VEC(struct kept_call) all; /* the oldest first */
};

/* Keep a copy of the call for the replies up to the one numbered `last_reply`. Returns its id. */
const char *kept_calls_add(struct kept_calls *kept, const struct tool_call *call,
                           uint64_t last_reply);

/* The call with this id, if the reply with this number may still send it; or NULL. */
const struct tool_call *kept_calls_find(const struct kept_calls *kept, const char *id,
                                        uint64_t reply);

void kept_calls_release(struct kept_calls *kept);
