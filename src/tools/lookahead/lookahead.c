/* Tools and prompts give hints. The hints are grouped by file, and each file that may be shown gets
 * a share of the budget, which source.c fills. An `@path` is no guess but a request, and is served
 * by read_file itself. */
#include "tools/lookahead/lookahead.h"

#include <inttypes.h>

#include "base/jsonw.h"
#include "base/path.h"
#include "base/utf8.h"
#include "os/fs.h"
#include "text/paths/mentions.h"
#include "tools/core/lookahead_policy.h"
#include "tools/files/read_file.h"
#include "tools/lookahead/source.h"

#define NOT_ATTACHED "\n\n<brisk>@%s is not attached: %s</brisk>"
#define MAX_FILES 8
#define LEAST_SHARE (2 * KIB) /* one useful excerpt beats several scraps */
#define MAX_IMAGES 8
#define LINE_MARGIN 100 /* lines on either side of one that is named */
#define LEAST_PAGE ((size_t)256)

static void spend(struct lookahead *ahead, size_t len_before)
{
    ahead->budget -= MIN(ahead->budget, ahead->message->text.len - len_before);
}

/* The hints that point into one file. Their paths and names are borrowed. */
struct target {
    char *real;
    struct hints hints;
};

struct targets {
    struct target at[MAX_FILES];
    size_t len;
};

static void add_hint(const struct lookahead *ahead, struct targets *targets,
                     const struct hint *hint)
{
    if (!fs_is_file(hint->path))
        return;

    AUTO_FREE char *real = fs_resolve(hint->path);
    size_t i = 0;
    while (i < targets->len && !streq(targets->at[i].real, real))
        i++;
    if (i == targets->len && i < MAX_FILES && !strlist_has(&ahead->expected, real) &&
        lookahead_may_show(ahead->policy, hint->path, NULL))
        targets->at[targets->len++] = (struct target){xstrdup(real)};
    if (i < targets->len)
        vec_push(&targets->at[i].hints, *hint);
}

static void bring(struct lookahead *ahead, struct target *target, size_t share)
{
    size_t len = ahead->message->text.len, first = ahead->brought->len;
    struct source source;
    bool loaded = source_load(&source, ahead->workspace, target->real);

    if (loaded)
        source_locate(&source, &target->hints);
    if (loaded && target->hints.len) {
        source_choose(&source, &target->hints, share);
        source_write(&source, &ahead->message->text, ahead->brought);
    }
    source_release(&source);
    for (size_t i = first; i < ahead->brought->len; i++)
        read_tracker_note(&ahead->workspace->read_tracker, &ahead->brought->at[i]);
    spend(ahead, len);
}

static void follow(struct lookahead *ahead, const struct hints *hints)
{
    struct targets targets = {0};

    if (!hints->len || !ahead->budget || !lookahead_enabled(ahead->workspace->config))
        return;
    vec_each (hint, hints)
        add_hint(ahead, &targets, hint);
    for (size_t i = 0; i < targets.len; i++) {
        struct target *target = &targets.at[i];
        size_t share = MAX(ahead->budget / (targets.len - i), LEAST_SHARE);
        /* A file that the user names comes whole or not at all, and is the surest guess. */
        bring(ahead, target,
              target->hints.at->kind == HINT_FILE ? ahead->budget : MIN(share, ahead->budget));
        free(target->real);
        free(target->hints.at);
    }
}

/* Put a wider page, with its own footer, in place of the one that read_file gave. */
static void widen_page(struct lookahead *ahead, const struct call *call, struct source *source)
{
    struct read_range page = call->result.read_range;
    struct buf *text = &ahead->message->text, given = BUF_INIT, wider = BUF_INIT;

    /* With no lines chosen yet, this is the page as read_file wrote it. */
    source_write_page(source, &page, &given);
    source_choose(source, &call->result.hints, ahead->budget);
    source_write_page(source, &page, &wider);

    size_t len = text->len, at = str_find(buf_str(text), buf_str(&given));
    if (at != STR_NONE && !str_eq(buf_str(&given), buf_str(&wider))) {
        buf_splice(text, at, given.len, buf_str(&wider));
        page.path = xstrdup(page.path);
        vec_push(ahead->brought, page);
        read_tracker_note(&ahead->workspace->read_tracker, &page);
        spend(ahead, MIN(len, text->len));
    }
    buf_release(&given);
    buf_release(&wider);
}

static void follow_page(struct lookahead *ahead, const struct call *call)
{
    const struct read_range *page = &call->result.read_range;
    struct source source;

    if (!lookahead_enabled(ahead->workspace->config) || strlist_has(&ahead->expected, page->path) ||
        !lookahead_may_show(ahead->policy, call->result.hints.at->path, NULL))
        return;
    if (source_load(&source, ahead->workspace, page->path) &&
        digest_eq(&source.range.content, &page->content))
        widen_page(ahead, call, &source);
    source_release(&source);
}

void lookahead_after_call(struct lookahead *ahead, const struct call *call)
{
    const struct hints *hints = &call->result.hints;

    if (hints->len && hints->at->kind == HINT_RANGE)
        follow_page(ahead, call);
    else
        follow(ahead, hints);
}

struct prompt_scan {
    struct lookahead *ahead;
    struct hints hints;
    struct strlist attached;
    size_t room; /* bytes that attachments may still take */
    bool by_user;
    struct strlist *notices;
};

/* Run read_file on the loop, and return the finished call, or NULL. Lines count from 1, and with no
 * `last` the file's first page is read. */
static struct call *read_now(const struct prompt_scan *scan, const char *path, uint64_t first,
                             uint64_t last, struct err *err)
{
    AUTO(buf) arguments = BUF_INIT;

    jsonw_object(&arguments, NULL);
    jsonw_cstr(&arguments, "file_path", path);
    if (last) {
        jsonw_int(&arguments, "offset", (int64_t)first - 1);
        jsonw_int(&arguments, "limit", (int64_t)(last - first) + 1);
    }
    jsonw_object_end(&arguments);

    struct call *call = call_new(&tool_read_file, arguments.ptr, err);
    if (!call || call_plan(call, scan->ahead->workspace, scan->ahead->policy, err) < 0) {
        call_free(call);
        return NULL;
    }
    call->limits.read_bytes = scan->room;
    call->tool->work(call);
    return call;
}

static bool is_known(const struct read_tracker *tracker, const struct read_range *read_range)
{
    if (!read_range->path || read_range->from == read_range->to)
        return false;

    bool *has = xcalloc(read_range->lines, sizeof *has);
    read_tracker_lines(tracker, read_range, has);
    bool known = !memchr(has + read_range->from, false, read_range->to - read_range->from);
    free(has);
    return known;
}

static void take_result(struct lookahead *ahead, struct call *call)
{
    struct result *result = &call->result;
    struct message *message = ahead->message;
    AUTO(buf) name = BUF_INIT, text = BUF_INIT;

    jsonw_cstr(&name, NULL, call->subject);
    result_add_for_model(result, &text);
    buf_addf(&message->text, "\n\n<file path=%s>\n", name.ptr);
    utf8_mend(&message->text, buf_str(&text));
    buf_adds(&message->text, "</file>");
    result_give_images(result, message);
    if (result->read_range.path) {
        read_tracker_note(&ahead->workspace->read_tracker, &result->read_range);
        vec_push(ahead->brought, result->read_range);
        result->read_range = (struct read_range){0};
    }
}

/* A range gives just its lines. So do the surroundings of one line, if the first page lacks it. */
static struct call *read_mentioned(const struct prompt_scan *scan, const char *path,
                                   const struct mention *mention, struct err *err)
{
    uint64_t line = mention->line;
    struct call *call = read_now(scan, path, line, mention->last_line, err);

    if (!call || mention->last_line || !call->result.cut || line <= call->result.read_range.to)
        return call;
    call_free(call);
    return read_now(scan, path, line - MIN(line - 1, LINE_MARGIN), line + LINE_MARGIN, err);
}

static int attach(struct prompt_scan *scan, const char *path, const struct mention *mention,
                  struct err *err)
{
    struct lookahead *ahead = scan->ahead;
    int rc = 0;

    if (!(scan->by_user ? lookahead_may_attach : lookahead_may_show)(ahead->policy, path, err))
        return -1;
    if (scan->room < LEAST_PAGE)
        return err_set(err, "there is no more room");

    struct call *call = read_mentioned(scan, path, mention, err);
    if (!call)
        return -1;
    if (call->result.failed)
        rc = err_set(err, "%s", buf_cstr(&call->result.text));
    else if (!call->result.images.len && str_is(buf_str(&call->result.summary), "image"))
        rc = err_set(err, "this model cannot see images");
    else if (call->result.images.len && ahead->message->images.len >= MAX_IMAGES)
        rc = err_set(err, "a prompt takes %d images", MAX_IMAGES);
    else if (is_known(&ahead->workspace->read_tracker, &call->result.read_range))
        buf_addf(&ahead->message->text, NOT_ATTACHED, mention->path,
                 "you have it, and it has not changed");
    else
        take_result(ahead, call);
    call_free(call);
    return rc;
}

static void attach_or_explain(struct prompt_scan *scan, const char *path,
                              const struct mention *mention)
{
    struct buf *text = &scan->ahead->message->text;
    AUTO_FREE char *key =
        xasprintf("%s:%" PRIu64 "-%" PRIu64, path, mention->line, mention->last_line);
    size_t len = text->len;
    struct err err;

    if (strlist_has(&scan->attached, key))
        return;
    strlist_add(&scan->attached, key);
    if (attach(scan, path, mention, &err) < 0) {
        buf_addf(text, NOT_ATTACHED, mention->path, err.text);
        strlist_addf(scan->notices, "%s is not attached: %s", mention->path, err.text);
    }
    scan->room -= MIN(scan->room, text->len - len);
    spend(scan->ahead, len);
}

/* The whole path of an image is what a terminal types when the file is dropped on it. */
static bool is_dropped_image(const char *path)
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".gif", ".webp"};

    for (size_t i = 0; i < COUNT_OF(extensions) && strchr("/~", *path); i++)
        if (str_is_nocase(str_of(strrchr(path, '.')), extensions[i]))
            return true;
    return false;
}

static bool on_mention(void *ctx, const struct mention *mention)
{
    struct prompt_scan *scan = ctx;
    const struct config *config = scan->ahead->workspace->config;
    AUTO_FREE char *path = path_expand(config->cwd, config->home, mention->path);
    uint64_t line = mention->line;
    bool attached = mention->attached || (scan->by_user && is_dropped_image(mention->path));

    if (!fs_exists(path))
        return false;
    if (attached)
        attach_or_explain(scan, path, mention);
    else if (line)
        vec_push(&scan->hints,
                 (struct hint){HINT_FAULT, xstrdup(path), line - 1, MAX(line, mention->last_line)});
    else
        vec_push(&scan->hints, (struct hint){HINT_FILE, xstrdup(path)});
    return true;
}

void lookahead_for_prompt(struct lookahead *ahead, struct str prompt, bool by_user,
                          struct strlist *notices)
{
    struct prompt_scan scan = {ahead, .room = ahead->workspace->limits.read_bytes,
                               .by_user = by_user, .notices = notices};
    AUTO(buf) copy = BUF_INIT;

    /* The prompt may lie in the message, which grows. */
    buf_add(&copy, prompt);
    mentions_scan(buf_str(&copy), on_mention, &scan);
    follow(ahead, &scan.hints);
    hints_release(&scan.hints);
    strlist_release(&scan.attached);
}
