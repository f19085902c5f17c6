/* The agent tool. A subagent is another agent with a conversation of its own. It shares the
 * session's policy, its approval queue and its limit on calls, and cannot start subagents.
 * Each is a job, whose log says what it did, and which may outlast its call but not its turn. */
#include "agent/internal.h"
#include "agent/prompt/prompt.h"
#include "agent/scheduler/batch.h"
#include "agent/turn.h"
#include "agent/window/shrink.h"
#include "base/jsonw.h"
#include "tools/core/child.h"
#include "tools/shell/job_control.h"

#define MAX_REPORT_BYTES (32 * KIB)

#define MAX_LOGGED_RESULT_BYTES (2 * KIB)

struct subagent {
    struct agent *agent, *parent;
    struct models models;
    char *context;
    struct job *job;
    struct call *call; /* NULL once it is in the background */

    /* What events name as their source from then on, since the real call goes with its batch. */
    struct call_info stand_in;

    size_t max_report;
    struct buf report, summary;
    bool failed;
};

struct delegation {
    const struct agent_def *agent_def;
    struct subagent *subagent;
};

static int plan(struct call *call, struct err *err)
{
    struct delegation *delegation = call->state;
    const struct agent_defs *agent_defs = call->workspace->agent->setup.agent_defs;
    struct str type = json_str(call->args, "subagent_type");
    struct str title = json_str(call->args, "description");

    delegation->agent_def = type.len ? agent_defs_find(agent_defs, type.ptr) : agent_defs->at;
    if (!delegation->agent_def)
        return err_set(err, "no subagent_type `%s`; the system prompt lists them", type.ptr);
    if (!str_trim(json_str(call->args, "prompt")).len)
        return err_set(err, "`prompt` is empty");
    call_access(call, ACCESS_AGENT, delegation->agent_def->name);
    call->subject = xasprintf("%s: %.*s", delegation->agent_def->name, STR_ARG(title));
    call->parallel_with_same_tool = true;
    return 0;
}

static void on_quiet(void *ctx)
{
    struct subagent *subagent = ctx;
    struct agent *parent = subagent->parent;
    struct call *call = subagent->call;
    struct job *job = subagent->job;

    agent_free(subagent->agent);
    job_end(job, subagent->failed ? "failed" : subagent->summary.ptr, subagent->failed);
    if (call) {
        buf_add(&call->result.summary, buf_str(&subagent->summary));
        (subagent->failed ? call_fail : call_say)(call, "%s", buf_cstr(&subagent->report));
        call_finish(call);
    } else if (!job->stopped) {
        inbox_postf(&parent->inbox, INBOX_REPORT, "From job %zu (%s):\n%s", job->number, job->title,
                    buf_cstr(&subagent->report));
        if (parent->setup.headless)
            inbox_post(&parent->inbox, INBOX_NOTE,
                       STR("Only your last answer reaches the user, so give it in full."));
    }
    tool_call_release(&subagent->stand_in.request);
    call_free(subagent->stand_in.call);
    buf_release(&subagent->report);
    buf_release(&subagent->summary);
    free(subagent->context);
    free(subagent);
    if (!call) {
        parent->subagents--;
        turn_machine_wake(parent->machine);
    }
}

/* The log has what the subagent said, and each call with the start and end of its result. */
static void log_event(const struct subagent *subagent, const struct event *event)
{
    AUTO(buf) entry = BUF_INIT, result = BUF_INIT;
    const struct call_info *info = event->info;

    if (event->kind == EVENT_TURN_BEGIN) {
        buf_addf(&entry, "Task: %.*s", STR_ARG(event->text));
    } else if (event->kind == EVENT_FINISH) {
        buf_add(&entry, event->text);
    } else if (event->kind == EVENT_ROUND_END && event->message &&
               event->round->purpose == PURPOSE_TURN) {
        buf_add(&entry, str_trim(buf_str(&event->message->text)));
    } else if (event->kind == EVENT_CALL_END) {
        const struct call *call = info->call;
        bool ok = info->status == CALL_OK;
        buf_addf(&entry, "> %s %s", info->request.name, str_of(call ? call->subject : NULL).ptr);
        if (call && call->result.summary.len)
            buf_addf(&entry, "  (%s)", call->result.summary.ptr);
        if (!ok || info->barrier)
            shrink_text(buf_str(ok && call && call->diff.len ? &call->diff : &event->message->text),
                        MAX_LOGGED_RESULT_BYTES, &result);
        for (struct str rest = buf_str(&result), line; str_line(&rest, &line);)
            buf_addf(&entry, "\n  %.*s", STR_ARG(line));
    }
    if (!entry.len)
        return;
    buf_adds(&entry, "\n");

    /* The mask works on JSON. */
    AUTO(buf) quoted = BUF_INIT;
    jsonw_str(&quoted, NULL, buf_str(&entry));
    mask_hide(subagent->parent->setup.mask, &quoted, 0);

    AUTO_PUT struct json_object *masked = json_parse(buf_str(&quoted), NULL);
    job_write(subagent->job, json_str(masked, NULL));
}

/* The report may well say that a server is up. */
static void note_lost_jobs(struct subagent *subagent)
{
    children_review(subagent->agent->workspace.children);
    vec_each (job, &subagent->agent->workspace.jobs) {
        if (job_is_running(*job)) {
            buf_end_line(&subagent->report);
            buf_addf(&subagent->report, "[`%s` was stopped when the subagent ended]",
                     (*job)->title);
        }
    }
}

static void on_event(void *ctx, const struct event *event)
{
    struct subagent *subagent = ctx;
    struct buf *report = &subagent->report;
    const struct turn *turn = event->turn;
    struct event passed_up = *event;

    passed_up.via = subagent->call ? batch_info_of(subagent->call) : &subagent->stand_in;
    events_emit(&subagent->parent->events, passed_up);
    log_event(subagent, event);

    if (event->kind == EVENT_FINISH && event->text.len) {
        buf_truncate(report, 0);
        shrink_text(event->text, subagent->max_report, report);
        buf_separate(report, event->finish->checks.len ? "\n\n" : "");
        buf_add(report, event->finish->checks);
    } else if (event->kind == EVENT_ROUND_END && event->message) {
        buf_truncate(report, 0);
        shrink_text(buf_str(&event->message->text), subagent->max_report, report);
    } else if (event->kind == EVENT_TURN_END) {
        buf_addf(&subagent->summary, "%d round%s", turn->rounds, turn->rounds == 1 ? "" : "s");
        subagent->failed = turn->outcome != OUTCOME_ANSWERED;
        if (subagent->failed || turn->cut) {
            buf_end_line(report);
            buf_addf(report, subagent->failed ? "The subagent did not finish: %s" : "[%s]",
                     turn->err.text);
        }
        note_lost_jobs(subagent);
        agent_quieten(subagent->agent, on_quiet, subagent);
    }
}

static struct models choose_models(struct agent *parent, const struct agent_def *agent_def)
{
    const struct models *own = parent->setup.models;
    const char *name = agent_def->model;
    struct models models = {own->registry, models_current(own), own->fast};
    struct err err;

    /* Agent files are shared, and `fast` is only a wish where there is no fast model. */
    if (name && (own->fast || !streq(name, "fast")) &&
        models_pin(&models, name, agent_def->may_move, &err) < 0)
        events_notice(&parent->events, "subagent %s uses the present model: %s", agent_def->name,
                      err.text);
    return models;
}

/* The session's context, without the lists of skills and agents that a subagent cannot use. */
static char *context_for(const struct agent *parent, const struct agent_def *agent_def)
{
    AUTO(strlist) known_warnings = {0};
    bool has_skills = toolset_find(&parent->toolset, "skill") && toolset_admits(agent_def, "skill");

    return prompt_context(parent->setup.policy, has_skills ? parent->setup.skills : NULL, NULL,
                          &known_warnings);
}

static void stop(void *ctx)
{
    struct subagent *subagent = ctx;

    agent_cancel(subagent->agent);
}

static bool detach(struct call *call)
{
    struct delegation *delegation = call->state;
    struct subagent *subagent = delegation->subagent;

    if (subagent->parent->subagents >= BATCH_MAX_RUNNING)
        return false;
    subagent->parent->subagents++;
    subagent->call = NULL;
    job_control_introduce(call, subagent->job);
    call_finish(call);
    return true;
}

static struct call_info stand_in_for(const struct call *call)
{
    const struct tool_call *request = &batch_info_of(call)->request;
    struct call_info info = {
        .request = tool_call_copy(request),
        .tool = call->tool,
        .call = call_new(call->tool, request->arguments, &(struct err){0}),
    };

    info.call->subject = xstrdup(call->subject);
    return info;
}

static void start(struct call *call)
{
    struct delegation *delegation = call->state;
    const struct agent_def *agent_def = delegation->agent_def;
    struct agent *parent = call->workspace->agent;
    struct agent_setup setup = parent->setup;
    struct subagent *subagent = delegation->subagent = xmalloc(sizeof *subagent);

    *subagent = (struct subagent){
        .parent = parent,
        .models = choose_models(parent, agent_def),
        .context = context_for(parent, agent_def),
        .job = job_new(call->workspace, str_of(call->subject), stop, subagent),
        .call = call,
        .stand_in = stand_in_for(call),
        .max_report = MIN(call->limits.read_bytes, MAX_REPORT_BYTES),
    };
    subagent->job->is_subagent = true;
    setup.parent = parent;
    setup.agent_def = agent_def;
    setup.call_id = subagent->stand_in.request.id;
    setup.models = &subagent->models;
    setup.context = subagent->context;
    setup.can_retract = setup.shows_labels = false;
    setup.limits = (struct turn_limits){
        .rounds = agent_def->max_rounds > 0 ? agent_def->max_rounds : setup.limits.rounds,
        .calls = -1,
        .wall_ms = -1,
    };
    if (agent_def->instructions)
        setup.instructions = agent_def->instructions;

    struct input input = input_of(json_str(call->args, "prompt"));
    subagent->agent = agent_new(&setup);
    agent_subscribe(subagent->agent, on_event, subagent);
    agent_prompt(subagent->agent, &input);
    if (json_flag(call->args, "is_background", false))
        detach(call);
}

static void cancel(struct call *call)
{
    struct delegation *delegation = call->state;

    job_stop(delegation->subagent->job);
}

const struct tool tool_agent = {
    .schema.name = "agent",
    .schema.description = "Hand a large task to a subagent, which sees only `prompt` and reports "
                          "back. Several run at once.",
    .schema.parameters = "{\"type\":\"object\",\"properties\":{"
                         "\"description\":{\"type\":\"string\"},"
                         "\"prompt\":{\"type\":\"string\"},"
                         "\"subagent_type\":{\"type\":\"string\"},"
                         "\"is_background\":{\"type\":\"boolean\"}},"
                         "\"required\":[\"prompt\"]}",
    .kind = TOOL_OTHER,
    .state_size = sizeof(struct delegation),
    .plan = plan,
    .start = start,
    .cancel = cancel,
    .detach = detach,
};
