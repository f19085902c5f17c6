#include "agent/scheduler/scheduled_call.h"

#include "agent/hooks/tool_hooks.h"
#include "agent/scheduler/call_checkpoint.h"
#include "base/clock.h"
#include "base/utf8.h"
#include "tools/core/aliases.h"
#include "tools/lookahead/lookahead.h"
#include "tools/nested_context.h"
#include "tools/retry.h"
#include "tools/shell/job_control.h"
#include "tools/shell/run_shell_command.h"
#include "tools/skill.h"

#define MAX_QUOTED_BYTES 200
#define MAX_AMENDMENT_BYTES (4 * KIB) /* of amended arguments, as the model is told them */

/* A call that ends before its plan has no subject yet, so its main argument stands in. A skill gets
 * none: its subject goes into telemetry, so it must be a real skill's name. */
static void ensure_subject(struct call *call)
{
    static const char *const keys[] = {"command", "file_path", "pattern", "url"};

    for (size_t i = 0; i < COUNT_OF(keys) && !call->subject; i++)
        call->subject = xstrdup(json_cstr(call->args, keys[i]));
}

static void finish(struct scheduled_call *scheduled, enum call_status status, struct str text)
{
    const struct call_info *info = &scheduled->info;
    struct message *result = message_new(ROLE_TOOL, STR(""));

    if (info->call)
        ensure_subject(info->call);
    if (info->leader) {
        bool is_command = info->tool && info->tool->kind == TOOL_EXECUTE;
        const char *subject = info->call ? info->call->subject : NULL;
        buf_addf(&result->text, "\n\n%s ", is_command ? "$" : info->request.name);
        utf8_mend(&result->text, str_of(subject ? subject : info->request.arguments));
        buf_addc(&result->text, '\n');
    }
    utf8_mend(&result->text, str_trim(text).len ? text : STR("(no output)"));
    result->failed = status != CALL_OK;
    scheduled->result = result;
    scheduled->info.status = status;
    scheduled->stage = STAGE_FINISHED;
    call_checkpoint_leave(scheduled);
}

void scheduled_take_result(struct scheduled_call *scheduled, enum call_status status)
{
    AUTO(buf) text = BUF_INIT;

    result_add_for_model(&scheduled->info.call->result, &text);
    finish(scheduled, status, buf_str(&text));
}

void scheduled_give_up(struct scheduled_call *scheduled, enum call_status status,
                       const char *format, ...)
{
    AUTO(buf) text = BUF_INIT;
    va_list args;

    va_start(args, format);
    buf_vaddf(&text, format, args);
    va_end(args);
    finish(scheduled, status, buf_str(&text));
}

static void refuse_unknown_tool(struct scheduled_call *scheduled)
{
    const struct call_env *env = scheduled->env;
    const char *name = scheduled->info.request.name;
    AUTO(buf) known = BUF_INIT;

    vec_each (schema, &env->toolset->schemas) {
        buf_separate(&known, ", ");
        buf_adds(&known, schema->name);
    }
    scheduled_give_up(scheduled, CALL_FAILED, "There is no tool `%s` here. The tools: %s.", name,
                      known.len ? known.ptr : "none");
    if (policy_bans_tool(env->setup->policy, name)) {
        scheduled->info.status = CALL_REFUSED;
        scheduled->info.ask_reason = xstrdup("the tool is turned off");
    }
}

/* Turn a request into the one that is meant, which is all that rules, hooks and the user see of it.
 * Returns its tool, or NULL. */
static const struct tool *interpret(const struct call_env *env, struct tool_call *request)
{
    const struct toolset *toolset = env->toolset;

    retry_unwrap(env->workspace, request);
    mcp_offer_unwrap(toolset->offer, request);
    if (!toolset_find(toolset, request->name) && alias_tool(request->name))
        xstrset(&request->name, alias_tool(request->name));

    const struct tool *tool = toolset_find(toolset, request->name);
    if (tool)
        alias_arguments(tool, request);
    return tool == &tool_run_shell_command && job_control_claims(request->arguments)
               ? &tool_job_control
               : tool;
}

struct scheduled_call *scheduled_new(const struct call_env *env, const struct tool_call *request,
                                     const struct call_info *leader)
{
    struct scheduled_call *scheduled = xcalloc(1, sizeof *scheduled);
    struct call_info *info = &scheduled->info;
    int64_t limit = env->scheduler->call_limit;
    struct err err;

    scheduled->env = env;
    info->leader = leader;
    info->barrier = true;
    info->request = tool_call_copy(request);
    info->tool = interpret(env, &info->request);
    scheduled->counted = !info->tool || !info->tool->is_final_answer;
    scheduled->over_limit = scheduled->counted && ++env->scheduler->calls > limit && limit >= 0;

    if (request->fault)
        finish(scheduled, CALL_FAILED, str_of(request->fault));
    else if (!info->tool)
        refuse_unknown_tool(scheduled);
    else if (!(info->call = call_new(info->tool, info->request.arguments, &err)) ||
             alias_check(info->call, &err) < 0)
        finish(scheduled, CALL_FAILED, str_of(err.text));
    return scheduled;
}

void scheduled_free(struct scheduled_call *scheduled)
{
    call_checkpoint_leave(scheduled);
    tool_call_release(&scheduled->info.request);
    call_free(scheduled->info.call);
    message_free(scheduled->result);
    buf_release(&scheduled->hook_words);
    strlist_release(&scheduled->info.always_rules);
    strlist_release(&scheduled->info.prefix_rules);
    free(scheduled->written);
    free(scheduled->judgement);
    free(scheduled->hook_reason);
    free(scheduled->info.ask_reason);
    free(scheduled);
}

bool scheduled_stands_for(const struct scheduled_call *scheduled, const struct tool_call *request)
{
    AUTO(tool_call) meant = tool_call_copy(request);

    interpret(scheduled->env, &meant);
    return streq(scheduled->info.request.name, meant.name) &&
           streq(scheduled->info.request.arguments, meant.arguments);
}

void scheduled_emit(struct scheduled_call *scheduled, enum event_kind kind, struct str text)
{
    events_emit(scheduled->env->events,
                (struct event){kind, text, scheduled->result, .info = &scheduled->info});
}

void scheduled_resume(struct scheduled_call *scheduled, enum stage stage)
{
    scheduled->stage = stage;
    timer_start(scheduled->wake, 0);
}

void scheduled_replan(struct scheduled_call *scheduled, const char *arguments)
{
    struct call_info *info = &scheduled->info;
    struct err err;

    scheduled->replanned = true;
    scheduled->pre_hooks_ran = false;
    info->barrier = true;
    if (!scheduled->written)
        scheduled->written = xstrdup(info->request.arguments);
    xstrset(&info->request.arguments, arguments);
    call_free(info->call);
    scheduled->stage = STAGE_NEW;
    if (!(info->call = call_new(info->tool, arguments, &err)))
        finish(scheduled, CALL_FAILED, str_of(err.text));
}

static void examine(void *ctx)
{
    struct scheduled_call *scheduled = ctx;

    call_examine(scheduled->info.call);
}

static void on_examined(void *ctx)
{
    struct scheduled_call *scheduled = ctx;

    scheduled->stage = STAGE_PLANNED;
    scheduled->info.barrier = !scheduled->info.call->concurrent;
    scheduled->planned(scheduled);
}

void scheduled_plan(struct scheduled_call *scheduled, task_fn *planned)
{
    struct call *call = scheduled->info.call;
    struct policy policy = setup_policy(scheduled->env->setup);
    struct err err;

    scheduled->stage = STAGE_PLANNED;
    call->by_user = scheduled->info.by_user;
    call->attended = scheduled->approved && call->tool == &tool_run_shell_command;
    if (call_plan(call, scheduled->env->workspace, &policy, &err) < 0)
        finish(scheduled, CALL_FAILED, str_of(err.text));
    scheduled->info.barrier = !call->concurrent;
    if (scheduled->stage == STAGE_PLANNED && call->tool->examine) {
        scheduled->stage = STAGE_JUDGING;
        scheduled->planned = planned;
        loop_work(scheduled->env->setup->loop, examine, on_examined, scheduled);
    }
}

void scheduled_collect(struct scheduled_call *scheduled, bool cancelled)
{
    struct result *result = &scheduled->info.call->result;
    enum call_status failure = cancelled ? CALL_CANCELLED : CALL_FAILED;

    scheduled->info.duration_ms = clock_ms() - scheduled->since;
    scheduled_take_result(scheduled, result->failed ? failure : CALL_OK);
    result_give_images(result, scheduled->result);
    if (policy_has_hooks(scheduled->env->setup->policy, hooks_after_call_event(&scheduled->info),
                         scheduled->info.request.name))
        scheduled->stage = STAGE_RAN;
}

/* A result carries the notes that wait in the inbox, which saves a message of their own. */
static void add_notes(struct inbox *inbox, struct buf *text)
{
    if (!inbox_has(inbox, INBOX_NOTES))
        return;
    buf_addc(text, '\n');
    inbox_take(inbox, INBOX_NOTES, text);
    buf_truncate(text, text->len - 1);
}

static void note_unknown_arguments(const struct call *call)
{
    AUTO(buf) note = BUF_INIT;

    alias_describe_unknown(call, &note);
    inbox_post(call->workspace->inbox, INBOX_NOTE, buf_str(&note));
}

/* Whether the model may well want the call again: an edit that failed, or a command that did not
 * run, failed, or printed a failure that its exit status hides. A call that was refused or amended
 * is not to be tried again, and a skill's step was not the model's to write. */
static bool may_be_retried(const struct call_info *info)
{
    if (!info->call || !tool_may_be_retried(info->tool) || info->by_user || info->amended)
        return false;
    if (info->leader && (info->leader->tool->kind != TOOL_EDIT || info->leader->status != CALL_OK))
        return false;

    const struct result *result = &info->call->result;
    if (info->tool->kind == TOOL_EDIT)
        return info->status == CALL_FAILED && !result->renumbered;
    /* These results advise another parameter, which a retry cannot set. */
    if (result->timed_out || result->hindrance.len)
        return false;
    if (info->status == CALL_OK)
        return result->unproven && result->hints.len && !info->call->concurrent;
    return info->status == CALL_FAILED || info->status == CALL_NOT_RUN;
}

/* The call is kept as the model wrote it, since a hook that changed it will do so again. */
static void offer_retry(const struct scheduled_call *scheduled)
{
    const struct call_env *env = scheduled->env;
    const struct call_info *info = &scheduled->info;
    struct tool_call request = info->request;
    AUTO(buf) note = BUF_INIT;

    if (scheduled->written)
        request.arguments = scheduled->written;
    if (may_be_retried(info) && toolset_find(env->toolset, tool_retry.schema.name))
        retry_offer(env->workspace, info->tool, &request, &note);
    inbox_post(env->workspace->inbox, INBOX_NOTE, buf_str(&note));
}

static void tell_of_hindrance(struct scheduled_call *scheduled)
{
    const struct call *call = scheduled->info.call;
    AUTO_FREE char *text = xasprintf("The sandbox may have changed the result of `%.*s`: %s.",
                                     STR_ARG(utf8_head(str_of(call->subject), MAX_QUOTED_BYTES)),
                                     call->result.hindrance.ptr);

    scheduled_emit(scheduled, EVENT_NOTICE, str_of(text));
}

void scheduled_announce(struct scheduled_call *scheduled, const struct strlist *expected,
                        size_t *budget)
{
    const struct call_env *env = scheduled->env;
    struct call_info *info = &scheduled->info;
    struct message *result = scheduled->result;
    AUTO(read_ranges) brought = {0};

    scheduled->stage = STAGE_ANNOUNCED;
    result->call_id = xstrdup((info->leader ? info->leader : info)->request.id);
    info->advised = scheduled->hook_words.len;
    env->handler->call_ended(env->ctx, info, buf_str(&result->text), result->failed);
    if (info->call && (info->tool->kind == TOOL_EXECUTE || info->tool->kind == TOOL_SEARCH))
        printouts_note(&env->workspace->printouts, info->request.arguments, buf_str(&result->text));
    if (info->call && info->status == CALL_OK) {
        read_tracker_note(&env->workspace->read_tracker, &info->call->result.read_range);
        if (!info->tool->asks_user)
            note_unknown_arguments(info->call);
        if (toolset_find(env->toolset, "skill"))
            skill_announce(info->call);
    }
    if (info->advised)
        buf_addf(&result->text, "\n%.*s", STR_ARG(str_trim(buf_str(&scheduled->hook_words))));
    if (info->duration_ms > 0 && *budget) {
        struct policy policy = setup_policy(env->setup);
        struct lookahead ahead = {env->workspace, &policy, *budget, *expected, result, &brought};
        lookahead_after_call(&ahead, info->call);
        *budget = ahead.budget;
    }
    if (info->call && info->status == CALL_OK)
        nested_context_post_for(info->call, &brought);
    if (info->amended && !info->tool->asks_user)
        inbox_postf(env->workspace->inbox, INBOX_NOTE,
                    "The user changed this call's arguments to: %.*s",
                    STR_ARG(utf8_head(str_of(info->request.arguments), MAX_AMENDMENT_BYTES)));
    offer_retry(scheduled);
    add_notes(env->workspace->inbox, &result->text);
    events_emit(env->events, (struct event){EVENT_CALL_END, .message = result, .info = info,
                                            .brought = &brought});
    if (info->call && info->call->result.hindrance.len)
        tell_of_hindrance(scheduled);
    if (info->call)
        call_trim(info->call);
}
