#include "base/utf8.h"
#include "front/tui/call_words.h"
#include "front/tui/ui.h"
#include "term/canvas/patch.h"
#include "tools/retry.h"

#define OUTPUT_LINES 5
#define DIFF_ROWS 40
#define LIVE_LINES 4
#define MAX_RUNNING_SHOWN 6
#define TAIL_BYTES (2 * KIB)
#define MAX_KEPT 200
#define MAX_KEPT_BYTES (128 * KIB)

static struct margin output_margin(const struct canvas *canvas)
{
    return canvas->look == LOOK_PLAIN ? INDENT : (struct margin){"  │ ", "  │ ", STYLE_DIM};
}

static size_t count_lines(struct str text)
{
    return str_count_byte(text, '\n') + (text.len && !str_ends(text, "\n"));
}

void print_output(struct canvas *canvas, struct margin margin, unsigned style, struct str text,
                  size_t max_lines, bool from_end)
{
    size_t lines = count_lines(text);
    size_t hidden = max_lines && lines > max_lines + 1 ? lines - max_lines : 0;
    AUTO_FREE char *note =
        xasprintf("… %zu %s lines (Ctrl+O)", hidden, from_end ? "earlier" : "more");
    size_t number = 0;

    if (hidden && from_end)
        canvas_text(canvas, margin, FIT_CLIP, STYLE_DIM, str_of(note));
    for (struct str line; str_line(&text, &line); number++)
        if (from_end ? number >= hidden : number < lines - hidden)
            canvas_text(canvas, margin, max_lines && from_end ? FIT_CLIP : FIT_CELLS, style, line);
    if (hidden && !from_end)
        canvas_text(canvas, margin, FIT_CLIP, STYLE_DIM, str_of(note));
}

static void add_outcome(struct rich *row, const struct card *card)
{
    static const char *const words[] = {
        [CALL_FAILED] = "failed",
        [CALL_REFUSED] = "refused",
        [CALL_NOT_RUN] = "not run",
        [CALL_CANCELLED] = "cancelled",
    };
    const char *summary = str_of(card->summary).len ? card->summary : words[card->status];
    AUTO(buf) time = BUF_INIT;

    if (summary && !streq(summary, "exit 0") && !streq(summary, "loaded"))
        rich_addf(row, card->status == CALL_OK ? STYLE_DIM : STYLE_RED, "%s%s",
                  row->text.len ? "  " : "", summary);
    if (card->duration_ms >= 1000) {
        add_duration(&time, card->duration_ms);
        rich_addf(row, STYLE_DIM, "%s%s", row->text.len ? "  " : "", time.ptr);
    }
}

/* A command or an MCP call has run even if it failed; any other call has then done nothing. */
static bool has_run(const struct card *card)
{
    bool counts_anyway =
        streq(card->tool, "run_shell_command") || str_starts(str_of(card->tool), "mcp__");

    return card->status == CALL_OK || (counts_anyway && card->duration_ms > 0);
}

static void print_heading(struct ui *ui, const struct card *card, bool whole)
{
    struct verbs verb = verbs_of(card->tool);
    size_t most = (size_t)ui->out.width * (card->nested ? 3 : 8) / 4; /* one row, or about two */
    struct rich row = {0};

    call_words_add_verb(&row, has_run(card) ? verb.done : verb.name, card->tool);
    call_words_add_subject(&row, card->tool, str_of(card->subject), whole ? SUBJECT_WHOLE : most);
    add_outcome(&row, card);
    canvas_put(
        &ui->out,
        (struct margin){card->nested ? ui_mark(ui, "  ↳ ", "  ") : ui_mark(ui, "• ", "Tool: "),
                        NULL, card->status == CALL_OK ? STYLE_GREEN : STYLE_RED},
        FIT_WORDS, &row);
}

/* Returns whether nothing was folded away. */
static bool print_body(struct ui *ui, const struct card *card, bool whole)
{
    struct str output = buf_str(&card->output);

    if (card->diff.len)
        return patch_draw(&ui->out, INDENT, buf_str(&card->diff), whole ? 0 : DIFF_ROWS);
    if (card->quiet && !whole)
        return !output.len;
    print_output(&ui->out, output_margin(&ui->out), whole ? STYLE_PLAIN : STYLE_DIM, output,
                 whole || card->status == CALL_REFUSED ? 0 : OUTPUT_LINES, true);
    return whole;
}

static void print_card(struct ui *ui, struct card *card)
{
    struct cards *cards = &ui->cards;

    lookups_print(ui);
    /* Cards of one row each stand together. */
    bool has_body = card->diff.len || (card->output.len && (!card->quiet || card->open));
    if ((has_body || cards->printed_to != ui_printed(ui)) && !card->nested)
        ui_block(ui);
    print_heading(ui, card, false);

    size_t after_heading = ui_printed(ui);
    card->folded = !print_body(ui, card, card->open);
    cards->printed_to = after_heading == ui_printed(ui) ? after_heading : 0;
}

/* Print how an approved call ended, when its command or diff stands just above. */
static void print_outcome(struct ui *ui, struct card *card)
{
    struct rich row = {0};

    if (!card->diff.len && card->status != CALL_REFUSED)
        card->folded = !print_body(ui, card, false);
    if (has_run(card))
        rich_add(&row, STYLE_BOLD, str_of(verbs_of(card->tool).done));
    add_outcome(&row, card);
    canvas_put(&ui->out, (struct margin){ui_mark(ui, "  └ ", "  "), NULL, STYLE_DIM}, FIT_WORDS,
               &row);
}

static void card_release(struct card *card)
{
    free(card->id);
    free(card->tool);
    free(card->subject);
    free(card->summary);
    buf_release(&card->output);
    buf_release(&card->diff);
}

static void keep(struct cards *cards, struct card card)
{
    if (cards->finished.len == MAX_KEPT) {
        card_release(cards->finished.at);
        vec_remove(&cards->finished, 0);
    }
    vec_push(&cards->finished, card);
}

static void join_group(struct group *group, const struct card *card)
{
    if (!group->first_id && !card->by_user)
        group->first_id = xstrdup(card->id);
    if (!group->count++)
        group->tool = xstrdup(card->tool);
    else if (!streq(group->tool, card->tool))
        xstrset(&group->tool, NULL);
    group->failed += card->status != CALL_OK;
}

void cards_add(struct ui *ui, struct card card)
{
    if (ui->compact && !card.open) {
        card.folded = true;
        if (!card.nested)
            join_group(&ui->cards.group, &card);
    } else if (lookups_add(ui, &card)) {
        card.folded = true;
    } else {
        print_card(ui, &card);
    }
    keep(&ui->cards, card);
}

void cards_draw_group_line(const struct ui *ui, const struct group *group, struct canvas *canvas)
{
    struct rich row = {0};

    if (group->label) {
        rich_add(&row, STYLE_PLAIN, str_of(group->label));
        rich_addf(&row, STYLE_DIM, " · %zu tool%s", group->count, group->count == 1 ? "" : "s");
    } else {
        rich_addf(&row, STYLE_PLAIN, "%s × %zu", group->tool ? verbs_of(group->tool).name : "Tool",
                  group->count);
    }
    if (group->failed)
        rich_addf(&row, STYLE_RED, " · %zu failed", group->failed);
    canvas_put(canvas, (struct margin){ui_mark(ui, "● ", "Tools: "), NULL, STYLE_GREEN}, FIT_WORDS,
               &row);
}

void cards_release_group(struct group *group)
{
    free(group->first_id);
    free(group->tool);
    free(group->label);
    *group = (struct group){0};
}

void cards_close_group(struct ui *ui)
{
    struct group group = ui->cards.group;

    lookups_print(ui);
    if (!group.count)
        return;
    ui->cards.group = (struct group){0};
    ui_gap(ui);

    size_t at = ui->out.rows.len;
    cards_draw_group_line(ui, &group, &ui->out);
    if (!group.label && ui->session->models.fast)
        labels_keep_place(ui, group, at);
    else
        cards_release_group(&group);
}

static struct card card_of(const struct event *event)
{
    const struct call_info *info = event->info;
    const struct call *call = info->call;
    const struct call *leading = info->leader ? info->leader->call : call;
    bool ran = call && (call->result.text.len || call->result.advice.len);
    bool is_command = ran && info->tool->kind == TOOL_EXECUTE;
    struct card card = {
        .id = xstrdup(info->request.id),
        .tool = xstrdup(info->request.name),
        .subject = str_dup(subject_of(info)),
        .summary = call ? xstrdup(call->result.summary.ptr) : NULL,
        .status = info->status,
        .duration_ms = info->duration_ms,
        .nested = info->leader || event->via,
        .by_user = info->by_user,
        .read_only = !info->barrier,
    };
    struct str output =
        ran ? buf_str(&call->result.text) : retry_without_offer(buf_str(&event->message->text));

    /* The heading tells how a command ended. */
    size_t last = str_find_last_byte(output, '\n') + 1;
    if (is_command &&
        (str_starts(str_from(output, last), "[exit") ||
         str_starts(str_from(output, last), "[job ") || info->status == CALL_CANCELLED))
        output.len = last;
    buf_add(&card.output, utf8_head(output, MAX_KEPT_BYTES));
    if (call && info->status == CALL_OK)
        buf_add(&card.diff, buf_str(&call->diff));
    card.quiet = info->status == CALL_OK ? !is_command || leading->result.terminal
                                         : !ran && info->status >= CALL_NOT_RUN;
    return card;
}

static struct running *find_running(struct cards *cards, const struct call_info *info)
{
    vec_each (running, &cards->running)
        if (running->info == info)
            return running;
    return NULL;
}

static void stop_running(struct cards *cards, const struct call_info *info)
{
    struct running *running = find_running(cards, info);

    if (!running)
        return;
    buf_release(&running->tail);
    vec_remove(&cards->running, (size_t)(running - cards->running.at));
}

static void on_output(struct running *running, struct str bytes)
{
    plain_feed(&running->plain, utf8_tail(bytes, TAIL_BYTES), &running->tail);
    if (running->tail.len > 2 * TAIL_BYTES)
        buf_splice(&running->tail, 0,
                   running->tail.len - utf8_tail(buf_str(&running->tail), TAIL_BYTES).len, STR(""));
}

/* Show a subagent's current call in place of output. */
static void describe_step(struct running *running, const struct call_info *step)
{
    AUTO(rich) words = {0};

    call_words_add_verb(&words, verbs_of(step->request.name).doing, step->request.name);
    call_words_add_subject(&words, step->request.name, subject_of(step), KIB);
    buf_splice(&running->tail, 0, running->tail.len, buf_str(&words.text));
}

static void on_end(struct ui *ui, const struct event *event)
{
    struct cards *cards = &ui->cards;
    bool proposed = cards->proposed == event->info;

    stop_running(cards, event->info);
    /* A subagent's read-only calls get no card. */
    if (event->via && !event->info->barrier && !proposed)
        return;

    struct card card = card_of(event);
    card.open = event->info->by_user && str_starts(buf_str(&ui->last_prompt), "!");
    if (proposed && cards->proposed_to == ui_printed(ui) && !cards->lookups.count) {
        print_outcome(ui, &card);
        keep(cards, card);
    } else {
        cards_add(ui, card);
    }
    if (proposed)
        cards->proposed = NULL;
}

static void forget_finished(struct cards *cards)
{
    vec_each (card, &cards->finished)
        card_release(card);
    cards->finished.len = 0;
}

void cards_on_event(struct ui *ui, const struct event *event)
{
    struct cards *cards = &ui->cards;
    struct running *running = find_running(cards, event->via ? event->via : event->info);

    if (event->kind == EVENT_CALL_END) {
        on_end(ui, event);
    } else if (event->kind == EVENT_APPROVAL) {
        cards->asker = event->via;
    } else if (event->via) {
        if (event->kind != EVENT_CALL_BEGIN || !running)
            return;
        describe_step(running, event->info);
    } else if (event->kind == EVENT_CALL_BEGIN) {
        vec_push(&cards->running, (struct running){event->info});
    } else if (event->kind == EVENT_CALL_OUTPUT && running) {
        on_output(running, event->text);
    } else if (event->kind == EVENT_CALL_VOID) {
        stop_running(cards, event->info);
    } else if (event->kind == EVENT_TURN_BEGIN) {
        forget_finished(cards);
    }
}

void cards_unfold(struct ui *ui)
{
    size_t count = 0;

    vec_each (card, &ui->cards.finished) {
        if (!card->folded)
            continue;
        ui_block(ui);
        print_heading(ui, card, true);
        card->folded = !print_body(ui, card, true);
        count++;
    }
    if (!count)
        ui->hint = "Nothing is folded";
}

static void draw_running(const struct ui *ui, const struct running *running, struct canvas *live)
{
    const struct call_info *info = running->info;
    struct str tail = buf_str(&running->tail), line;
    struct rich row = {0};

    if (info != ui->cards.proposed || ui->cards.proposed_to != ui_printed(ui)) {
        call_words_add_verb(&row, verbs_of(info->request.name).doing, info->request.name);
        call_words_add_subject(&row, info->request.name, subject_of(info), KIB);
        canvas_put(live, (struct margin){"• ", NULL, STYLE_DIM}, FIT_CLIP, &row);
    }
    for (size_t left = count_lines(tail); str_line(&tail, &line); left--)
        if (left <= (ui->cards.running.len > 2 ? 1 : LIVE_LINES))
            canvas_text(live, output_margin(live), FIT_CLIP, STYLE_DIM, line);
}

void cards_draw(struct ui *ui, struct canvas *live)
{
    const struct cards *cards = &ui->cards;
    size_t shown = MIN(cards->running.len, MAX_RUNNING_SHOWN);
    bool goes_on = cards->printed_to == ui_printed(ui) ||
                   (cards->proposed && cards->proposed_to == ui_printed(ui));

    if (ui->answering) {
        if (!ui->session->asking->tool->asks_user)
            proposal_draw(ui, live);
        return;
    }
    if (shown && !cards->lookups.count && (live->rows.len || !goes_on))
        canvas_blank(live);
    for (size_t i = 0; i < shown; i++)
        draw_running(ui, &cards->running.at[i], live);
}

void cards_release(struct cards *cards)
{
    forget_finished(cards);
    cards_release_group(&cards->group);
    lookups_release(&cards->lookups);
    free(cards->finished.at);
    free(cards->running.at);
    *cards = (struct cards){0};
}
