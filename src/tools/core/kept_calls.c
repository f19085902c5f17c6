#include "tools/core/kept_calls.h"

#include "base/digest.h"

#define MAX_KEPT 16
#define ID_DIGITS 6

struct kept_call {
    struct tool_call call;
    uint64_t last_reply;
};

static struct kept_call *find(const struct kept_calls *kept, const char *id)
{
    vec_each (each, &kept->all)
        if (streq(each->call.id, id))
            return each;
    return NULL;
}

static void forget(struct kept_calls *kept, struct kept_call *one)
{
    tool_call_release(&one->call);
    vec_remove(&kept->all, (size_t)(one - kept->all.at));
}

const char *kept_calls_add(struct kept_calls *kept, const struct tool_call *call,
                           uint64_t last_reply)
{
    /* Unlike a count, a digest cannot come to mean another call once the session is resumed. */
    struct digest digest = digest_of(str_of(call->arguments));
    char *id = str_dup((struct str){digest.hex, ID_DIGITS});
    struct kept_call *same = find(kept, id);

    if (same || kept->all.len == MAX_KEPT)
        forget(kept, same ? same : kept->all.at);
    vec_push(&kept->all,
             (struct kept_call){{id, xstrdup(call->name), xstrdup(call->arguments)}, last_reply});
    return id;
}

const struct tool_call *kept_calls_find(const struct kept_calls *kept, const char *id,
                                        uint64_t reply)
{
    const struct kept_call *found = find(kept, id);

    return found && reply <= found->last_reply ? &found->call : NULL;
}

void kept_calls_release(struct kept_calls *kept)
{
    vec_each (each, &kept->all)
        tool_call_release(&each->call);
    free(kept->all.at);
    *kept = (struct kept_calls){0};
}
