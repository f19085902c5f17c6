/* The reverse of recorder.c: each record is applied as the turn that wrote it applied it. */
#include "agent/internal.h"
#include "agent/log/recorder.h"
#include "base/path.h"
#include "llm/stream/quirks.h"
#include "os/replace.h"
#include "tools/nested_context.h"
#include "tools/skill.h"

static const char lost_follow_up_text[] =
    "\n\nInterrupted before the result of what follows this call was saved. That may or may not "
    "have taken effect; check before repeating it.";

/* A call that has succeeded, and how many of its follow-ups have no record yet. */
struct leader {
    char *call_id;
    int64_t awaited;
};

struct replay {
    struct agent *agent;
    VEC(struct leader) leaders;
    struct strlist
        writing;      /* a file in each folder where a turn or an undo that never ended wrote */
    bool out_of_step; /* since the last prompt, an undo has parted files and conversation */
};

static void take_message(struct agent *agent, struct message **message)
{
    if (*message)
        history_take(&agent->conversation.history, *message);
    *message = NULL;
}

static void note_skill(struct agent *agent, const char *name)
{
    if (name && !strlist_has(&agent->conversation.skills, name))
        strlist_add(&agent->conversation.skills, name);
}

static void set_prompt_count(struct conversation *conversation, int64_t prompts)
{
    conversation->prompts = MIN(MAX(prompts, 0), INT32_MAX);
}

static void set_context(struct conversation *conversation, const char *context, const char *ambient)
{
    conversation->context = digest_from(str_of(context));
    xstrset(&conversation->ambient, ambient);
}

/* The checkpoint's reason as a static string, if that reason breaks the prompt cache. The next
 * round records the break, and that round may come only after a restart. */
static const char *cache_break_of(const struct checkpoint_record *checkpoint)
{
    static const char *const reasons[] = {
        "compaction", "pruning", "refusal", "rewind", "instructions_or_tools_changed",
    };

    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (streq(reasons[i], checkpoint->reason))
            return reasons[i];
    return NULL;
}

static void apply_checkpoint(struct agent *agent, struct checkpoint_record *checkpoint)
{
    struct conversation *conversation = &agent->conversation;

    set_prompt_count(conversation, checkpoint->prompts);
    set_context(conversation, checkpoint->context, checkpoint->ambient);
    xstrset(&conversation->system, checkpoint->system);
    conversation->basis = digest_from(str_of(checkpoint->basis));
    agent->conversation.cache_break = cache_break_of(checkpoint);
    agent->workspace.read_tracker.has_gaps |= checkpoint->messages.len > 0;
    history_release(&conversation->history);
    vec_each (message, &checkpoint->messages)
        take_message(agent, message);
    vec_each (skill, &checkpoint->skills)
        note_skill(agent, *skill);
}

static void apply_round(struct agent *agent, struct round_record *round)
{
    const struct cache_bet *lost = cache_bet_named(round->cache_break_reason);
    struct endpoint *primary = agent->setup.models->primary;

    if (lost && streq(round->model_actual, primary->model))
        cache_bet_withdraw(lost, primary);
    quirks_recall(round->quirks, primary);
    read_tracker_deliver(&agent->workspace.read_tracker);
    if (round->purpose == PURPOSE_TURN &&
        streq(round->cache_break_reason, agent->conversation.cache_break))
        agent->conversation.cache_break = NULL;
    if (round->message && !streq(round->cache_break_reason, "fast_route")) {
        if (round->tokens_source == TOKENS_COUNTED)
            estimator_count(&agent->conversation.estimator,
                            conversation_est_tokens(&agent->conversation), round->prompt_tokens);
        xstrset(&agent->conversation.model, round->model_actual);
    }
    take_message(agent, &round->message);
}

static void note_reads(struct agent *agent, const struct read_ranges *ranges)
{
    vec_each (range, ranges)
        read_tracker_note(&agent->workspace.read_tracker, range);
}

static void apply_call(struct replay *replay, struct call_record *call)
{
    struct agent *agent = replay->agent;
    const char *id = call->message ? call->message->call_id : NULL;

    vec_each (leader, &replay->leaders)
        if (leader->awaited && streq(leader->call_id, id))
            leader->awaited--;
    if (call->status == CALL_OK) {
        if (id && call->follow_ups > 0)
            vec_push(&replay->leaders, (struct leader){xstrdup(id), call->follow_ups});
        read_tracker_note(&agent->workspace.read_tracker, &call->sight);
        note_skill(agent, call->skill);
    }
    note_reads(agent, &call->brought);
    take_message(agent, &call->message);
}

/* No more follow-ups can come. The model must not take a missing one for one that never ran. */
static void end_batch(struct replay *replay)
{
    vec_each (leader, &replay->leaders) {
        if (leader->awaited) {
            struct message *note = message_new(ROLE_TOOL, str_of(lost_follow_up_text));
            note->call_id = xstrdup(leader->call_id);
            note->failed = true;
            history_take(&replay->agent->conversation.history, note);
        }
        free(leader->call_id);
    }
    replay->leaders.len = 0;
}

static void note_writing(struct strlist *writing, const char *path)
{
    const char *last = writing->len ? writing->at[writing->len - 1] : "/";

    if (path && !str_eq((struct str){path, (size_t)(path_name(path) - path)},
                        (struct str){last, (size_t)(path_name(last) - last)}))
        strlist_add(writing, path);
}

void restore_tell_of_files(struct agent *agent)
{
    static const char note[] = "The user has undone or redone some work, so files may differ from "
                               "what this conversation shows. Read them before relying on them.";

    vec_each (item, &agent->inbox.items)
        if (str_is(buf_str(&item->text), note))
            return;
    inbox_post(&agent->inbox, INBOX_NOTE, str_of(note));
}

static bool apply(void *ctx, struct record *record)
{
    struct replay *replay = ctx;
    struct agent *agent = replay->agent;
    enum record_type type = record->type;

    if (type == RECORD_BATCH || type == RECORD_PROMPT || type == RECORD_CHECKPOINT)
        end_batch(replay);

    if (type == RECORD_CHECKPOINT) {
        replay->out_of_step = record->checkpoint.keeps_files;
        apply_checkpoint(agent, &record->checkpoint);
    } else if (type == RECORD_PROMPT) {
        set_prompt_count(&agent->conversation, record->prompt.prompts);
    } else if (type == RECORD_MESSAGE) {
        set_context(&agent->conversation, record->message.context, record->message.ambient);
        note_reads(agent, &record->message.brought);
        take_message(agent, &record->message.message);
    } else if (type == RECORD_ROUND) {
        apply_round(agent, &record->round);
    } else if (type == RECORD_CALL) {
        apply_call(replay, &record->call);
    } else if (type == RECORD_FINISH) {
        vec_each (message, &record->finish.messages)
            take_message(agent, message);
    } else if (type == RECORD_WRITE || type == RECORD_RESTORE) {
        note_writing(&replay->writing, record->write.change.path);
    } else if (type == RECORD_TURN || type == RECORD_RESTORED) {
        strlist_release(&replay->writing);
        replay->out_of_step = type == RECORD_RESTORED;
    }
    return true;
}

/* Replay from the last checkpoint before `until`. Returns as log_scan() does. */
static int replay_log(struct agent *agent, struct log *log, int64_t until, struct err *err)
{
    struct log_query query = {.until = until, .from_checkpoint = true};
    struct replay replay = {agent};

    agent->workspace.read_tracker.replaying = true;
    int damaged = log_scan(log, query, apply, &replay, err);
    agent->workspace.read_tracker.replaying = false;
    agent->workspace.read_tracker.has_gaps |= damaged != 0;
    end_batch(&replay);
    vec_each (path, &replay.writing)
        replace_tidy(*path);
    strlist_release(&replay.writing);
    if (replay.out_of_step)
        restore_tell_of_files(agent);
    free(replay.leaders.at);
    history_close(&agent->conversation.history);
    skill_restore_announced(&agent->workspace, &agent->conversation.history);
    nested_context_restore(&agent->workspace, &agent->conversation.history);
    return damaged;
}

static bool has_stand_ins(const struct history *history)
{
    vec_each (message, history) {
        if (mask_remains_in(buf_str(&(*message)->text)))
            return true;
        vec_each (call, &(*message)->calls)
            if (mask_remains_in(str_of(call->arguments)))
                return true;
    }
    return false;
}

int recorder_restore(struct agent *agent, struct log *log, struct err *err)
{
    int damaged = replay_log(agent, log, 0, err);

    /* The model must read files again before it overwrites them: the record with a file's text may
     * be lost, or hold a stand-in for a key that is gone, which would end up in the file. */
    if (damaged || has_stand_ins(&agent->conversation.history))
        read_tracker_clear(&agent->workspace.read_tracker);
    jobs_disown(&agent->workspace, &agent->conversation.history);
    return damaged;
}

int restore_earlier(struct agent *agent, struct log *log, int64_t offset, struct err *err)
{
    struct conversation present = agent->conversation;

    compaction_drop(&agent->compaction);
    agent->conversation =
        conversation_new(&agent->setup, &agent->toolset, &agent->workspace, &agent->events);
    strlist_release(&agent->workspace.announced_skills);
    strlist_release(&agent->workspace.context_folders);

    /* An `until` of 0 would be the end; only a damaged log has a prompt there. */
    int rc = offset ? replay_log(agent, log, offset, err) : 0;
    /* A checkpoint holds no read ranges, so a resumed session would have none either. */
    read_tracker_clear(&agent->workspace.read_tracker);
    if (rc < 0) {
        conversation_release(&agent->conversation);
        agent->conversation = present;
        return -1;
    }
    agent->conversation.prompts = present.prompts;
    conversation_release(&present);
    return 0;
}
