/* Past sessions: listing them, and showing one again from its log. */
#include "front/acp/client.h"

#include <time.h>

#include "base/utf8.h"
#include "config/load/load.h"
#include "store/log/transcript.h"
#include "tools/files/read_file.h"
#include "tools/retry.h"

#define PAGE_SESSIONS 100
#define MAX_LOG_BYTES (32 * MIB) /* with REPLAY_BYTES, within what an editor may leave unread */
#define REPLAY_BYTES (16 * MIB)  /* of diffs and output; later calls have only their titles */
#define MAX_REPLAYED_OUTPUT (8 * KIB)

static int latest_first(const void *a, const void *b)
{
    const struct listed *first = a, *second = b;

    return (first->entry.modified < second->entry.modified) -
           (first->entry.modified > second->entry.modified);
}

/* Enough of a config to find a workspace's sessions, even if the workspace itself is gone. */
static struct config config_at(const struct config *places, const char *cwd)
{
    return (struct config){.cwd = (char *)cwd, .data_home = places->data_home};
}

/* Returns false for a headless run, which is left out. */
static bool add_listed(const struct config *places, const struct listed *listed, const char *cwd,
                       struct buf *out)
{
    struct config config = config_at(places, listed->cwd);

    if (sessions_is_headless(&config, listed->entry.id))
        return false;

    char *title = sessions_title(&config, listed->entry.id), when[32] = "";
    struct tm tm;

    if (gmtime_r(&(time_t){(time_t)listed->entry.modified}, &tm))
        strftime(when, sizeof when, "%FT%TZ", &tm);
    jsonw_object(out, NULL);
    jsonw_cstr(out, "sessionId", listed->entry.id);
    jsonw_cstr(out, "cwd", cwd ? cwd : listed->cwd);
    jsonw_cstr(out, "title", *title ? title : NULL);
    jsonw_cstr(out, "updatedAt", when);
    jsonw_object_end(out);
    free(title);
    return true;
}

void acp_history_release(struct listing *listing)
{
    free(listing->cwd);
    strlist_release(&listing->folders);
    free(listing->sessions.at);
    *listing = (struct listing){0};
}

static void gather(const struct config *places, const char *cwd, struct listing *listing)
{
    acp_history_release(listing);
    listing->cwd = xstrdup(cwd);
    if (cwd)
        strlist_add(&listing->folders, places->cwd);
    else
        sessions_workspaces(places, &listing->folders);
    vec_each (folder, &listing->folders) {
        struct config config = config_at(places, *folder);
        struct sessions sessions = sessions_list(&config);
        vec_each (entry, &sessions)
            vec_push(&listing->sessions, (struct listed){*entry, *folder});
        free(sessions.at);
    }
    if (listing->sessions.len)
        qsort(listing->sessions.at, listing->sessions.len, sizeof(struct listed), latest_first);
}

int acp_history_list(struct acp_request *request)
{
    const char *cwd = json_cstr(request->params, "cwd");
    struct str cursor = json_str(request->params, "cursor");
    struct listing *listing = &request->client->listing;
    int64_t from = 0;

    if (cursor.len && (!str_to_int(cursor, &from) || from < 0)) {
        err_set(&request->err, "that cursor is not one of brisk's");
        return JSONRPC_INVALID_PARAMS;
    }

    struct config *places = config_locate(cwd, &request->err);
    if (!places)
        return JSONRPC_INVALID_PARAMS;
    if (!from || !listing->sessions.len || !streq(cwd, listing->cwd))
        gather(places, cwd, listing);

    size_t to = (size_t)from;
    jsonw_array(&request->result, "sessions");
    for (size_t count = 0; count < PAGE_SESSIONS && to < listing->sessions.len; to++)
        count += add_listed(places, &listing->sessions.at[to], cwd, &request->result);
    jsonw_array_end(&request->result);
    if (to < listing->sessions.len)
        buf_addf(&request->result, ",\"nextCursor\":\"%zu\"", to);
    else
        acp_history_release(listing);
    config_free(places);
    return 0;
}

struct replay {
    struct acp_session *acp;
    size_t spent; /* bytes of the updates for calls so far */
};

static bool add_saved_diff(struct replay *replay, const struct file_change *change, struct buf *out)
{
    const struct copies *copies = replay->acp->session->copies;
    AUTO(buf) before = BUF_INIT, after = BUF_INIT;

    return copies && change->path &&
           copies_load(copies, &change->before.digest, &before, NULL) == 0 &&
           copies_load(copies, &change->after.digest, &after, NULL) == 0 &&
           content_add_diff(replay->acp, out, change->path,
                            file_exists(&change->before) ? &before : NULL, buf_str(&after));
}

static void replay_call(struct replay *replay, const struct transcript_item *item)
{
    const struct call_record *call = item->call;
    struct buf update = update_begin(replay->acp, "tool_call");
    AUTO(buf) output = BUF_INIT;
    struct str kind = str_of(call->kind);
    char id[CALL_ID_SIZE], *title = tool_view_title(str_of(call->name).ptr, call->subject);

    read_file_add_logged(&output, replay->acp->app.config, call->name,
                         retry_without_offer(item->text));
    id_alnum(id, sizeof id);
    jsonw_cstr(&update, "toolCallId", id);
    jsonw_cstr(&update, "title", title);
    jsonw_str(&update, "kind",
              str_among(kind, "read search fetch edit execute") ? kind : STR("other"));
    jsonw_cstr(&update, "status", call->status == CALL_OK ? "completed" : "failed");
    jsonw_array(&update, "content");
    if (replay->spent < REPLAY_BYTES && !add_saved_diff(replay, &call->change, &update) &&
        output.len)
        content_add_output(&update, utf8_head(buf_str(&output), MAX_REPLAYED_OUTPUT));
    jsonw_array_end(&update);
    replay->spent += update.len;
    update_send(replay->acp, &update);
    replay->acp->ends_in_text = false;

    if (item->label && item->label->call_ids.len > 1)
        tool_view_label(replay->acp, id, title, item->label->summary);
    free(title);
}

static void replay_item(void *ctx, const struct transcript_item *item)
{
    struct replay *replay = ctx;
    struct acp_session *acp = replay->acp;

    if (item->kind == TRANSCRIPT_GAP) {
        update_notice(acp, STR("the start of this conversation is too far back to show"));
    } else if (item->kind == TRANSCRIPT_USER) {
        update_text(acp, "user_message_chunk", item->text);
    } else if (item->kind == TRANSCRIPT_ASSISTANT) {
        update_text(acp, "agent_thought_chunk", item->reasoning);
        update_text(acp, "agent_message_chunk", item->text);
    } else if (item->kind == TRANSCRIPT_CALL) {
        replay_call(replay, item);
    } else if (item->kind == TRANSCRIPT_TURN_END && item->turn->outcome == OUTCOME_FAILED) {
        update_notice(acp, str_of(item->turn->error));
    }
}

void acp_history_replay(struct acp_session *acp)
{
    struct log *log = sessions_read(acp->app.config, acp->session->id);

    transcript_read(log, (struct transcript_query){MAX_LOG_BYTES}, replay_item,
                    &(struct replay){acp}, NULL);
    log_close(log);
}
