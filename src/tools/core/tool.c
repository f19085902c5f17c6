#include "tools/core/tool.h"

#include "base/path.h"
#include "os/fs.h"
#include "text/numbered.h"
#include "text/url_secrets.h"
#include "tools/core/arguments.h"

bool line_edits_enabled(const struct config *config)
{
    return config_flag(config, "shortcuts.lineEdits");
}

const struct tool *tool_variant(const struct tool *tool, const struct config *config)
{
    if (tool->unfused && !config_flag(config, "shortcuts.fusedCalls"))
        tool = tool->unfused;
    return tool->unnumbered && !line_edits_enabled(config) ? tool->unnumbered : tool;
}

const char *tool_accepted(const struct tool *tool)
{
    return tool->accepted ? tool->accepted : tool->schema.parameters;
}

struct call *call_new(const struct tool *tool, const char *arguments, struct err *err)
{
    const char *schema = tool->is_final_answer ? "{}" : tool_accepted(tool);
    struct json_object *args = arguments_parse(schema, arguments, tool->expand, err);

    if (!args)
        return NULL;

    struct call *call = xcalloc(1, sizeof *call);
    call->tool = tool;
    call->args = args;
    call->state = xcalloc(1, tool->state_size);
    call->concurrent =
        tool->kind == TOOL_READ || tool->kind == TOOL_SEARCH || tool->kind == TOOL_FETCH;
    return call;
}

void call_free(struct call *call)
{
    if (!call)
        return;
    if (call->tool->release)
        call->tool->release(call);
    editor_buffer_release(call);
    accesses_truncate(&call->accesses, 0);
    vec_each (follow_up, &call->follow_ups)
        free(follow_up->arguments);
    free(call->follow_ups.at);
    buf_release(&call->result.text);
    free(call->result.file_lines.at);
    buf_release(&call->result.advice);
    buf_release(&call->result.summary);
    buf_release(&call->result.hindrance);
    vec_each (image, &call->result.images)
        image_release(image);
    free(call->result.images.at);
    read_range_release(&call->result.read_range);
    free(call->result.change.path);
    hints_release(&call->result.hints);
    buf_release(&call->diff);
    json_object_put(call->args);
    free(call->accesses.at);
    free(call->subject);
    free(call->state);
    free(call);
}

int call_plan(struct call *call, struct workspace *workspace, const struct policy *policy,
              struct err *err)
{
    call->workspace = workspace;
    call->policy = *policy;
    call->limits = workspace->limits;
    return call->tool->plan(call, err);
}

void call_examine(struct call *call)
{
    if (call->tool->examine)
        call->tool->examine(call);
}

int call_preview(struct call *call, struct err *err)
{
    int rc = call->tool->preview ? call->tool->preview(call, err) : 0;

    call_spell_out(call);
    return rc;
}

void call_trim(struct call *call)
{
    if (call->tool->trim)
        call->tool->trim(call);
}

void call_spell_out(struct call *call)
{
    if (call->tool->spell_out)
        call->tool->spell_out(call);
}

static void work(void *ctx)
{
    struct call *call = ctx;

    call->tool->work(call);
}

static void report(void *ctx)
{
    struct call *call = ctx;

    call->handler->done(call->ctx);
}

static void on_worked(void *ctx)
{
    struct call *call = ctx;

    if (call->tool->follow)
        call->tool->follow(call);
    else
        report(call);
}

static void begin_work(void *ctx)
{
    struct call *call = ctx;

    if (call->buffer.error) {
        call_fail(call, "%s", call->buffer.error);
        call_finish(call);
    } else if (call->quick) {
        work(call);
        (call->tool->follow ? call->tool->follow : call_finish)(call);
    } else {
        loop_work(call->workspace->loop, work, on_worked, call);
    }
}

void call_start(struct call *call, const struct call_handler *handler, void *ctx)
{
    call->handler = handler;
    call->ctx = ctx;
    if (!call->tool->work)
        call->tool->start(call);
    else if (editor_buffer_fetch(call, begin_work, call))
        begin_work(call);
}

void call_cancel(struct call *call)
{
    if (atomic_exchange(&call->cancelled, true))
        return;
    if (editor_buffer_cancel(call)) {
        call_fail(call, "Cancelled.");
        call_finish(call);
    } else if (call->tool->cancel) {
        call->tool->cancel(call);
    }
}

bool call_detach(struct call *call)
{
    return !call->cancelled && call->handler && call->tool->detach && call->tool->detach(call);
}

void call_finish(struct call *call)
{
    /* The tool has finished, so a cancel that comes before the report must not reach the tool. */
    atomic_store(&call->cancelled, true);
    loop_post(call->workspace->loop, report, call);
}

struct access *call_access(struct call *call, enum access_kind kind, const char *subject)
{
    vec_push(&call->accesses, (struct access){.kind = kind, .subject = xstrdup(subject)});
    return &call->accesses.at[call->accesses.len - 1];
}

/* The model may ask for a file that a command has left in the sandbox's own /tmp. */
static void follow_into_sandbox(const struct workspace *workspace, struct access *access)
{
    AUTO_FREE char *inside = workspace_find_sandboxed(workspace, access->subject);

    if (inside) {
        free(access->subject);
        access->subject = fs_resolve(inside);
    }
}

struct access *call_access_path(struct call *call, enum access_kind kind, const char *folder,
                                const char *path)
{
    const struct config *config = call->workspace->config;
    AUTO_FREE char *absolute = path_expand(folder ? folder : config->cwd, config->home, path);
    struct access *access = call_access(call, kind, NULL);

    access->subject = fs_resolve(absolute);
    access->spelled = path_tidy(absolute);
    if (kind == ACCESS_READ && call->tool->kind != TOOL_EXECUTE)
        follow_into_sandbox(call->workspace, access);
    if (streq(access->spelled, access->subject))
        xstrset(&access->spelled, NULL);
    return access;
}

void call_follow_up(struct call *call, const char *tool, char *arguments)
{
    vec_push(&call->follow_ups, (struct follow_up){tool, arguments});
}

const char *call_spelled(const struct call *call)
{
    const struct access *access = call->accesses.at;

    return access->spelled ? access->spelled : access->subject;
}

bool call_is_denied(const struct call *call, const char *path)
{
    struct access access = {.kind = ACCESS_READ, .subject = (char *)path};

    return policy_restricts(&call->policy, ACCESS_READ) &&
           policy_judge(&call->policy, call->tool->schema.name, &access, NULL) == VERDICT_DENY;
}

const char *call_shown(const struct call *call, const char *path)
{
    return path_shown(call->workspace->config->cwd, path);
}

void call_say(struct call *call, const char *format, ...)
{
    va_list args;

    buf_end_line(&call->result.text);
    va_start(args, format);
    buf_vaddf(&call->result.text, format, args);
    va_end(args);
}

void call_advise(struct call *call, const char *format, ...)
{
    va_list args;

    buf_end_line(&call->result.advice);
    va_start(args, format);
    buf_vaddf(&call->result.advice, format, args);
    va_end(args);
}

void call_fail(struct call *call, const char *format, ...)
{
    va_list args;

    buf_end_line(&call->result.text);
    va_start(args, format);
    buf_vaddf(&call->result.text, format, args);
    va_end(args);
    call->result.failed = true;
}

void call_mark_file_lines(struct call *call, size_t from, uint64_t first)
{
    if (line_edits_enabled(call->workspace->config))
        vec_push(&call->result.file_lines, (struct file_lines){from, call->result.text.len, first});
}

void result_add_for_model(const struct result *result, struct buf *out)
{
    struct str text = buf_str(&result->text);
    AUTO(buf) numbered = BUF_INIT;
    size_t done = 0;

    vec_each (marked, &result->file_lines) {
        struct str lines = str_slice(text, marked->from, marked->to);
        buf_add(&numbered, str_slice(text, done, marked->from));
        number_lines(&numbered, lines, marked->first);
        if (lines.len && !str_ends(lines, "\n"))
            buf_truncate(&numbered, numbered.len - 1);
        done = marked->to;
    }
    buf_add(&numbered, str_from(text, done));
    if (result->advice.len)
        buf_end_line(&numbered);
    buf_add(&numbered, buf_str(&result->advice));
    url_secrets_hide(out, buf_str(&numbered));
}

void result_give_images(struct result *result, struct message *message)
{
    vec_each (image, &result->images)
        vec_push(&message->images, *image);
    result->images.len = 0;
}

void hints_release(struct hints *hints)
{
    vec_each (hint, hints) {
        free(hint->path);
        free(hint->name);
    }
    free(hints->at);
    *hints = (struct hints){0};
}

const char *tool_kind_name(enum tool_kind kind)
{
    static const char *const names[] = {
        [TOOL_READ] = "read", [TOOL_SEARCH] = "search",   [TOOL_FETCH] = "fetch",
        [TOOL_EDIT] = "edit", [TOOL_EXECUTE] = "execute", [TOOL_OTHER] = "other",
    };

    return names[kind];
}
