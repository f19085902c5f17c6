#include "agent/core/toolset.h"

#include "policy/rule.h"
#include "tools/finish.h"
#include "tools/retry.h"
#include "tools/todo_write.h"

#define SCHEMA_FRAME_TOKENS 20

/* Ten thousand cached tokens cost less than the round that looking up a schema takes. */
#define MCP_MAX_TOKENS 10000
#define MCP_WINDOW_SHARE 10

bool toolset_admits(const struct agent_def *agent_def, const char *tool)
{
    return !rule_list_names_tool(&agent_def->withheld, VERDICT_DENY, tool) &&
           (!agent_def->tools.len || rule_list_names_tool(&agent_def->tools, VERDICT_ALLOW, tool));
}

static bool admits(const void *agent_def, const char *tool)
{
    return !agent_def || toolset_admits(agent_def, tool);
}

/* A subagent cannot start subagents, question the user or give the session's answer. */
static bool is_for_root(const struct tool *tool)
{
    return streq(tool->schema.name, "agent") || tool->asks_user || tool->is_final_answer;
}

static bool offers_finish(const struct agent_setup *setup)
{
    return config_flag(setup->config, "shortcuts.finish") && !setup->always_summarize &&
           !policy_bans_tool(setup->policy, tool_finish.schema.name);
}

static bool offers_retry(const struct toolset *toolset, const struct agent_setup *setup)
{
    bool has_use = false;

    vec_each (tool, &toolset->tools)
        has_use |= tool_may_be_retried(*tool);
    return has_use && config_flag(setup->config, "shortcuts.retry") &&
           !policy_bans_tool(setup->policy, tool_retry.schema.name);
}

static size_t mcp_budget(const struct agent_setup *setup)
{
    int64_t usual = MIN(models_current(setup->models)->window / MCP_WINDOW_SHARE, MCP_MAX_TOKENS);
    int64_t budget = json_int(config_value(setup->config, "mcp.toolTokens"), NULL, usual);

    return (size_t)MIN(MAX(budget, 0), INT32_MAX);
}

static void add(struct toolset *toolset, const struct tool *tool)
{
    const struct tool_schema *schema = &tool->schema;

    vec_push(&toolset->tools, tool);
    vec_push(&toolset->schemas, *schema);
    toolset->est_tokens +=
        SCHEMA_FRAME_TOKENS + tokens_in(strlen(schema->description) + strlen(schema->parameters));
}

void toolset_refresh(struct toolset *toolset, const struct agent_setup *setup)
{
    struct mcp_offer_options terms = {setup->policy, mcp_budget(setup), admits, setup->agent_def};

    if (toolset->offer && toolset->lists_questions == setup->lists_questions &&
        mcp_offer_is_current(toolset->offer, terms.budget))
        return;
    toolset_release(toolset);
    *toolset = (struct toolset){.offer = mcp_offer_new(setup->mcp, &terms)};
    for (const struct tool *const *tool = setup->tools; *tool; tool++)
        if (admits(setup->agent_def, (*tool)->schema.name) &&
            !(setup->parent && is_for_root(*tool)) &&
            (setup->lists_questions || !(*tool)->asks_user))
            add(toolset, tool_variant(*tool, setup->config));
    if (offers_retry(toolset, setup))
        add(toolset, &tool_retry);
    if (toolset->tools.len && offers_finish(setup))
        add(toolset, &tool_finish);
    for (const struct tool *const *tool = mcp_offer_tools(toolset->offer); *tool; tool++)
        add(toolset, *tool);
    vec_push(&toolset->tools, NULL);
    toolset->lists_questions = setup->lists_questions;
    toolset->takes_todos = !policy_bans_tool(setup->policy, tool_todo_write.schema.name);
}

void toolset_release(struct toolset *toolset)
{
    mcp_offer_free(toolset->offer);
    free(toolset->tools.at);
    free(toolset->schemas.at);
}

const struct tool *toolset_find(const struct toolset *toolset, const char *name)
{
    for (const struct tool *const *tool = toolset->tools.at; *tool; tool++)
        if (streq((*tool)->schema.name, name))
            return *tool;
    if (toolset->takes_todos && streq(name, tool_todo_write.schema.name))
        return &tool_todo_write;
    return mcp_offer_find(toolset->offer, name);
}
