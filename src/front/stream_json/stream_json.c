/* The first half of this file writes the model's replies, whole and as they stream. The second
 * writes what surrounds them: a turn's start, prompts, tool results and the turn's result. */
#include "front/stream_json/stream_json.h"

#include "base/jsonw.h"
#include "net/lines.h"
#include "session/compose.h"
#include "session/totals.h"
#include "tools/finish.h"
#include "tools/retry.h"

enum block {
    BLOCK_NONE,
    BLOCK_THINKING,
    BLOCK_TEXT,
};

struct stream_json {
    struct session *session;
    struct stream_json_options options;
    struct buf line;
    const char *parent; /* the id of the call that started the subagent whose event this is */
    const char *model;  /* the model of the latest round */
    struct totals totals;
    struct buf answer;
    struct buf denials; /* the elements of a JSON array */
    bool in_turn;
    bool broke_off, failed;        /* how the turn's latest round ended */
    char message_id[ID_UUID_SIZE]; /* of the next assistant line, once that is settled */

    /* The partial message under way */
    bool in_message;
    enum block block;
    int64_t block_index;
    struct buf thought;
    bool thought_written;
};

static const char *const block_names[] = {[BLOCK_THINKING] = "thinking", [BLOCK_TEXT] = "text"};

/* Open an output line's object. A NULL `uuid` stands for a new one. */
static struct buf *begin_line(struct stream_json *writer, const char *type, const char *subtype,
                              const char *uuid)
{
    struct buf *out = &writer->line;
    char fresh[ID_UUID_SIZE];

    id_uuid(fresh);
    jsonw_object(out, NULL);
    jsonw_cstr(out, "type", type);
    jsonw_cstr(out, "subtype", subtype);
    jsonw_cstr(out, "uuid", uuid ? uuid : fresh);
    jsonw_cstr(out, "session_id", writer->session->id);
    if (!subtype && !writer->parent)
        jsonw_null(out, "parent_tool_use_id");
    jsonw_cstr(out, "parent_tool_use_id", writer->parent);
    return out;
}

/* Close `depth` objects, the outermost included, and send the line. */
static void end_line(struct stream_json *writer, int depth)
{
    while (depth--)
        jsonw_object_end(&writer->line);
    if (writer->options.lines)
        lines_send(writer->options.lines, buf_str(&writer->line));
    else
        writer->options.write(writer->options.ctx, buf_str(&writer->line));
    buf_truncate(&writer->line, 0);
}

static void add_usage(struct buf *out, const struct usage *usage)
{
    jsonw_object(out, "usage");
    jsonw_int(out, "input_tokens", usage ? usage->input : 0);
    jsonw_int(out, "output_tokens", usage ? usage->output : 0);
    if (usage) {
        jsonw_int(out, "cache_read_input_tokens", usage->cached);
        if (usage->written)
            jsonw_int(out, "cache_creation_input_tokens", usage->written);
        jsonw_int(out, "total_tokens", usage->input + usage->output);
    }
    jsonw_object_end(out);
}

static void add_message_head(struct stream_json *writer, const char *id, const char *type)
{
    jsonw_object(&writer->line, "message");
    jsonw_cstr(&writer->line, "id", id);
    jsonw_cstr(&writer->line, "type", type);
    jsonw_cstr(&writer->line, "role", "assistant");
    jsonw_cstr(&writer->line, "model", writer->model);
}

static void add_block(struct buf *out, const char *key, enum block block, struct str text)
{
    jsonw_object(out, key);
    jsonw_cstr(out, "type", block_names[block]);
    jsonw_str(out, block_names[block], text);
    if (block == BLOCK_THINKING)
        jsonw_cstr(out, "signature", "");
    jsonw_object_end(out);
}

/* Arguments may span lines as the model wrote them, which a line of JSON may not. */
static void add_arguments(struct buf *out, const char *key, const char *arguments)
{
    AUTO_PUT struct json_object *value = json_parse(str_of(arguments), NULL);

    jsonw_raw(out, key, value ? str_of(json_text(value)) : STR("{}"));
}

static void add_call_block(struct buf *out, const char *key, const struct tool_call *call,
                           const char *arguments)
{
    jsonw_object(out, key);
    jsonw_cstr(out, "type", "tool_use");
    jsonw_cstr(out, "id", call->id);
    jsonw_cstr(out, "name", call->name);
    add_arguments(out, "input", arguments);
    jsonw_object_end(out);
}

/* Begin an `assistant` line. The first one after a `message_start` repeats the id given there.
 * Each restarts the block indexes. */
static struct buf *begin_assistant(struct stream_json *writer)
{
    char id[ID_UUID_SIZE];

    id_uuid(id);
    if (*writer->message_id && !writer->parent) {
        memcpy(id, writer->message_id, sizeof id);
        *writer->message_id = '\0';
    }
    if (!writer->parent)
        writer->block_index = 0;
    begin_line(writer, "assistant", NULL, id);
    add_message_head(writer, id, "message");
    jsonw_array(&writer->line, "content");
    return &writer->line;
}

static void end_assistant(struct stream_json *writer, bool calls, const struct usage *usage)
{
    jsonw_array_end(&writer->line);
    jsonw_raw(&writer->line, "stop_reason", calls ? STR("\"tool_use\"") : STR("null"));
    add_usage(&writer->line, usage);
    end_line(writer, 2);
}

static void write_text(struct stream_json *writer, enum block block, struct str text,
                       const struct usage *usage)
{
    add_block(begin_assistant(writer), NULL, block, text);
    end_assistant(writer, false, usage);
}

static struct buf *begin_partial(struct stream_json *writer, const char *type)
{
    struct buf *out = begin_line(writer, "stream_event", NULL, NULL);

    jsonw_object(out, "event");
    jsonw_cstr(out, "type", type);
    if (str_starts(str_of(type), "content_block"))
        jsonw_int(out, "index", writer->block_index);
    return out;
}

static void open_partial_message(struct stream_json *writer)
{
    if (writer->in_message)
        return;
    writer->in_message = true;
    writer->block_index = 0;
    id_uuid(writer->message_id);
    begin_partial(writer, "message_start");
    add_message_head(writer, writer->message_id, NULL);
    jsonw_raw(&writer->line, "content", STR("[]"));
    end_line(writer, 3);
}

static void close_block(struct stream_json *writer)
{
    begin_partial(writer, "content_block_stop");
    end_line(writer, 2);
    writer->block = BLOCK_NONE;
    writer->block_index++;
}

static void write_delta(struct stream_json *writer, const char *type, const char *key,
                        struct str text)
{
    struct buf *out = begin_partial(writer, "content_block_delta");

    jsonw_object(out, "delta");
    jsonw_cstr(out, "type", type);
    jsonw_str(out, key, text);
    end_line(writer, 3);
}

static void stream_text(struct stream_json *writer, enum block block, struct str text)
{
    open_partial_message(writer);
    if (writer->block != block) {
        if (writer->block)
            close_block(writer);
        if (block == BLOCK_TEXT && writer->thought.len && !writer->thought_written) {
            write_text(writer, BLOCK_THINKING, buf_str(&writer->thought), NULL);
            writer->thought_written = true;
        }
        writer->block = block;
        add_block(begin_partial(writer, "content_block_start"), "content_block", block, STR(""));
        end_line(writer, 2);
    }
    if (block == BLOCK_THINKING)
        buf_add(&writer->thought, text);
    write_delta(writer, block == BLOCK_TEXT ? "text_delta" : "thinking_delta", block_names[block],
                text);
}

static void stream_call(struct stream_json *writer, const struct tool_call *call)
{
    open_partial_message(writer);
    add_call_block(begin_partial(writer, "content_block_start"), "content_block", call, "{}");
    end_line(writer, 2);
    write_delta(writer, "input_json_delta", "partial_json", str_of(call->arguments));
    close_block(writer);
}

/* `aborted` tells a consumer to drop what the message has streamed. */
static void close_stream(struct stream_json *writer, bool aborted)
{
    if (writer->block)
        close_block(writer);
    if (!writer->in_message)
        return;
    writer->in_message = writer->thought_written = false;
    *writer->message_id = '\0';
    buf_release(&writer->thought);
    begin_partial(writer, "message_stop");
    if (aborted)
        jsonw_bool(&writer->line, "aborted", true);
    end_line(writer, 2);
}

/* The reply's calls as a script knows them: none of `finish`, and a retry as the call that it
 * stands for. The caller frees the message. */
static struct message *list_shown_calls(const struct message *reply, const struct round *round)
{
    struct message *shown = message_new(ROLE_ASSISTANT, STR(""));

    vec_each (call, &reply->calls) {
        if (!round_shows_call(round, call))
            continue;

        struct tool_call copy = tool_call_copy(call);
        retry_unwrap(round->workspace, &copy);
        vec_push(&shown->calls, copy);
    }
    return shown;
}

/* One line for each kind of block; the last carries the usage. */
static void write_reply(struct stream_json *writer, const struct message *message,
                        const struct round *round)
{
    const struct usage *usage = &round->usage;
    struct message *shown = list_shown_calls(message, round);
    bool calls = shown->calls.len;

    if (message->reasoning.len && (writer->parent || !writer->thought_written))
        write_text(writer, BLOCK_THINKING, buf_str(&message->reasoning),
                   message->text.len || calls ? NULL : usage);
    if (message->text.len)
        write_text(writer, BLOCK_TEXT, buf_str(&message->text), calls ? NULL : usage);
    if (calls) {
        vec_each (call, &shown->calls)
            if (writer->options.partial && !writer->parent)
                stream_call(writer, call);
        begin_assistant(writer);
        vec_each (call, &shown->calls)
            add_call_block(&writer->line, NULL, call, call->arguments);
        end_assistant(writer, true, usage);
    }
    message_free(shown);
}

/* An answer that came through `finish`, as a reply of plain text would have been written. */
static void write_answer(struct stream_json *writer, struct str answer)
{
    if (writer->options.partial) {
        stream_text(writer, BLOCK_TEXT, answer);
        close_block(writer);
    }
    write_text(writer, BLOCK_TEXT, answer, &(struct usage){0});
    close_stream(writer, false);
}

static void end_round(struct stream_json *writer, const struct event *event)
{
    if (writer->block && !event->via)
        close_block(writer);
    writer->model = event->round->endpoint->model;
    if (event->message)
        write_reply(writer, event->message, event->round);
    if (event->via)
        return;
    close_stream(writer, !event->message);
    writer->broke_off = !event->message;
    writer->failed = event->round->reply->end == REPLY_FAILED;
}

static void write_init(struct stream_json *writer)
{
    const struct app *app = writer->session->app;
    struct buf *out = begin_line(writer, "system", "init", writer->session->id);
    struct mcp_status server;

    jsonw_cstr(out, "cwd", app->config->cwd);
    jsonw_array(out, "tools");
    for (const struct tool *const *tool = agent_tools(writer->session->agent); *tool; tool++)
        if (*tool != &tool_finish && *tool != &tool_retry)
            jsonw_cstr(out, NULL, (*tool)->schema.name);
    jsonw_array_end(out);
    jsonw_array(out, "mcp_servers");
    for (size_t i = 0; mcp_status(app->mcp, i, &server); i++)
        jsonw_flat(out, NULL, "name", server.name, "status", server.word, NULL);
    jsonw_array_end(out);
    jsonw_cstr(out, "model", writer->session->models.primary->model);
    jsonw_cstr(out, "permission_mode", mode_name(writer->session->policy.mode));
    compose_write_commands(app, "slash_commands", out);
    jsonw_array(out, "agents");
    vec_each (agent_def, &app->agent_defs)
        jsonw_cstr(out, NULL, agent_def->name);
    jsonw_array_end(out);
    jsonw_cstr(out, "qwen_code_version", "brisk-" BRISK_VERSION);
    end_line(writer, 1);
}

static void write_label(struct stream_json *writer, const struct event *event)
{
    struct buf *out = begin_line(writer, "tool_use_summary", NULL, NULL);

    jsonw_str(out, "summary", event->text);
    jsonw_array(out, "preceding_tool_use_ids");
    vec_each (id, event->call_ids)
        jsonw_cstr(out, NULL, *id);
    jsonw_array_end(out);
    end_line(writer, 1);
}

static void note_denial(struct stream_json *writer, const struct call_info *info)
{
    jsonw_object(&writer->denials, NULL);
    jsonw_cstr(&writer->denials, "tool_name", info->request.name);
    jsonw_cstr(&writer->denials, "tool_use_id", info->request.id);
    add_arguments(&writer->denials, "tool_input", info->request.arguments);
    jsonw_object_end(&writer->denials);
}

/* Write a `user` line: a prompt's text or, with `call`, the result of that call. */
static void write_user(struct stream_json *writer, const struct tool_call *call, struct str text,
                       bool failed)
{
    struct buf *out = begin_line(writer, "user", NULL, NULL);

    jsonw_object(out, "message");
    jsonw_cstr(out, "role", "user");
    jsonw_array(out, "content");
    if (call) {
        jsonw_object(out, NULL);
        jsonw_cstr(out, "type", "tool_result");
        jsonw_cstr(out, "tool_use_id", call->id);
        jsonw_bool(out, "is_error", failed);
        jsonw_str(out, "content", text);
        jsonw_object_end(out);
    } else {
        add_block(out, NULL, BLOCK_TEXT, text);
    }
    jsonw_array_end(out);
    end_line(writer, 2);
}

static void write_result(struct stream_json *writer, const struct turn *turn)
{
    bool answered = turn->outcome == OUTCOME_ANSWERED, whole = answered && !turn->cut;
    struct err err = turn->err;

    if (whole && writer->options.check_answer)
        whole = writer->options.check_answer(writer->options.ctx, &err) == 0;

    struct buf *out =
        begin_line(writer, "result", whole ? "success" : "error_during_execution", NULL);

    jsonw_bool(out, "is_error", !whole);
    jsonw_int(out, "duration_ms", (int64_t)turn->total_ms);
    jsonw_int(out, "duration_api_ms", (int64_t)turn->model_ms);
    jsonw_int(out, "num_turns", turn->rounds + writer->broke_off);
    if (answered) {
        jsonw_str(out, "result", buf_str(&writer->answer));
        if (writer->session->app->answer_tool)
            jsonw_raw(out, "structured_result", buf_str(&writer->answer));
    }
    if (!whole)
        jsonw_flat(out, "error", "message", err.text, NULL);
    add_usage(out, &writer->totals.usage);
    jsonw_array(out, "permission_denials");
    buf_add(out, buf_str(&writer->denials));
    jsonw_array_end(out);
    if (writer->options.stats)
        totals_write(&writer->totals, out);
    end_line(writer, 1);
}

static void begin_turn(struct stream_json *writer)
{
    buf_release(&writer->denials);
    buf_release(&writer->answer);
    writer->broke_off = writer->failed = false;
    write_init(writer);
}

static void end_turn(struct stream_json *writer, const struct turn *turn)
{
    if (turn->outcome == OUTCOME_FAILED && writer->failed) {
        AUTO_FREE char *text = xasprintf("[API Error: %s]", turn->err.text);
        write_text(writer, BLOCK_TEXT, str_of(text), NULL);
    }
    /* As in Qwen Code, a run that a limit ends has only its exit code. */
    if (!outcome_is_limit(turn->outcome) || writer->options.prompts)
        write_result(writer, turn);
}

void stream_json_refuse(struct stream_json *writer, const char *why)
{
    struct turn turn = {.outcome = OUTCOME_FAILED};

    err_set(&turn.err, "%s", why);
    writer->parent = NULL;
    begin_turn(writer);
    write_result(writer, &turn);
}

void stream_json_keep_answer(const struct event *event, struct buf *answer)
{
    if (event->via)
        return;
    if (event->kind == EVENT_SKIP || (event->kind == EVENT_FINISH && event->text.len))
        buf_splice(answer, 0, answer->len, event->text);
    else if (event->kind == EVENT_ROUND_END && event->message)
        buf_splice(answer, 0, answer->len, buf_str(&event->message->text));
    else if (event->kind == EVENT_CALL_END && call_gave_answer(event->info))
        buf_splice(answer, 0, answer->len, str_of(json_text(event->info->call->args)));
}

static void on_event(void *ctx, const struct event *event)
{
    struct stream_json *writer = ctx;

    totals_add(&writer->totals, event);
    stream_json_keep_answer(event, &writer->answer);
    if (event->via && event->kind != EVENT_ROUND_END && event->kind != EVENT_RESULT &&
        event->kind != EVENT_CALL_END && event->kind != EVENT_FINISH)
        return;
    writer->parent = event->via ? event->via->request.id : NULL;
    switch (event->kind) {
    case EVENT_TURN_BEGIN:
        writer->in_turn = true;
        begin_turn(writer);
        /* fall through */
    case EVENT_MESSAGE:
        if (writer->options.prompts && event->text.len)
            write_user(writer, NULL, event->text, false);
        break;
    case EVENT_TEXT:
    case EVENT_REASONING:
        if (writer->options.partial)
            stream_text(writer, event->kind == EVENT_TEXT ? BLOCK_TEXT : BLOCK_THINKING,
                        event->text);
        break;
    case EVENT_RETRY:
        close_stream(writer, true);
        break;
    case EVENT_ROUND_BEGIN:
        if (event->round->purpose == PURPOSE_TURN)
            writer->model = event->round->endpoint->model;
        break;
    case EVENT_ROUND_END:
        if (event->round->purpose == PURPOSE_TURN)
            end_round(writer, event);
        break;
    case EVENT_CALL_END:
        if (event->info->status == CALL_REFUSED)
            note_denial(writer, event->info);
        break;
    case EVENT_FINISH:
        if (event->text.len)
            write_answer(writer, event->text);
        break;
    case EVENT_SKIP:
        write_text(writer, BLOCK_TEXT, event->text, &(struct usage){0});
        break;
    case EVENT_LABEL:
        if (writer->in_turn) /* a result stays the last line */
            write_label(writer, event);
        break;
    case EVENT_RESULT:
        write_user(writer, &event->info->request, buf_str(&event->message->text),
                   event->message->failed);
        break;
    case EVENT_TURN_END:
        writer->in_turn = false;
        end_turn(writer, event->turn);
        break;
    default:
        break;
    }
}

struct stream_json *stream_json_new(struct session *session,
                                    const struct stream_json_options *options)
{
    struct stream_json *writer = xcalloc(1, sizeof *writer);

    writer->session = session;
    writer->model = session->models.primary->model;
    writer->options = *options;
    agent_subscribe(session->agent, on_event, writer);
    return writer;
}

void stream_json_free(struct stream_json *writer)
{
    if (!writer)
        return;
    totals_release(&writer->totals);
    buf_release(&writer->line);
    buf_release(&writer->thought);
    buf_release(&writer->answer);
    buf_release(&writer->denials);
    free(writer);
}
