/* A call that contains the launch's arguments may depend on them, or contain them by chance, as
 * `git status` does after `/report status`. So each call is written as a step both with and without
 * the placeholder, and takes the form that more launches share. */
#include "stats/tuning/follow_ups.h"

#include <assert.h>

#include "base/path.h"
#include "stats/math/statistics.h"
#include "stats/tuning/generalize.h"
#include "stats/tuning/step_check.h"
#include "tools/catalog.h"
#include "tools/core/arguments.h"
#include "tools/skill.h"

struct finder {
    struct follow_ups *follow_ups;
    const struct skill *skill;
    const struct policy *policy;
    struct json_object *votes;   /* for each step's text, the launches that it fits */
    struct json_object *indexes; /* each group's index, by its step's text or its tool */
};

/* A call's arguments, parsed and repaired as its tool would have done. */
static struct json_object *arguments_of(const struct json_object *call)
{
    struct err ignored;

    for (const struct tool *const *tool = tool_catalog; *tool; tool++)
        if (str_is(json_str(call, "function_name"), (*tool)->schema.name))
            return arguments_parse(tool_accepted(*tool), json_str(call, "arguments").ptr,
                                   (*tool)->expand, &ignored);
    return NULL;
}

static void vote(struct finder *finder, struct json_object *voted, struct json_object *step)
{
    const char *key = json_text(step);

    if (step && json_set_add(voted, key))
        json_put_int(finder->votes, key, json_int(finder->votes, key, 0) + 1);
}

/* Give each call its `parsed` arguments, and its `general` and `literal` steps. */
static void write_steps(struct finder *finder, struct json_object *launch)
{
    struct launch_context literal = {json_cstr(launch, "project"), finder->policy->config->home,
                                     finder->skill->folder, STR("")};
    struct launch_context general = literal;
    struct json_object *calls = json_get(launch, "calls"), *voted = json_object_new_object();

    general.args = json_str(launch, "args");
    for (size_t i = 0; i < json_count(calls); i++) {
        struct json_object *call = json_at(calls, i), *arguments = arguments_of(call);
        const char *tool = json_cstr(call, "function_name");

        json_object_object_add(call, "parsed", arguments);
        json_object_object_add(call, "general", generalize(tool, arguments, &general));
        json_object_object_add(call, "literal", generalize(tool, arguments, &literal));
        vote(finder, voted, json_get(call, "general"));
        vote(finder, voted, json_get(call, "literal"));
    }
    json_object_put(voted);
}

static size_t group_for(struct finder *finder, const struct json_object *call)
{
    struct json_object *general = json_get(call, "general"), *literal = json_get(call, "literal");
    bool by_chance = json_int(finder->votes, json_text(literal), 0) >
                     json_int(finder->votes, json_text(general), 0);
    struct json_object *step = by_chance ? literal : general;
    const char *tool = json_str(call, "function_name").ptr, *key = step ? json_text(step) : tool;

    if (!json_get(finder->indexes, key)) {
        json_put_int(finder->indexes, key, (int64_t)finder->follow_ups->groups.len);
        vec_push(&finder->follow_ups->groups,
                 (struct call_group){xstrdup(tool), json_object_get(step),
                                     str_is(json_str(call, "kind"), "edit"), .read_only = true});
    }
    return (size_t)json_int(finder->indexes, key, 0);
}

/* An imported log does not say whether a command was read-only, so the command is classified
 * now. */
static bool only_reads(const struct finder *finder, const struct json_object *call)
{
    if (!json_get(call, "read_only") && str_is(json_str(call, "kind"), "execute"))
        return step_command_only_reads(json_str(call, "arguments").ptr, finder->policy);
    return json_int(call, "read_only", 0);
}

static struct observed_call observe_call(struct finder *finder, const struct json_object *launch,
                                         const struct json_object *call)
{
    const struct json_object *arguments = json_get(call, "parsed");
    struct observed_call observed = {group_for(finder, call), json_int(call, "turn_index", 0),
                                     json_real(call, "round_ms", 0),
                                     .read_only = only_reads(finder, call)};

    observed.has_effects =
        !str_among(json_str(call, "status"), "refused not_run") &&
        (!observed.read_only || str_is(json_str(call, "function_name"), tool_skill.schema.name));
    if (json_cstr(arguments, "file_path") && !json_str(arguments, "then").len) {
        AUTO_FREE char *path =
            path_expand(json_cstr(launch, "project"), finder->policy->config->home,
                        json_cstr(arguments, "file_path"));

        observed.file = path_tidy(path);
    }
    return observed;
}

static void add_launch(struct finder *finder, const struct json_object *row)
{
    struct observed_launch launch = {str_dup(json_str(row, "args"))};
    struct json_object *calls = json_get(row, "calls");
    size_t index = finder->follow_ups->launches.len;

    for (size_t i = 0; i < json_count(calls); i++) {
        const struct json_object *call = json_at(calls, i);
        struct observed_call observed = observe_call(finder, row, call);
        struct call_group *group = &finder->follow_ups->groups.at[observed.group];

        assert(group);
        vec_push(&launch.calls, observed);
        group->read_only &= observed.read_only;
        group->timeout = MAX(group->timeout, json_int(json_get(call, "parsed"), "timeout", 0));
        if (group->launches && group->latest == index)
            continue;
        group->latest = index;
        group->launches++;
        group->failures += str_among(json_str(call, "status"), "error refused");
        group->position += ((double)i - group->position) / (double)group->launches;
    }
    vec_push(&finder->follow_ups->launches, launch);
}

struct follow_ups follow_ups_find(struct json_object *launches, const struct skill *skill,
                                  const struct policy *policy)
{
    struct follow_ups follow_ups = {0};
    struct finder finder = {&follow_ups, skill, policy, json_object_new_object(),
                            json_object_new_object()};

    for (size_t i = 0; i < json_count(launches); i++)
        write_steps(&finder, json_at(launches, i));
    for (size_t i = json_count(launches); i--;)
        add_launch(&finder, json_at(launches, i));
    json_object_put(finder.votes);
    json_object_put(finder.indexes);
    return follow_ups;
}

void follow_ups_release(struct follow_ups *follow_ups)
{
    vec_each (group, &follow_ups->groups) {
        free(group->tool);
        json_object_put(group->step);
    }
    vec_each (launch, &follow_ups->launches) {
        vec_each (observed, &launch->calls)
            free(observed->file);
        free(launch->calls.at);
        free(launch->args);
    }
    free(follow_ups->groups.at);
    free(follow_ups->launches.at);
}

static bool is_independent(const struct follow_ups *follow_ups,
                           const struct observed_launch *launch,
                           const struct observed_call *observed)
{
    for (const struct observed_call *before = launch->calls.at; before < observed; before++)
        if (before->has_effects && !follow_ups->groups.at[before->group].inlined &&
            (!before->file || !observed->file || streq(before->file, observed->file)))
            return false;
    return true;
}

size_t follow_ups_count_independent(const struct follow_ups *follow_ups,
                                    const struct call_group *group)
{
    size_t count = 0;

    vec_each (launch, &follow_ups->launches) {
        vec_each (observed, &launch->calls) {
            if (&follow_ups->groups.at[observed->group] == group) {
                count += is_independent(follow_ups, launch, observed);
                break;
            }
        }
    }
    return count;
}

static bool would_be_inlined(const struct follow_ups *follow_ups,
                             const struct observed_launch *launch,
                             const struct observed_call *observed)
{
    return follow_ups->groups.at[observed->group].inlined &&
           is_independent(follow_ups, launch, observed);
}

struct forecast follow_ups_forecast(const struct follow_ups *follow_ups)
{
    struct forecast forecast = {0};
    struct values savings = {0};

    vec_each (launch, &follow_ups->launches) {
        bool all_inlined = true, round_inlined = true;
        double ms = 0;

        vec_each (observed, &launch->calls) {
            round_inlined &= would_be_inlined(follow_ups, launch, observed);
            all_inlined &= round_inlined;
            if (observed + 1 < launch->calls.at + launch->calls.len &&
                observed[1].turn == observed->turn)
                continue;
            ms += round_inlined ? observed->round_ms : 0;
            round_inlined = true;
        }
        forecast.followed_now += launch->calls.len > 0;
        forecast.followed_then += !all_inlined;
        vec_push(&savings, ms / 1000);
    }
    forecast.seconds = savings.len ? values_median(&savings) : 0;
    free(savings.at);
    return forecast;
}
