#include "tools/core/aliases.h"

#include <ctype.h>

#define MAX_LISTED_BYTES 200 /* of unknown names in one message */

/* In these tables spaces separate names. Letter case and underscores do not count. */

static const struct {
    const char *tool, *aliases;
} tools[] = {
    {"run_shell_command", "bash shell sh run_command execute_command exec_command shell_command "
                          "execute_bash run_terminal_cmd"},
    {"read_file", "read view view_file ls list_dir list_directory"},
    {"write_file", "write write_to_file create_file"},
    {"edit", "edit_file multi_edit replace str_replace search_replace"},
    {"grep_search", "grep rg search_file_content"},
    {"glob", "find_files"},
    {"web_fetch", "fetch fetch_url"},
    {"skill", "load_skill use_skill activate_skill"},
    {"agent", "task"},
    {"ask_user_question", "ask_user"},
    {"todo_write", "write_todos"},
};

/* An argument's aliases hold for each tool that has the argument, and lacks the alias. */
static const struct {
    const char *argument, *aliases;
} arguments[] = {
    {"file_path", "path absolute_path file filename target_file dir_path directory"},
    {"directory", "cwd workdir working_dir working_directory dir dir_path"},
    {"path", "dir dir_path directory target_directory file_path"},
    {"command", "cmd"},
    {"is_background", "run_in_background background"},
    {"timeout", "timeout_ms"},
    {"content", "contents file_text text"},
    {"old_string", "old_str old_text"},
    {"new_string", "new_str new_text"},
    {"pattern", "regex query glob_pattern"},
    {"glob", "include include_pattern file_pattern"},
    {"context", "-C -A -B context_lines"},
    {"limit", "head_limit max_results"},
    {"skill", "name skill_name"},
    {"args", "arguments"},
    {"subagent_type", "agent_type"},
};

/* Arguments that only explain a call to a person. */
#define REMARKS "description explanation justification reason instruction metadata"

static bool same_name(struct str a, struct str b)
{
    for (;; a = str_from(a, 1), b = str_from(b, 1)) {
        str_skip(&a, "_");
        str_skip(&b, "_");
        if (!a.len || !b.len)
            return a.len == b.len;
        if (tolower((unsigned char)*a.ptr) != tolower((unsigned char)*b.ptr))
            return false;
    }
}

static bool is_among(const char *name, const char *names)
{
    for (struct str rest = str_of(names), each; str_split(&rest, ' ', &each);)
        if (same_name(each, str_of(name)))
            return true;
    return false;
}

const char *alias_tool(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (is_among(name, tools[i].tool) || is_among(name, tools[i].aliases))
            return tools[i].tool;
    return NULL;
}

/* NULL unless the tool is built in: an MCP server gets all arguments, and judges them itself. */
static struct json_object *schema_of(const struct tool *tool)
{
    bool built_in = streq(alias_tool(tool->schema.name), tool->schema.name);

    return built_in ? json_parse(str_of(tool_accepted(tool)), NULL) : NULL;
}

/* Some models fill every parameter that they know of, and leave empty those they do not mean. */
static bool is_empty(struct json_object *value)
{
    return !value || (json_is_string(value) && !json_str(value, NULL).len) ||
           (json_is_array(value) && !json_count(value)) ||
           (json_is_object(value) && !json_object_object_length(value));
}

static const char *declared_name(struct json_object *properties, const char *name)
{
    json_object_object_foreach (properties, declared, property)
        if (property && is_among(name, declared))
            return declared;
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        if (json_get(properties, arguments[i].argument) && is_among(name, arguments[i].aliases))
            return arguments[i].argument;
    return NULL;
}

/* Put `value`, which is taken, in place of the member `alias`, unless `name` says otherwise. */
static bool replace(struct json_object *args, const char *alias, const char *name,
                    struct json_object *value)
{
    struct json_object *present = json_get(args, name);

    if (!is_empty(present) && !json_object_equal(present, value)) {
        json_object_put(value);
        return false;
    }
    json_object_object_add(args, name, value);
    json_object_object_del(args, alias);
    return true;
}

/* Translate a member that needs another value as well as another name. */
static bool convert(const char *tool, struct json_object *args, const char *name)
{
    int64_t number = MIN(json_int(args, name, 0), INT32_MAX);

    if (streq(tool, "run_shell_command") && is_among(name, "timeout_seconds") && number > 0)
        return replace(args, name, "timeout", json_object_new_int64(number * 1000));
    if (streq(tool, "read_file") && is_among(name, "start_line") && number > 0)
        return replace(args, name, "offset", json_object_new_int64(number - 1));

    int64_t offset = MAX(json_int(args, "offset", 0), 0);
    if (streq(tool, "read_file") && is_among(name, "end_line") && number > offset)
        return replace(args, name, "limit", json_object_new_int64(number - offset));

    bool folds =
        is_among(name, "case_sensitive")
            ? !json_flag(args, name, true)
            : is_among(name, "-i ignore_case case_insensitive") && json_flag(args, name, false);
    if (!streq(tool, "grep_search") || !folds || !json_cstr(args, "pattern"))
        return false;

    AUTO(buf) pattern = BUF_INIT;
    buf_adds(&pattern, "(?i)");
    buf_add(&pattern, json_str(args, "pattern"));
    json_object_object_add(args, "pattern",
                           json_object_new_string_len(pattern.ptr, (int)pattern.len));
    json_object_object_del(args, name);
    return true;
}

/* The members that `properties` does not declare, in sorted order. */
static struct strlist undeclared(struct json_object *properties, struct json_object *args)
{
    struct strlist names = {0};

    if (!json_is_object(properties) || !json_is_object(args))
        return names;
    json_object_object_foreach (args, name, value)
        if (!json_get(properties, name) && !is_empty(value))
            strlist_add(&names, name);
    strlist_sort(&names);
    return names;
}

/* Returns whether anything has changed. */
static bool translate(const char *tool, struct json_object *schema, struct json_object *args)
{
    struct json_object *properties = json_get(schema, "properties");
    struct json_object *edits = json_get(args, "edits");
    AUTO(strlist) names = undeclared(properties, args);
    bool changed = false;

    /* Backwards, since converting `end_line` needs the result of `start_line`. */
    for (size_t i = names.len; i--;) {
        const char *alias = names.at[i], *name = declared_name(properties, alias);
        changed |= name ? replace(args, alias, name, json_object_get(json_get(args, alias)))
                        : convert(tool, args, alias);
    }
    for (size_t i = 0; properties && i < json_count(edits); i++)
        changed |= translate(tool, json_find(properties, "edits.items"), json_at(edits, i));
    return changed;
}

void alias_arguments(const struct tool *tool, struct tool_call *request)
{
    AUTO_PUT struct json_object *schema = schema_of(tool);
    AUTO_PUT struct json_object *args =
        schema ? json_parse(str_of(request->arguments), NULL) : NULL;

    if (translate(tool->schema.name, schema, args))
        xstrset(&request->arguments, json_text(args));
}

/* Whether a tool loses nothing by passing over this member of `object`. */
static bool is_idle(const struct call *call, struct json_object *object, const char *name)
{
    struct json_object *value = json_get(object, name);

    /* The edit tools explain for themselves that these two are turned off. */
    if (call->tool->kind == TOOL_EDIT && object == call->args && is_among(name, "then edits"))
        return true;
    if (object != call->args && json_object_equal(value, json_get(call->args, name)))
        return true;
    return is_among(name, REMARKS) || (call->tool->kind == TOOL_FETCH && streq(name, "prompt"));
}

/* Add the unknown members of `object` to `list`, and count those that ask for something. */
static size_t list_unknown(const struct call *call, struct json_object *schema,
                           struct json_object *object, struct buf *list)
{
    struct json_object *properties = json_get(schema, "properties");
    struct json_object *edits = properties ? json_get(object, "edits") : NULL;
    AUTO(strlist) names = undeclared(properties, object);
    size_t asking = 0;

    vec_each (name, &names) {
        if (is_idle(call, object, *name))
            continue;
        asking += json_flag(object, *name, true);
        if (list->len < MAX_LISTED_BYTES)
            buf_addf(list, "%s`%.40s`", list->len ? ", " : "", *name);
    }
    for (size_t i = 0; i < json_count(edits); i++)
        asking += list_unknown(call, json_find(properties, "edits.items"), json_at(edits, i), list);
    return asking;
}

static size_t describe(const struct call *call, struct buf *out)
{
    AUTO_PUT struct json_object *schema = schema_of(call->tool);
    AUTO(buf) unknown = BUF_INIT, known = BUF_INIT;
    size_t asking = list_unknown(call, schema, call->args, &unknown);

    if (!unknown.len)
        return 0;
    json_object_object_foreach (json_get(schema, "properties"), name, property)
        if (property)
            buf_addf(&known, "%s%s", known.len ? ", " : "", name);
    buf_addf(out, "%s cannot use %s. It takes: %s.", call->tool->schema.name, unknown.ptr,
             known.ptr);
    return asking;
}

int alias_check(const struct call *call, struct err *err)
{
    enum tool_kind kind = call->tool->kind;
    AUTO(buf) text = BUF_INIT;

    if (kind == TOOL_READ || kind == TOOL_SEARCH || kind == TOOL_FETCH || !describe(call, &text))
        return 0;
    return err_set(err, "Not run: %s", text.ptr);
}

void alias_describe_unknown(const struct call *call, struct buf *out)
{
    describe(call, out);
}
