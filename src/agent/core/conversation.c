#include "agent/core/conversation.h"

#include "base/clock.h"
#include "config/keys.h"
#include "llm/stream/response_socket.h"

struct conversation conversation_new(const struct agent_setup *setup, const struct toolset *toolset,
                                     const struct workspace *workspace, struct events *events)
{
    const struct key *key = key_find("context.autoCompactThreshold");
    double threshold = config_real(setup->config, key->path);

    return (struct conversation){setup,
                                 toolset,
                                 workspace,
                                 events,
                                 response_socket_new(setup->loop, setup->http),
                                 .estimator.threshold = threshold > 0 ? threshold : key->unset};
}

void conversation_release(struct conversation *conversation)
{
    response_socket_free(conversation->socket);
    history_release(&conversation->history);
    strlist_release(&conversation->skills);
    free(conversation->system);
    free(conversation->ambient);
    free(conversation->model);
}

void conversation_grant_skill(const struct conversation *conversation, const struct skill *skill)
{
    AUTO(strlist) problems = {0};

    skill_grant(skill, conversation->setup->policy, &problems);
    vec_each (problem, &problems)
        events_notice(conversation->events, "skill %s: %s", skill->name, *problem);
}

char *conversation_context(const struct conversation *conversation)
{
    return xasprintf("%s%s", conversation->setup->context,
                     mcp_offer_instructions(conversation->toolset->offer));
}

void conversation_take_terms(const struct conversation *conversation, const char *who,
                             const struct launch_terms *terms)
{
    const struct agent_setup *setup = conversation->setup;
    AUTO(strlist) problems = {0};
    struct err why;

    policy_lend_rules(setup->policy, &terms->loans, &problems);
    vec_each (problem, &problems)
        events_notice(conversation->events, "%s: %s", who, *problem);
    if (terms->model && models_pin(setup->models, terms->model, terms->may_move, &why) < 0)
        events_notice(conversation->events, "%s stays on the present model: %s", who, why.text);
}

struct request conversation_request(const struct conversation *conversation,
                                    struct message *const *messages, size_t count)
{
    return (struct request){
        .system = conversation->system,
        .tools = conversation->toolset->schemas.at,
        .tool_count = conversation->toolset->schemas.len,
        .messages = messages,
        .message_count = count,
        .shows_thinking = conversation->setup->can_ask,
        .cache_key = conversation->setup->session_id,
    };
}

static int64_t system_est_tokens(const struct conversation *conversation)
{
    const struct agent_setup *setup = conversation->setup;

    return tokens_in(conversation->system ? strlen(conversation->system)
                                          : strlen(setup->instructions) + strlen(setup->context));
}

int64_t conversation_est_tokens(const struct conversation *conversation)
{
    return system_est_tokens(conversation) + conversation->toolset->est_tokens +
           conversation->history.tokens;
}

struct context_use conversation_use(const struct conversation *conversation)
{
    int64_t estimate = conversation_est_tokens(conversation);
    int64_t total = estimator_tokens(&conversation->estimator, estimate);
    struct context_use use = {
        .system = system_est_tokens(conversation) * total / estimate,
        .tools = conversation->toolset->est_tokens * total / estimate,
        .total = total,
        .window = models_current(conversation->setup->models)->window,
    };

    use.messages = total - use.system - use.tools;
    use.limit = estimator_limit(&conversation->estimator, use.window);
    return use;
}

struct round conversation_new_round(const struct conversation *conversation, enum purpose purpose,
                                    const struct endpoint *endpoint, int64_t est_tokens)
{
    const struct turn *turn = conversation->events->turn;
    struct round round = {
        .purpose = purpose,
        .index = turn->rounds,
        .endpoint = endpoint,
        .requested = endpoint,
        .est_tokens = est_tokens,
        .began = clock_ms(),
    };

    memcpy(round.turn_id, turn->id, TURN_ID_SIZE);
    return round;
}

void conversation_end_round(const struct conversation *conversation, struct round *round,
                            const struct reply *reply, const struct message *kept)
{
    round->reply = reply;
    round->usage = reply->usage;
    round->duration_ms = clock_ms() - round->began;
    /* A reply that was aborted has had its input read all the same. */
    if (!reply->usage.reported && (reply->message || reply->ttft_ms > 0)) {
        round->usage.input = estimator_tokens(&conversation->estimator, round->est_tokens);
        round->usage.output = reply->message ? message_tokens(reply->message) : 0;
    }
    round->cost = cost_of(round->endpoint, &round->usage);
    for (size_t i = 0; i < reply->void_count; i++) {
        struct cost wasted = cost_of(round->endpoint, &reply->void_usages[i]);
        round->cost.total += wasted.total;
        round->cost.cache_writes += wasted.cache_writes;
    }
    events_emit(conversation->events,
                (struct event){EVENT_ROUND_END, .round = round, .message = kept});
}
