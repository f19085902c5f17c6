/* An agent's life, and its operations outside a turn. turn.c has those on a turn. */
#include <assert.h>

#include "agent/hooks/hook_events.h"
#include "agent/internal.h"
#include "agent/prompt/system_prompt.h"
#include "agent/scheduler/approval_queue.h"
#include "agent/scheduler/early_steps.h"
#include "agent/turn.h"
#include "llm/wire/wire.h"

static void on_news(void *ctx, const struct inbox_item *item)
{
    struct agent *agent = ctx;

    events_emit(&agent->events, (struct event){EVENT_NOTICE, buf_str(&item->text),
                                               .routine = item->kind == INBOX_NEWS});
}

static void on_undo_notice(void *ctx, struct str text)
{
    struct agent *agent = ctx;

    events_emit(&agent->events, (struct event){EVENT_NOTICE, text});
}

static struct agent_shared *shared_new(struct agent *root)
{
    struct agent_shared *shared = xmalloc(sizeof *shared);

    *shared = (struct agent_shared){
        .root = root,
        .scheduler.call_limit = root->setup.limits.calls,
        .hook_runs = {&root->setup, &root->workspace, &root->events},
    };
    return shared;
}

static void shared_free(struct agent_shared *shared)
{
    hook_runs_release(&shared->hook_runs);
    free(shared->scheduler.batches.at);
    free(shared->scheduler.awaiting_approval.at);
    free(shared);
}

struct agent *agent_new(const struct agent_setup *setup)
{
    struct agent *agent = xcalloc(1, sizeof *agent);

    agent->setup = *setup;
    agent->shared = setup->parent ? setup->parent->shared : shared_new(agent);
    agent->conversation =
        conversation_new(&agent->setup, &agent->toolset, &agent->workspace, &agent->events);
    agent->inbox = (struct inbox){.on_news = setup->parent ? NULL : on_news, .ctx = agent};
    agent->hooks = (struct hook_scope){&agent->shared->hook_runs, &agent->setup, &agent->events};
    agent->side_requests.conversation = &agent->conversation;
    agent->compaction = (struct compaction){&agent->conversation, &agent->side_requests};
    agent->warm_up.requests = &agent->side_requests;
    agent->first_look = first_look_new(setup->loop);
    agent->machine = turn_machine_new(agent);
    agent->workspace = (struct workspace){
        .loop = setup->loop,
        .http = setup->http,
        .config = setup->config,
        .skills = setup->skills,
        .agent = agent,
        .inbox = &agent->inbox,
        .scratch = setup->scratch,
        .sandbox = setup->sandbox,
        .copies = setup->copies,
        .env = setup->env,
        .session_id = setup->session_id,
        .prompt_id = agent->events.turn->id,
        .buffers = setup->buffers,
    };
    if (!setup->parent)
        tracker_on_notice(setup->tracker, on_undo_notice, agent);
    if (setup->models->primary) /* `brisk undo` has no model, and takes no turn */
        toolset_refresh(&agent->toolset, &agent->setup);
    return agent;
}

static void on_quiet(void *ctx)
{
    struct agent *agent = ctx;
    task_fn *done = agent->when_quiet;

    if (warm_up_hang_up(&agent->warm_up, on_quiet, agent))
        return;
    if (!agent->setup.parent && early_steps_await_all(&agent->shared->scheduler, on_quiet, agent))
        return;
    /* Its threads borrow the policy's rules, which the session may now replace. */
    first_look_free(agent->first_look);
    agent->first_look = first_look_new(agent->setup.loop);
    agent->when_quiet = NULL;
    done(agent->quiet_ctx);
}

void agent_quieten(struct agent *agent, task_fn *done, void *ctx)
{
    agent->when_quiet = done;
    agent->quiet_ctx = ctx;
    compaction_drop(&agent->compaction);
    side_requests_cancel(&agent->side_requests, on_quiet, agent);
}

bool agent_end_session(struct agent *agent, const char *reason, task_fn *done, void *ctx)
{
    if (turn_machine_end_session(agent->machine))
        hooks_session_end(&agent->hooks, reason);
    return hook_runs_wind_up(&agent->shared->hook_runs, done, ctx);
}

void agent_free(struct agent *agent)
{
    if (!agent)
        return;
    assert(agent_is_idle(agent) && !agent->side_requests.all.len && !agent->warm_up.connecting);
    compaction_drop(&agent->compaction);
    if (!agent->setup.parent) {
        tracker_on_notice(agent->setup.tracker, NULL, NULL);
        shared_free(agent->shared);
    }
    first_look_free(agent->first_look);
    workspace_release(&agent->workspace);
    toolset_release(&agent->toolset);
    conversation_release(&agent->conversation);
    inbox_release(&agent->inbox);
    free(agent->machine);
    free(agent->events.subscribers.at);
    free(agent->side_requests.all.at);
    free(agent);
}

void agent_subscribe(struct agent *agent, event_fn *listen, void *ctx)
{
    vec_push(&agent->events.subscribers, (struct subscriber){listen, ctx});
}

void agent_answer(struct agent *agent, bool approved, const char *reason)
{
    approval_queue_answer(&agent->shared->scheduler, approved, reason);
}

void agent_answer_amended(struct agent *agent, const char *arguments)
{
    approval_queue_amend(&agent->shared->scheduler, arguments);
}

void agent_reconsider(struct agent *agent)
{
    approval_queue_reconsider(&agent->shared->scheduler);
}

void agent_set_effort(struct agent *agent, enum effort effort)
{
    struct conversation *conversation = &agent->conversation;

    if (conversation->history.len && !conversation->cache_break &&
        !wire_effort_keeps_cache(agent->setup.models->primary, effort))
        conversation->cache_break = "effort_change";
    registry_set_effort(agent->setup.models->registry, effort);
}

static struct digest context_digest(const struct agent *agent)
{
    AUTO_FREE char *context = conversation_context(&agent->conversation);

    return digest_of(str_of(context));
}

bool agent_withdraw_prompt(struct agent *agent)
{
    struct conversation *conversation = &agent->conversation;

    if (conversation->prompt_in_summary || conversation->prompt_index >= conversation->history.len)
        return false;
    compaction_drop(&agent->compaction);
    history_truncate(&conversation->history, conversation->prompt_index);
    xstrset(&conversation->ambient, NULL); /* it may have come with that prompt */
    system_prompt_checkpoint(conversation, &agent->workspace, "refusal");
    if (agent->events.turn->calls)
        inbox_post(&agent->inbox, INBOX_NOTE,
                   STR("A request that was refused midway is left out of this conversation. Its "
                       "calls may have changed files, so read them before relying on them."));
    return true;
}

void agent_amend_context(struct agent *agent, const char *context, struct str addition)
{
    struct digest before = context_digest(agent);

    agent->setup.context = context;
    if (!addition.len || !digest_eq(&before, &agent->conversation.context))
        return;
    agent->conversation.context = context_digest(agent);
    inbox_postf(&agent->inbox, INBOX_NOTE, "A new standing instruction from the user: %.*s",
                STR_ARG(addition));
}

void agent_grant_skills(struct agent *agent)
{
    vec_each (name, &agent->conversation.skills) {
        const struct skill *skill = skills_find(agent->setup.skills, *name);
        if (skill)
            conversation_grant_skill(&agent->conversation, skill);
    }
}

void agent_warm_up(struct agent *agent, bool typing)
{
    if (!agent_is_idle(agent) || agent->when_quiet)
        return;
    turn_machine_start_session(agent->machine);
    if (config_flag(agent->setup.config, "shortcuts.firstLook") && !agent->setup.buffers)
        first_look_prepare(agent->first_look, agent->setup.policy);
    if (warm_up_wants_prefill(&agent->warm_up, typing)) {
        turn_machine_settle_prompt(agent->machine);
        warm_up_prefill(&agent->warm_up);
    } else {
        warm_up_connect(&agent->warm_up);
    }
}

bool agent_is_idle(const struct agent *agent)
{
    return !agent->events.turn->running;
}

const struct tool *const *agent_tools(const struct agent *agent)
{
    return agent->toolset.tools.at;
}

const struct inbox *agent_inbox(const struct agent *agent)
{
    return &agent->inbox;
}

struct workspace *agent_workspace(struct agent *agent)
{
    return &agent->workspace;
}

struct context_use agent_context_use(const struct agent *agent)
{
    return conversation_use(&agent->conversation);
}
