/* Showing a resumed session's latest prompts, answers and calls on the screen. */
#include "front/tui/ui.h"
#include "store/log/sessions.h"
#include "store/log/transcript.h"
#include "tools/files/read_file.h"
#include "tools/retry.h"

#define MAX_PROMPTS 30
#define MAX_BYTES (4 * MIB)

struct replay {
    struct ui *ui;
    bool start_noted; /* the user has been told that the start is not shown */
};

static void show_call(struct ui *ui, const struct call_record *call, struct str result)
{
    struct card card = {
        .id = str_dup(str_of(call->id)),
        .tool = str_dup(str_of(call->name)),
        .subject = str_dup(str_of(call->subject)),
        .summary = xstrdup(call->summary),
        .status = call->status,
        .duration_ms = MIN(call->duration_ms, 1e9),
        .nested = call->origin == ORIGIN_INLINE || call->origin == ORIGIN_SUBAGENT,
        .by_user = call->origin == ORIGIN_USER,
        .quiet = true,
        .read_only = call->read_only,
    };

    read_file_add_logged(&card.output, ui->app->config, call->name, retry_without_offer(result));
    cards_add(ui, card);
}

static void show_label(struct ui *ui, const struct label_record *label)
{
    const struct strlist *calls = &label->call_ids;

    if (calls->len > 1 && !ui->compact)
        labels_keep_place_below(ui, calls->at[0]);
    labels_show(ui, label->summary, calls);
}

static void keep(struct buf *last, struct str text)
{
    if (text.len)
        buf_splice(last, 0, last->len, text);
}

static void show(void *ctx, const struct transcript_item *item)
{
    struct replay *replay = ctx;
    struct ui *ui = replay->ui;

    if (item->kind == TRANSCRIPT_GAP || item->inherited) {
        if (!replay->start_noted)
            ui_note(ui, "The start of the conversation is not shown; /export saves it.");
        replay->start_noted = true;
    } else if (item->kind == TRANSCRIPT_USER) {
        narrate_prompt(ui, item->text);
        if (!item->steering)
            keep(&ui->last_prompt, item->text);
    } else if (item->kind == TRANSCRIPT_ASSISTANT) {
        narrate_answer(ui, item->text);
        keep(&ui->last_answer, item->text);
    } else if (item->kind == TRANSCRIPT_CALL) {
        if (item->call->origin != ORIGIN_SUBAGENT || !item->call->read_only)
            show_call(ui, item->call, item->text);
    } else if (item->kind == TRANSCRIPT_LABEL) {
        show_label(ui, item->label);
    } else if (item->turn->outcome == OUTCOME_CANCELLED) {
        ui_note(ui, "Stopped.");
    } else if (item->turn->outcome == OUTCOME_FAILED) {
        ui_error(ui, "%s", str_of(item->turn->error).ptr);
    }
}

void replay_session(struct ui *ui, const char *id)
{
    struct log *log = sessions_read(ui->app->config, id);

    if (log) /* without the keys, /retry would send their stand-ins */
        log_use_mask(log, &ui->session->mask);
    transcript_read(log, (struct transcript_query){MAX_BYTES, MAX_PROMPTS}, show,
                    &(struct replay){ui}, NULL);
    cards_close_group(ui);
    log_close(log);
}
