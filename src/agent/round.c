#include "agent/round.h"

#include <inttypes.h>

#include "llm/endpoint/profile.h"
#include "llm/stream/stream.h"
#include "llm/wire/wire.h"
#include "tools/finish.h"

/* The fast model may stay silent for twice what the primary last took, and at least this. */
#define MIN_FAST_PATIENCE_MS 2000

#define INTERRUPTION_MARK "\n\n(Cut off here: the reply was stopped.)"

static void emit(const struct round_run *run, enum event_kind kind, struct str text)
{
    events_emit(run->conversation->events, (struct event){kind, text});
}

static void give_up_on_fast(struct round_run *run, enum fallback reason)
{
    if (!run->plan.fallback)
        run->plan.fallback = reason;
    stream_cancel(run->stream);
}

static void on_impatience(void *ctx)
{
    give_up_on_fast(ctx, FALLBACK_TIMEOUT);
}

static void renew_patience(struct round_run *run)
{
    if (run->plan.fast)
        timer_start(run->patience, MAX(2 * (int64_t)run->plan.usual_ttft_ms, MIN_FAST_PATIENCE_MS));
}

/* Text that may be dropped is held back from a front end that cannot take it back. */
static bool holds_text(const struct round_run *run)
{
    return run->plan.fast && !run->conversation->setup->can_retract;
}

static void on_text(void *ctx, struct str delta)
{
    struct round_run *run = ctx;

    renew_patience(run);
    buf_add(&run->shown, delta);
    if (!holds_text(run))
        emit(run, EVENT_TEXT, delta);
}

static void on_reasoning(void *ctx, struct str delta)
{
    struct round_run *run = ctx;

    renew_patience(run);
    if (!run->plan.fast)
        emit(run, EVENT_REASONING, delta);
}

static void on_call_begun(void *ctx, const char *name)
{
    struct round_run *run = ctx;

    run->handler->call_begun(run->ctx);
    if (run->plan.fast) {
        give_up_on_fast(run, FALLBACK_TOOL_CALL);
        return;
    }
    mcp_offer_expect(run->conversation->toolset->offer, name);
    emit(run, EVENT_CALL_NAMED, str_of(name));
}

static void on_call_closed(void *ctx, size_t index, const struct tool_call *call)
{
    struct round_run *run = ctx;

    if (!round_shows_call(&run->round, call))
        return;
    if (!run->plan.fast && config_flag(run->conversation->setup->config, "shortcuts.streamAhead"))
        run->handler->call_closed(run->ctx, call);
}

static void on_retry(void *ctx, int number, int64_t wait_ms, const char *cause)
{
    struct round_run *run = ctx;
    AUTO_FREE char *text =
        xasprintf("%s; retry %d in %.1f s", cause, number, (double)wait_ms / 1000);

    buf_truncate(&run->shown, 0);
    run->handler->retry(run->ctx);
    emit(run, EVENT_RETRY, str_of(text));
}

static enum fallback fault_of_fast_reply(const struct reply *reply)
{
    if (reply->message && (reply->message->calls.len || reply->garbled_call))
        return FALLBACK_TOOL_CALL;
    if (reply->end != REPLY_COMPLETE || !str_trim(buf_str(&reply->message->text)).len)
        return FALLBACK_ERROR;
    return FALLBACK_NONE;
}

static void keep_fast_reply(struct round_run *run, struct message *message)
{
    /* The primary could not check another model's thoughts or signatures. */
    buf_release(&message->reasoning);
    xstrset(&message->reasoning_key, NULL);
    xstrset(&message->opaque, NULL);
    if (holds_text(run))
        emit(run, EVENT_TEXT, buf_str(&message->text));
}

/* The user may refer to what they have read. Provisional text is taken back, and leaves no trace.
 */
static struct message *interrupted_message(const struct round_run *run)
{
    if (run->round.provisional || !str_trim(buf_str(&run->shown)).len)
        return NULL;

    struct message *message = message_new(ROLE_ASSISTANT, buf_str(&run->shown));
    buf_adds(&message->text, INTERRUPTION_MARK);
    return message;
}

static void tell_of_cut_prompt(struct conversation *conversation, const struct reply *reply)
{
    if (!reply->unread_prompt || conversation->told_of_cut)
        return;
    conversation->told_of_cut = true;
    events_notice(
        conversation->events,
        "the server seems to have cut the prompt: about %" PRId64
        " tokens were sent, and it read %" PRId64
        ". Raise its context length, or set generationConfig.contextWindowSize to that length",
        reply->unread_prompt, reply->usage.input);
}

static void watch_cache(struct round_run *run, struct round *round, const struct reply *reply)
{
    struct conversation *conversation = run->conversation;
    struct endpoint *endpoint = run->endpoint;

    round->reply = reply;

    const struct cache_bet *lost =
        cache_watch_see(&conversation->cache_watch, round, &run->request);
    if (!lost)
        return;
    round->cache_break = lost->reason;
    cache_bet_withdraw(lost, endpoint);
    events_notice(conversation->events, "%s lost the prompt cache of %s, so brisk stops doing that",
                  lost->deed, endpoint->model);
}

/* Without a checkpoint, a resumed session would send what the server has refused once more. */
static void save_rewrite(struct round_run *run, struct round *round)
{
    static const char reason[] = "refused_content";

    history_recount(&run->conversation->history);
    round->est_tokens = conversation_est_tokens(run->conversation);
    if (!round->cache_break)
        round->cache_break = reason;
    emit(run, EVENT_CHECKPOINT, str_of(reason));
}

static void on_reply(void *ctx, struct reply *reply)
{
    struct round_run *run = ctx;
    struct round round = run->round; /* a copy, since `done` may start the next round */
    struct round_outcome outcome = {&round, reply, run->request.max_output};
    bool cheap = run->request.without_thinking || run->request.without_calls;

    timer_free(run->patience);
    run->stream = NULL;
    if (run->cancelled && run->plan.fast)
        run->plan.fallback = FALLBACK_NONE;
    else if (run->plan.fast && !run->plan.fallback)
        run->plan.fallback = fault_of_fast_reply(reply);
    outcome.fallback = run->plan.fallback;
    outcome.dropped =
        run->plan.fast ? outcome.fallback != FALLBACK_NONE : cheap && reply->end == REPLY_FAILED;
    if (run->plan.fast && !outcome.dropped && reply->message)
        keep_fast_reply(run, reply->message);
    if (reply->end == REPLY_CANCELLED)
        round.interrupted = interrupted_message(run);
    buf_release(&run->shown);
    round.fallback_reason = fallback_name(outcome.fallback);
    if (reply->rewrote)
        save_rewrite(run, &round);
    if (!run->plan.fast)
        watch_cache(run, &round, reply);
    conversation_end_round(run->conversation, &round, reply,
                           outcome.dropped ? NULL : reply->message);
    tell_of_cut_prompt(run->conversation, reply);
    run->handler->done(run->ctx, &outcome);
}

static void economise(const struct config *config, const struct endpoint *endpoint,
                      struct request *request)
{
    uint64_t traits = endpoint_traits(endpoint);

    request->without_thinking = traits & TRAIT_FREE_THINKING_SWITCH &&
                                config_flag(config, "shortcuts.summaryWithoutThinking");
    request->without_calls =
        traits & TRAIT_FREE_TOOL_CHOICE && config_flag(config, "shortcuts.summaryWithoutTools");
    request->one_try |= request->without_thinking || request->without_calls;
}

/* Why a request to `endpoint` does not extend the conversation's last one; or NULL. */
static const char *take_cache_break(struct conversation *conversation,
                                    const struct endpoint *endpoint)
{
    const char *reason = conversation->cache_break;

    if (!reason && conversation->model && !streq(conversation->model, endpoint->model))
        reason = "model_switch";
    xstrset(&conversation->model, endpoint->model);
    conversation->cache_break = NULL;
    return reason;
}

void round_start(struct round_run *run, const struct round_plan *plan)
{
    static const struct stream_handler handler = {
        on_text, on_reasoning, on_call_begun, on_call_closed, on_retry, on_reply,
    };
    struct conversation *conversation = run->conversation;
    const struct agent_setup *setup = conversation->setup;
    struct history *history = &conversation->history;
    struct endpoint *endpoint = plan->fast ? setup->models->fast : models_current(setup->models);
    int64_t size = conversation_est_tokens(conversation);

    *run = (struct round_run){conversation, run->handler, run->ctx, *plan};
    run->endpoint = endpoint;
    run->patience = timer_new(setup->loop, on_impatience, run);
    renew_patience(run);

    run->request = conversation_request(conversation, history->at, history->len);
    run->request.joined = plan->fast ? NULL : &history->joined;
    run->request.one_try = run->request.without_earlier_reasoning = plan->fast;
    run->request.socket = plan->fast ? NULL : conversation->socket;
    run->request.has_fallback = models_has_fallback(setup->models);
    run->request.for_display = setup->can_retract;
    run->request.max_output = estimator_output_cap(&conversation->estimator, size, endpoint);
    if (plan->cheap_summary)
        economise(setup->config, endpoint, &run->request);

    run->round = conversation_new_round(conversation, PURPOSE_TURN, endpoint, size);
    run->round.requested = plan->requested ? plan->requested : endpoint;
    run->round.offers_finish = toolset_find(conversation->toolset, tool_finish.schema.name);
    run->round.workspace = conversation->workspace;
    run->round.provisional = plan->fast || plan->provisional;
    run->round.cache_break = plan->fast ? "fast_route" : take_cache_break(conversation, endpoint);
    run->stream = stream_start(setup->loop, setup->http, endpoint, &run->request, &handler, run);
    events_emit(conversation->events, (struct event){EVENT_ROUND_BEGIN, .round = &run->round});
}

void round_cancel(struct round_run *run)
{
    run->cancelled = true;
    if (run->stream)
        stream_cancel(run->stream);
}
