/* Tool calls as the editor shows them. Subagents' calls and follow-ups are shown like any other. */
#include "front/acp/client.h"

#include "base/utf8.h"
#include "tools/ask_user_question.h"
#include "tools/files/change.h"
#include "tools/retry.h"
#include "tools/todo_write.h"

#define MAX_TITLE_BYTES 300
#define MAX_OUTPUT_BYTES (8 * KIB)
#define REFRESH_MS 100
#define MAX_FINISHED 100 /* ended calls that are kept in case a label comes */

char *tool_view_title(const char *tool, const char *subject)
{
    static const struct {
        const char *tool, *verb;
    } verbs[] = {
        {"read_file", "Read "},     {"write_file", "Write "},  {"edit", "Edit "},
        {"grep_search", "Search "}, {"glob", "Find "},         {"web_fetch", "Fetch "},
        {"skill", "Skill "},        {"run_shell_command", ""}, {"ask_user_question", ""},
    };
    struct str whole = str_of(subject), head = utf8_head(whole, MAX_TITLE_BYTES);
    struct buf title = BUF_INIT;

    buf_addf(&title, "%s%s", tool, whole.len ? " " : "");
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (whole.len && streq(verbs[i].tool, tool))
            buf_splice(&title, 0, title.len, str_of(verbs[i].verb));
    utf8_printable(&title, head);
    buf_adds(&title, head.len < whole.len ? "…" : "");
    return buf_take(&title);
}

static char *title_of(const struct call_info *info)
{
    if (info->call && info->tool->asks_user && json_cstr(question_next(info->call), "question"))
        return tool_view_title(info->request.name,
                               json_cstr(question_next(info->call), "question"));
    return tool_view_title(info->request.name, info->call ? info->call->subject : NULL);
}

static struct tool_view *find(const struct acp_session *acp, const struct call_info *info)
{
    vec_each (view, &acp->views)
        if (view->info == info)
            return view;
    return NULL;
}

static void add_identity(const struct acp_session *acp, const struct call_info *info,
                         struct buf *out)
{
    const struct call *call = info->call;
    char *title = title_of(info);

    jsonw_cstr(out, "title", title);
    jsonw_cstr(out, "name", info->request.name);
    jsonw_cstr(out, "kind", tool_kind_name(info->tool ? info->tool->kind : TOOL_OTHER));
    free(title);
    if (!call)
        return;
    jsonw_raw(out, "rawInput", str_of(json_text(call->args)));
    if (!call->buffer.path)
        return;

    char *path = acp_editor_path(acp, call->buffer.path);
    jsonw_array(out, "locations");
    jsonw_object(out, NULL);
    jsonw_cstr(out, "path", path);
    free(path);
    if (json_int(call->args, "offset", 0) > 0)
        jsonw_int(out, "line", MIN(json_int(call->args, "offset", 0), INT32_MAX) + 1);
    buf_adds(out, "}]");
}

/* False if the call has no diff. */
static bool add_diff(const struct acp_session *acp, const struct call *call, struct buf *out)
{
    AUTO(buf) before = BUF_INIT, after = BUF_INIT;
    const struct change *change = change_texts(call, &before, &after);

    if (change &&
        !content_add_diff(acp, out, change->path, change->exists ? &before : NULL, buf_str(&after)))
        content_add_output(out, buf_str(&call->diff));
    return change;
}

/* Begin the update that creates the view of a call, or changes it. */
static struct buf begin(struct acp_session *acp, const struct call_info *info, const char *status)
{
    bool known = find(acp, info);
    struct buf update = update_begin(acp, known ? "tool_call_update" : "tool_call");

    if (!known) {
        struct tool_view view = {.info = info};
        id_alnum(view.id, sizeof view.id);
        vec_push(&acp->views, view);
        add_identity(acp, info, &update);
        acp->ends_in_text = false;
    }
    jsonw_cstr(&update, "toolCallId", find(acp, info)->id);
    jsonw_cstr(&update, "status", status);
    return update;
}

/* Say why approval is needed, after the whole subject if the title had to shorten it. */
static void add_ask_reason(const struct call_info *info, struct buf *out)
{
    struct str subject = str_of(info->call->subject);
    AUTO(buf) text = BUF_INIT;

    if (subject.len > MAX_TITLE_BYTES || str_has(subject, "\n"))
        utf8_printable(&text, subject);
    buf_separate(&text, "\n\n");
    utf8_printable(&text, str_of(info->ask_reason));
    content_add_output(out, buf_str(&text));
}

static void add_question(struct json_object *question, struct buf *out)
{
    struct json_object *options = json_get(question, "options");
    AUTO(buf) text = BUF_INIT;

    buf_add(&text, json_str(question, "question"));
    for (size_t i = 0; i < json_count(options); i++)
        if (json_str(json_at(options, i), "description").len)
            buf_addf(&text, "\n%s: %s", json_cstr(json_at(options, i), "label"),
                     json_cstr(json_at(options, i), "description"));
    content_add_output(out, buf_str(&text));
}

void tool_calls_describe(struct acp_session *acp, const struct call_info *info, struct buf *out)
{
    jsonw_cstr(out, "toolCallId", find(acp, info)->id);
    jsonw_cstr(out, "status", "pending");
    add_identity(acp, info, out);
    jsonw_array(out, "content");
    if (info->tool->asks_user)
        add_question(question_next(info->call), out);
    else if (!add_diff(acp, info->call, out))
        add_ask_reason(info, out);
    jsonw_array_end(out);
}

static void release(struct tool_view *view)
{
    free(view->call_id);
    free(view->title);
    buf_release(&view->output);
}

static void mark_finished(struct acp_session *acp, const struct call_info *info, bool labelled)
{
    struct tool_view *view = find(acp, info), *oldest = NULL;
    size_t finished = 0;

    view->info = NULL;
    buf_release(&view->output);
    view->stale = false;
    if (labelled) {
        view->call_id = xstrdup(info->request.id);
        view->title = title_of(info);
    }
    vec_each (other, &acp->views)
        if (!other->info && !finished++)
            oldest = other;
    if (finished <= MAX_FINISHED)
        return;
    release(oldest);
    vec_remove(&acp->views, (size_t)(oldest - acp->views.at));
}

/* A call that has run shows its own result, without the look-ahead and notes added for the model.
 */
static void finish(struct acp_session *acp, const struct event *event)
{
    const struct call_info *info = event->info;
    bool ok = event->kind == EVENT_CALL_END && info->status == CALL_OK;
    struct buf update = begin(acp, info, ok ? "completed" : "failed");

    jsonw_array(&update, "content");
    if (event->kind == EVENT_CALL_VOID)
        content_add_output(&update, STR("Not used: the reply that asked for it broke off."));
    else if (!ok || !add_diff(acp, info->call, &update))
        content_add_output(&update, info->began > 0
                                        ? buf_str(&info->call->result.text)
                                        : retry_without_offer(buf_str(&event->message->text)));
    jsonw_array_end(&update);
    update_send(acp, &update);
    mark_finished(acp, info, !event->via && !info->leader);
}

static void take_output(struct acp_session *acp, struct tool_view *view, struct str bytes)
{
    struct buf *output = &view->output;

    plain_feed(&view->plain, bytes, output);
    buf_splice(output, 0, output->len - utf8_tail(buf_str(output), MAX_OUTPUT_BYTES).len, STR(""));
    view->stale = true;
    if (!acp->refreshing)
        timer_start(acp->refresh, REFRESH_MS);
    acp->refreshing = true;
}

void tool_calls_refresh(void *ctx)
{
    struct acp_session *acp = ctx;

    acp->refreshing = false;
    vec_each (view, &acp->views) {
        if (!view->stale)
            continue;

        struct buf update = begin(acp, view->info, NULL);
        jsonw_array(&update, "content");
        content_add_output(&update, buf_str(&view->output));
        jsonw_array_end(&update);
        update_send(acp, &update);
        view->stale = false;
    }
}

void tool_view_label(struct acp_session *acp, const char *id, const char *title, struct str label)
{
    struct buf update = update_begin(acp, "tool_call_update");
    AUTO_FREE char *both = xasprintf("%.*s · %s", STR_ARG(label), title);

    jsonw_cstr(&update, "toolCallId", id);
    jsonw_cstr(&update, "title", both);
    update_send(acp, &update);
}

/* A label goes on the first call of its batch. For a lone call it would only repeat the title. */
static void take_label(struct acp_session *acp, const struct event *event)
{
    for (size_t i = acp->views.len; event->call_ids->len > 1 && i--;) {
        const struct tool_view *view = &acp->views.at[i];
        if (streq(view->call_id, event->call_ids->at[0])) {
            tool_view_label(acp, view->id, view->title, event->text);
            return;
        }
    }
}

static void send_plan(struct acp_session *acp, struct json_object *todos)
{
    struct buf update = update_begin(acp, "plan");

    jsonw_array(&update, "entries");
    for (size_t i = 0; i < json_count(todos); i++)
        jsonw_flat(&update, NULL, "content", json_cstr(json_at(todos, i), "content"), "status",
                   json_cstr(json_at(todos, i), "status"), "priority", "medium", NULL);
    jsonw_array_end(&update);
    update_send(acp, &update);
}

void tool_calls_on_event(void *ctx, const struct event *event)
{
    struct acp_session *acp = ctx;

    if (event->info && event->info->tool == &tool_todo_write && !event->info->asked) {
        if (event->kind == EVENT_CALL_END && event->info->status == CALL_OK && !event->via)
            send_plan(acp, json_get(event->info->call->args, "todos"));
    } else if (event->kind == EVENT_APPROVAL || event->kind == EVENT_CALL_BEGIN) {
        struct buf update =
            begin(acp, event->info, event->kind == EVENT_APPROVAL ? "pending" : "in_progress");
        update_send(acp, &update);
    } else if (event->kind == EVENT_CALL_OUTPUT && find(acp, event->info)) {
        take_output(acp, find(acp, event->info), event->text);
    } else if (event->kind == EVENT_CALL_END || event->kind == EVENT_CALL_VOID) {
        finish(acp, event);
    } else if (event->kind == EVENT_LABEL && !event->via) {
        take_label(acp, event);
    }
}

void tool_calls_free(struct acp_session *acp)
{
    vec_each (view, &acp->views)
        release(view);
    free(acp->views.at);
}
