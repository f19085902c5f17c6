#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/path.h"
#include "os/fs.h"
#include "text/paths/glob.h"
#include "tools/files/odd_path.h"
#include "tools/search/context.h"
#include "tools/search/grep_search.h"
#include "tools/search/scan.h"
#include "tools/search/search.h"

#define NOTES_BYTES 300 /* of the result's allowance, kept for what follows the hits */
#define FEW_HITS 8      /* with more, look-ahead spends less on each */
#define MANY_HITS 40

struct grep {
    struct search search;
    struct regex *regex;
    struct ignore *filter; /* the `glob` argument as rules that "drop" what it names; or NULL */
    bool filter_excludes;
    uint64_t context; /* lines to show on either side of a hit */
    struct scanner scanners[WALK_MAX_WORKERS];
    atomic_size_t unread; /* files that are denied or likely secret */

    /* Under the search's lock */
    struct hits hits;
    char *undecided; /* path:line, where the pattern took too long */
};

static void add_rule(struct buf *rules, const char *workspace, const char *glob)
{
    const char *below = strncmp(glob, "./", 2) == 0 ? glob + 2 : path_below(workspace, glob);

    if (below)
        buf_addf(rules, "/%s\n", below);
    else
        buf_addf(rules, "%s%s\n", strspn(glob, "#!") ? "\\" : "", glob);
}

static int plan_filter(struct grep *grep, const char *workspace, const char *text, struct err *err)
{
    struct str glob = str_trim(str_of(text));
    AUTO(strlist) patterns = {0};
    AUTO(buf) rules = BUF_INIT;

    /* A glob overrules .gitignore, which nobody means by one that names everything. */
    if (!glob.len || str_is(glob, "*") || str_is(glob, "**") || str_is(glob, "**/*"))
        return 0;
    grep->filter_excludes = str_skip(&glob, "!");

    int rc = glob_expand(glob, &patterns, err);
    vec_each (pattern, &patterns)
        add_rule(&rules, workspace, *pattern);
    grep->filter = ignore_new(buf_str(&rules), 0);
    return rc;
}

static int plan(struct call *call, struct err *err)
{
    struct grep *grep = call->state;
    struct str pattern = json_str(call->args, "pattern");
    int64_t limit = json_int(call->args, "limit", 0);

    search_plan(&grep->search, call, odd_path_mend(call, "path"));
    call->subject = str_dup(pattern);
    grep->context = (uint64_t)MIN(MAX(json_int(call->args, "context", 0), 0), CONTEXT_MAX_LINES);
    grep->hits.limit = MAX(MIN(call->limits.lines, call->limits.bytes / strlen("a:1:\n")), 1);
    if (limit > 0)
        grep->hits.limit = MIN(grep->hits.limit, (uint64_t)limit);
    if (!(grep->regex = regex_new(pattern, err)))
        return err_wrap(err, "Bad `pattern` (a regex: escape plain ( [ { * + ? with \\)");
    return plan_filter(grep, call->workspace->config->cwd, json_cstr(call->args, "glob"), err);
}

/* rg reads a glob from the workspace. Models also write one from `path`. */
static bool filter_names(const struct grep *grep, struct str path, bool is_folder)
{
    const char *workspace = grep->search.call->workspace->config->cwd;
    struct str from_workspace = str_of(path_shown(workspace, path.ptr));
    struct str from_start = search_below(&grep->search, path);

    str_skip(&from_workspace, "/");
    return ignore_judge(grep->filter, from_workspace, is_folder) == IGNORE_DROP ||
           (from_start.len != from_workspace.len &&
            ignore_judge(grep->filter, from_start, is_folder) == IGNORE_DROP);
}

static enum ignore_verdict choose(void *ctx, struct str path, bool is_folder)
{
    const struct grep *grep = ctx;

    if (filter_names(grep, path, is_folder))
        return grep->filter_excludes ? IGNORE_DROP : IGNORE_KEEP;
    return grep->filter_excludes || is_folder ? IGNORE_UNSAID : IGNORE_DROP;
}

/* Closes `fd`. */
static enum scan_end search_file(struct grep *grep, struct scanner *scanner, int fd,
                                 const char *path)
{
    struct hit_file found = {0};
    struct err err;

    if (!scanner->matcher) {
        scanner->cancelled = &grep->search.call->cancelled;
        scanner->matcher = regex_matcher_new(grep->regex, scanner->cancelled);
    }

    pthread_mutex_lock(&grep->search.lock);
    size_t room = hits_room(&grep->hits, path);
    pthread_mutex_unlock(&grep->search.lock);

    enum scan_end end = scan_file(scanner, fd, room, &found, &err);
    close(fd);
    if (found.hits.len)
        found.path = xstrdup(path);
    if (end == SCAN_BINARY)
        search_pass_over(&grep->search, path, PASSED_BINARY);
    if (end == SCAN_PARTIAL)
        search_gap(&grep->search, path, err.text);

    pthread_mutex_lock(&grep->search.lock);
    hits_take(&grep->hits, &found);
    if (end == SCAN_UNDECIDED && !grep->undecided)
        grep->undecided = xasprintf("%s:%s", call_shown(grep->search.call, path), err.text);
    pthread_mutex_unlock(&grep->search.lock);
    return end;
}

static bool visit(void *ctx, const struct walk_entry *entry)
{
    struct grep *grep = ctx;

    if (entry->is_link) {
        search_pass_over(&grep->search, entry->path, PASSED_LINK);
        return true;
    }
    /* A denied or secret file is never opened, so no count, error or delay can depend on what it
     * holds. */
    if (policy_skips_file(&grep->search.call->policy, entry->path)) {
        grep->unread++;
        return true;
    }

    int fd = openat(entry->folder_fd, entry->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd >= 0)
        return search_file(grep, &grep->scanners[entry->worker], fd, entry->path) != SCAN_UNDECIDED;
    if (errno != ENOENT)
        search_gap(&grep->search, entry->path, strerror(errno));
    return true;
}

/* Returns whether there are hits, or their absence, to report. */
static bool search_named_file(struct grep *grep)
{
    struct call *call = grep->search.call;
    const char *path = grep->search.start;
    struct err err;
    uint64_t size;
    int fd = fs_open(path, &size, &err);

    grep->scanners[0].past_nul = true;
    if (fd < 0)
        call_fail(call, "%s", err.text);
    else if (search_file(grep, &grep->scanners[0], fd, path) == SCAN_BINARY)
        call_fail(call, "%s is a binary file, and was not searched.", call_shown(call, path));
    else if (call->cancelled)
        call_fail(call, "Cancelled.");
    return !call->result.failed;
}

static void add_hit(const struct grep *grep, struct buf *text, const char *path,
                    const struct hit *hit)
{
    buf_adds(text, text->len && !str_ends(buf_str(text), "\n") ? "\n" : "");
    search_add_path(&grep->search, text, path);
    buf_addf(text, ":%llu:%s%s%s", (unsigned long long)hit->line, hit->skipped ? "…" : "",
             hit->text, hit->goes_on ? "…" : "");
    if (hit->skipped)
        buf_addf(text, " [from byte %llu]", (unsigned long long)hit->skipped + 1);
}

/* Returns how many of the file's hits were shown with the lines around them. */
static size_t add_with_context(const struct grep *grep, const struct hit_file *file)
{
    struct call *call = grep->search.call;
    struct buf *text = &call->result.text;
    size_t before = text->len;

    buf_adds(text, before && !str_ends(buf_str(text), "\n") ? "\n" : "");
    search_add_path(&grep->search, text, file->path);
    buf_adds(text, ":\n");

    size_t room = call->limits.bytes - MIN(call->limits.bytes, NOTES_BYTES);
    size_t shown = context_write(file, grep->context, room, text);
    if (!shown)
        buf_truncate(text, before);
    return shown;
}

/* Returns how many fit, which is at least one if there are any. */
static size_t add_hits(const struct grep *grep, bool *shortened)
{
    struct call *call = grep->search.call;
    struct buf *text = &call->result.text;
    size_t shown = 0;

    vec_each (file, &grep->hits.files) {
        /* Hits whose surroundings do not fit still get their own lines. */
        size_t with_context = grep->context ? add_with_context(grep, file) : 0;

        shown += with_context;
        for (const struct hit *hit = file->hits.at + with_context;
             hit < file->hits.at + file->hits.len; hit++) {
            size_t before = text->len;
            add_hit(grep, text, file->path, hit);
            if (shown && text->len + NOTES_BYTES > call->limits.bytes) {
                buf_truncate(text, before);
                return shown;
            }
            *shortened |= hit->skipped || hit->goes_on;
            shown++;
        }
    }
    return shown;
}

/* A walk follows no links, so only its start can have been spelled another way. */
static void add_hints(const struct grep *grep)
{
    enum hint_kind kind = grep->hits.total <= FEW_HITS ? HINT_HIT : HINT_MANY;
    struct call *call = grep->search.call;

    vec_each (file, &grep->hits.files) {
        const char *below = path_below(grep->search.start, file->path);
        vec_each (hit, &file->hits) {
            char *path =
                *below ? path_join(call_spelled(call), below) : xstrdup(call_spelled(call));
            vec_push(&call->result.hints, (struct hint){kind, path, hit->line - 1, hit->line});
        }
    }
}

static void report(struct grep *grep)
{
    struct call *call = grep->search.call;
    struct result *result = &call->result;
    bool shortened = false;

    hits_sort_and_trim(&grep->hits);
    size_t shown = add_hits(grep, &shortened);

    search_add_count(&result->summary, grep->hits.total, "line");
    buf_adds(&result->summary, " in ");
    search_add_count(&result->summary, grep->hits.total_files, "file");
    result->cut = shortened || shown < grep->hits.total;
    if (grep->hits.total <= MANY_HITS && !grep->context)
        add_hints(grep);

    if (!shown && !grep->undecided)
        buf_adds(&result->text, str_has(str_of(call->subject), "\\|")
                                    ? "No matches. \\| is a plain bar; alternatives are a|b."
                                    : "No matches.");
    if (shown < grep->hits.total)
        buf_addf(&result->text,
                 "\n[The first %zu of %s. For the rest, narrow `pattern`, `path` or `glob`%s.]",
                 shown, buf_cstr(&result->summary),
                 (int64_t)shown == json_int(call->args, "limit", 0) ? ", or raise `limit`" : "");
    if (shortened)
        buf_adds(&result->text,
                 "\n[… marks a cut line. For more: sed -n LINEp FILE | cut -b FROM-TO]");
    if (grep->unread) {
        buf_adds(&result->text, "\n[Passed over unread, as denied or likely secret: ");
        search_add_count(&result->text, grep->unread, "file");
        buf_adds(&result->text, ".]");
    }
    search_report_gaps(&grep->search);
    if (!shown)
        search_report_passed(&grep->search);
    if (grep->undecided)
        call_fail(call,
                  "The search stopped unfinished: the pattern takes too long at %s. Simplify it "
                  "(nested repeats, back references, look-around), or leave that file out.",
                  grep->undecided);
}

static void work(struct call *call)
{
    struct grep *grep = call->state;

    if (!search_may_start(&grep->search))
        return;
    regex_optimize(grep->regex);
    if (fs_is_folder(grep->search.start)
            ? search_walk(&grep->search, visit, grep->filter ? choose : NULL)
            : search_named_file(grep))
        report(grep);
}

static void release(struct call *call)
{
    struct grep *grep = call->state;

    for (size_t i = 0; i < WALK_MAX_WORKERS; i++)
        scanner_release(&grep->scanners[i]);
    hits_release(&grep->hits);
    free(grep->undecided);
    ignore_free(grep->filter);
    regex_free(grep->regex);
    search_release(&grep->search);
}

const struct tool tool_grep_search = {
    .schema =
        {
            .name = "grep_search",
            .description =
                "Find lines by regex, like rg; (?i) ignores case. Skips git-ignored "
                "files unless `path` names them. A few hits come with their whole functions.",
            .parameters = "{\"type\":\"object\",\"properties\":{"
                          "\"pattern\":{\"type\":\"string\"},"
                          "\"glob\":{\"type\":\"string\",\"description\":\"*.{c,h} or !tests\"},"
                          "\"path\":{\"type\":\"string\"},"
                          "\"context\":{\"type\":\"integer\"},"
                          "\"limit\":{\"type\":\"integer\"}},"
                          "\"required\":[\"pattern\"]}",
        },
    .kind = TOOL_SEARCH,
    .state_size = sizeof(struct grep),
    .plan = plan,
    .work = work,
    .release = release,
};
