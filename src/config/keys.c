#include "config/keys.h"

#include <string.h>
#include <strings.h>

#include "base/str.h"

#define GENERATION "model.generationConfig."

/* Trust reasons that several keys share. */
static const char redirect[] = "choose where requests and keys go";
static const char other_server[] = "use a model at another server";
static const char alter_requests[] = "change what is sent to the model's server";
static const char raise_limit[] = "raise a limit";
static const char no_sandbox[] = "do without a sandbox";
static const char sandbox_network[] = "let the sandbox use the network";
static const char show_ignored[] = "show ignored files";
static const char limit_undo[] = "change what is kept for undo";
static const char report[] = "send or store usage data";

static const struct key keys[] = {
    {"security.auth.selectedType", KEY_TEXT, SAFE_NEVER, redirect},
    {"security.auth.apiKey", KEY_TEXT, SAFE_NEVER, redirect},
    {"security.auth.baseUrl", KEY_TEXT, SAFE_NEVER, redirect},
    {"security.auth.enforcedType", KEY_TEXT, SAFE_NEVER, redirect},
    {"security.folderTrust.enabled", KEY_FLAG, SAFE_IF_ON, "overrule your distrust of folders"},
    {"modelProviders", KEY_PROVIDERS, SAFE_NEVER, redirect},
    {"providerProtocol", KEY_OBJECT, SAFE_NEVER, redirect},
    {"proxy", KEY_TEXT, SAFE_NEVER, redirect},
    {"deadConnectionMs", KEY_INTEGER, SAFE_ALWAYS, .unset = 20000},
    {"env", KEY_OBJECT, SAFE_NEVER, "set a variable"},

    {"model.name", KEY_TEXT, SAFE_IF_SAME_SERVER, other_server},
    {"model.local", KEY_FLAG, SAFE_NEVER, "start a model server"},
    {"model.provider", KEY_TEXT, SAFE_NEVER, redirect},
    {"model.baseUrl", KEY_TEXT, SAFE_NEVER, redirect},
    {"model.reasoningEffort", KEY_TEXT, SAFE_ALWAYS},
    {"model.maxSessionTurns", KEY_INTEGER, SAFE_IF_LOWER, raise_limit, .unset = -1},
    {"model.maxToolCalls", KEY_INTEGER, SAFE_IF_LOWER, raise_limit, .unset = -1},
    {"model.maxToolCallsPerTurn", KEY_INTEGER, SAFE_IF_LOWER, raise_limit},
    {"model.sessionTokenLimit", KEY_INTEGER, SAFE_IF_LOWER, raise_limit},
    {"model.maxWallTimeSeconds", KEY_NUMBER, SAFE_IF_LOWER, raise_limit, .unset = -1},
    {GENERATION "timeout", KEY_INTEGER, SAFE_ALWAYS},
    {GENERATION "streamIdleTimeoutMs", KEY_INTEGER, SAFE_ALWAYS},
    {GENERATION "maxRetries", KEY_INTEGER, SAFE_ALWAYS},
    {GENERATION "retryInitialDelayMs", KEY_INTEGER, SAFE_ALWAYS},
    {GENERATION "rateLimitWaitMs", KEY_INTEGER, SAFE_ALWAYS},
    {GENERATION "webSocket", KEY_FLAG, SAFE_ALWAYS},
    {GENERATION "toolResultContentFormat", KEY_TEXT, SAFE_ALWAYS},
    {GENERATION "enableCacheControl", KEY_FLAG, SAFE_ALWAYS},
    {GENERATION "cacheRetention", KEY_TEXT, SAFE_NEVER, "pay more for requests"},
    {GENERATION "fastTier", KEY_FLAG, SAFE_IF_OFF, "pay more for requests"},
    {GENERATION "prices", KEY_OBJECT, SAFE_NEVER, "change the costs that are shown"},
    {GENERATION "thinkingMandatory", KEY_FLAG, SAFE_ALWAYS},
    {GENERATION "modalities", KEY_OBJECT, SAFE_ALWAYS},
    {GENERATION "contextWindowSize", KEY_INTEGER, SAFE_ALWAYS},
    {GENERATION "samplingParams", KEY_OBJECT, SAFE_IF_NUMBERS, alter_requests},
    {GENERATION "extra_body", KEY_OBJECT, SAFE_NEVER, alter_requests},
    {GENERATION "customHeaders", KEY_OBJECT, SAFE_NEVER, alter_requests},

    {"permissions.allow", KEY_UNION, SAFE_NEVER, "allow calls without asking"},
    {"permissions.ask", KEY_UNION, SAFE_ALWAYS},
    {"permissions.deny", KEY_UNION, SAFE_ALWAYS},
    {"tools.approvalMode", KEY_MODE, SAFE_IF_STRICTER, "ask for approval less often"},
    {"tools.core", KEY_LIST, SAFE_IF_SUBSET, "offer more tools"},
    {"tools.sandbox", KEY_TEXT, SAFE_IF_ON, no_sandbox},
    {"tools.sandboxImage", KEY_TEXT, SAFE_IF_ON, no_sandbox},
    {"tools.sandboxNetwork", KEY_FLAG, SAFE_IF_OFF, sandbox_network},
    {"tools.executionSandbox.filesystem", KEY_TEXT, SAFE_IF_ON, no_sandbox},
    {"tools.executionSandbox.network", KEY_TEXT, SAFE_NEVER, sandbox_network},
    {"tools.shell.defaultTimeoutMs", KEY_INTEGER, SAFE_IF_LOWER, raise_limit, .unset = 120000},
    {"tools.truncateToolOutputThreshold", KEY_INTEGER, SAFE_IF_LOWER, raise_limit, .unset = 50000},
    {"tools.truncateToolOutputLines", KEY_INTEGER, SAFE_IF_LOWER, raise_limit, .unset = 2000},
    {"tools.postExecAllowlist", KEY_OBJECT, SAFE_NEVER, "let a tool's result stand as the answer"},

    {"hooks", KEY_HOOKS, SAFE_NEVER, "run hooks"},
    {"disableAllHooks", KEY_FLAG, SAFE_NEVER, "turn hooks on or off"},
    {"stopHookBlockingCap", KEY_INTEGER, SAFE_NEVER, raise_limit},
    {"mcpServers", KEY_SERVERS, SAFE_NEVER, "start an MCP server"},
    {"mcp.allowed", KEY_LIST, SAFE_IF_WITHIN, "allow more MCP servers"},
    {"mcp.excluded", KEY_UNION, SAFE_ALWAYS},
    {"mcp.waitMs", KEY_INTEGER, SAFE_NEVER, "change how long MCP servers are waited for",
     .unset = 4000},
    {"mcp.toolTokens", KEY_INTEGER, SAFE_NEVER, "change how much room MCP tools get"},

    {"context.fileName", KEY_LIST, SAFE_ALWAYS},
    {"context.includeDirectories", KEY_UNION, SAFE_NEVER, "add folders to the workspace"},
    {"context.autoCompactThreshold", KEY_NUMBER, SAFE_ALWAYS, .unset = 0.85},
    {"context.fileFiltering.respectGitIgnore", KEY_FLAG, SAFE_IF_ON, show_ignored, .unset = true},
    {"context.fileFiltering.respectQwenIgnore", KEY_FLAG, SAFE_IF_ON, show_ignored, .unset = true},
    {"context.fileFiltering.customIgnoreFiles", KEY_UNION, SAFE_ALWAYS},
    {"skills.directories", KEY_UNION, SAFE_NEVER, "load skills from other folders"},
    {"skills.disabled", KEY_UNION, SAFE_ALWAYS},
    {"skills.disabledLevels", KEY_UNION, SAFE_ALWAYS},
    {"skills.defaultDisabled", KEY_UNION, SAFE_ALWAYS},
    {"skills.enabled", KEY_UNION, SAFE_NEVER, "turn skills on"},
    {"slashCommands.disabled", KEY_UNION, SAFE_ALWAYS},

    {"general.chatRecording", KEY_FLAG, SAFE_NEVER, "turn the session log on or off",
     .unset = true},
    {"general.keepSessionsDays", KEY_INTEGER, SAFE_NEVER, "remove old sessions"},
    {"undo.commands", KEY_FLAG, SAFE_IF_ON, limit_undo, .unset = true},
    {"undo.maxDays", KEY_INTEGER, SAFE_NEVER, limit_undo, .unset = 30},
    {"undo.maxSizeMB", KEY_INTEGER, SAFE_NEVER, limit_undo, .unset = 2048},
    {"telemetry.enabled", KEY_FLAG, SAFE_IF_OFF, report},
    {"telemetry.otlpEndpoint", KEY_TEXT, SAFE_NEVER, report},
    {"telemetry.otlpProtocol", KEY_TEXT, SAFE_NEVER, report},
    {"telemetry.outfile", KEY_TEXT, SAFE_NEVER, report},

    {"modelFallbacks", KEY_TEXT, SAFE_NEVER, other_server},
    {"fastModel", KEY_TEXT, SAFE_IF_SAME_SERVER, other_server},
    {"alwaysSummarize", KEY_FLAG, SAFE_ALWAYS},
    {"summaryTierStrategy", KEY_TEXT, SAFE_ALWAYS},
    {"general.terminalBell", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"ui.accessibility.screenReader", KEY_FLAG, SAFE_ALWAYS},
    {"ui.compactMode", KEY_FLAG, SAFE_ALWAYS},
    {"experimental.emitToolUseSummaries", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.streamAhead", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.firstLook", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.finish", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.lookAhead", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.skillSteps", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.earlySteps", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.fusedCalls", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.lineEdits", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.retry", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.summarizing", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.summaryWithoutThinking", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.summaryWithoutTools", KEY_FLAG, SAFE_ALWAYS},
    {"shortcuts.backgroundCompaction", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.batchingGuidance", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.warmConnection", KEY_FLAG, SAFE_ALWAYS, .unset = true},
    {"shortcuts.warmCache", KEY_TEXT, SAFE_NEVER, "choose when prompts are sent ahead"},
};

static const struct {
    const char *old, *now;
} spellings[] = {
    {"tools.allowed", "permissions.allow"},
    {"tools.exclude", "permissions.deny"},
    {"tools.disabled", "permissions.deny"},
    /* From before the keys were grouped. */
    {"allowedTools", "permissions.allow"},
    {"excludeTools", "permissions.deny"},
    {"allowMCPServers", "mcp.allowed"},
    {"excludeMCPServers", "mcp.excluded"},
    {"coreTools", "tools.core"},
    {"approvalMode", "tools.approvalMode"},
    {"sandbox", "tools.sandbox"},
    {"includeDirectories", "context.includeDirectories"},
    {"contextFileName", "context.fileName"},
    {"maxSessionTurns", "model.maxSessionTurns"},
    {"selectedAuthType", "security.auth.selectedType"},
    {"enforcedAuthType", "security.auth.enforcedType"},
    {"sessionTokenLimit", "model.sessionTokenLimit"},
    {"folderTrust", "security.folderTrust.enabled"},
    {"accessibility", "ui.accessibility"},
    {"contentGenerator", "model.generationConfig"},
    {"fileFiltering", "context.fileFiltering"},
    /* These two are group names now, and an older file may still give them a single value. */
    {"model", "model.name"},
    {"telemetry", "telemetry.enabled"},
};

const struct key *key_at(size_t index)
{
    return index < COUNT_OF(keys) ? &keys[index] : NULL;
}

static bool is_below(const char *group, const char *path)
{
    size_t len = strlen(group);

    return strncasecmp(group, path, len) == 0 && path[len] == '.';
}

const char *key_respell(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcasecmp(spellings[i].old, path) == 0)
            return spellings[i].now;
    return path;
}

const struct key *key_find(const char *path)
{
    path = key_respell(path);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcasecmp(keys[i].path, path) == 0)
            return &keys[i];
    return NULL;
}

const struct key *key_covering(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].type >= KEY_OBJECT && is_below(keys[i].path, path))
            return &keys[i];
    return key_find(path);
}

bool key_leads_to_model(const struct key *key)
{
    return key->trust_reason == redirect || streq(key->path, "env") ||
           (is_below("model", key->path) && key->trust_reason != raise_limit);
}

bool key_can_restrict(const struct key *key)
{
    return key->trust_rule == SAFE_IF_ON || key->trust_rule == SAFE_IF_STRICTER ||
           key->trust_rule == SAFE_IF_LOWER || key->trust_rule == SAFE_IF_SUBSET ||
           key->trust_rule == SAFE_IF_WITHIN ||
           (key->trust_rule == SAFE_ALWAYS && key->type == KEY_UNION);
}

bool key_is_group(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (is_below(path, keys[i].path))
            return true;
    return false;
}
