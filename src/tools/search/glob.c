#include <fcntl.h>
#include <sys/stat.h>

#include "base/path.h"
#include "os/fs.h"
#include "text/paths/glob.h"
#include "tools/files/odd_path.h"
#include "tools/search/glob.h"
#include "tools/search/search.h"

#define NOTES_BYTES 200 /* of the result's allowance, kept for what surrounds the paths */

struct found {
    char *path;
    struct timespec changed;
};

struct glob_search {
    struct search search;
    char *rest;              /* the part of the pattern below the search's start */
    struct strlist patterns; /* `rest` with its braces expanded */
    size_t max_slashes;      /* in a path that can match */
    size_t limit;

    /* Under the search's lock */
    VEC(struct found) newest;
    size_t total;
};

/* Frameworks put brackets in names, as in app/[id]/page.tsx, so they are also tried as text. */
static char *with_plain_brackets(const char *pattern)
{
    struct buf plain = BUF_INIT;

    for (const char *at = pattern; *at; at++) {
        if (*at == '[' && (at == pattern || at[-1] != '\\'))
            buf_addc(&plain, '\\');
        buf_addc(&plain, *at);
    }
    return buf_take(&plain);
}

static int set_patterns(struct glob_search *listing, const char *pattern, struct err *err)
{
    struct strlist *patterns = &listing->patterns;

    strlist_release(patterns);
    if (glob_expand(str_of(pattern), patterns, err) < 0)
        return -1;
    for (size_t i = 0, count = patterns->len; i < count; i++) {
        struct str each = str_of(patterns->at[i]);
        size_t slashes = str_has(each, "**") ? SIZE_MAX : str_count_byte(each, '/');
        listing->max_slashes = MAX(listing->max_slashes, slashes);
        if (str_has(each, "["))
            strlist_take(patterns, with_plain_brackets(each.ptr));
    }
    return 0;
}

/* The folders that a pattern spells out are part of where the search starts, and judged as such. */
static int plan(struct call *call, struct err *err)
{
    struct glob_search *listing = call->state;
    struct str pattern = json_str(call->args, "pattern");
    const char *path = odd_path_mend(call, "path");
    size_t slash = str_find_last_byte(str_slice(pattern, 0, glob_plain_len(pattern)), '/');
    size_t folders_len = slash == STR_NONE ? 0 : slash + 1;
    char *folders = str_dup(str_slice(pattern, 0, folders_len));
    bool under_path = path && *path && !str_starts(pattern, "~/");
    char *start = under_path ? path_join(path, folders) : xstrdup(folders);

    search_plan(&listing->search, call, start);
    free(start);
    free(folders);
    call->subject = str_dup(pattern);
    listing->limit = MAX(MIN(call->limits.lines, call->limits.bytes / strlen("a\n")), 1);
    listing->rest = xasprintf("%s%s", str_from(pattern, folders_len).ptr,
                              !pattern.len || str_ends(pattern, "/") ? "**" : "");
    return set_patterns(listing, listing->rest, err);
}

static enum ignore_verdict choose(void *ctx, struct str path, bool is_folder)
{
    const struct glob_search *listing = ctx;
    struct str below = search_below(&listing->search, path);

    if (is_folder)
        return str_count_byte(below, '/') < listing->max_slashes ? IGNORE_UNSAID : IGNORE_DROP;
    if (str_is(below, listing->rest))
        return IGNORE_KEEP; /* named outright */
    vec_each (pattern, &listing->patterns)
        if (glob_match(str_of(*pattern), below, GLOB_NOCASE))
            return IGNORE_UNSAID;
    return IGNORE_DROP;
}

static int newest_first(const void *left, const void *right)
{
    const struct found *a = left, *b = right;

    if (a->changed.tv_sec != b->changed.tv_sec)
        return a->changed.tv_sec > b->changed.tv_sec ? -1 : 1;
    if (a->changed.tv_nsec != b->changed.tv_nsec)
        return a->changed.tv_nsec > b->changed.tv_nsec ? -1 : 1;
    return strcmp(a->path, b->path);
}

static void keep_newest(struct glob_search *listing, size_t count)
{
    if (listing->newest.len)
        qsort(listing->newest.at, listing->newest.len, sizeof(struct found), newest_first);
    while (listing->newest.len > count)
        free(listing->newest.at[--listing->newest.len].path);
}

static bool visit(void *ctx, const struct walk_entry *entry)
{
    struct glob_search *listing = ctx;
    struct stat st;

    if (call_is_denied(listing->search.call, entry->path))
        return true;
    if (fstatat(entry->folder_fd, entry->name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        st = (struct stat){0};

    pthread_mutex_lock(&listing->search.lock);
    listing->total++;
    vec_push(&listing->newest, (struct found){xstrdup(entry->path), fs_modified(&st)});
    if (listing->newest.len > 2 * listing->limit)
        keep_newest(listing, listing->limit);
    pthread_mutex_unlock(&listing->search.lock);
    return true;
}

/* Whoever asks for `*.c` and gets nothing is apt to conclude that there is no C. */
static bool look_deeper(struct glob_search *listing)
{
    struct search *search = &listing->search;
    AUTO_FREE char *deep = xasprintf("**/%s", listing->rest);
    bool walked = true;

    if (set_patterns(listing, deep, NULL) == 0) {
        search_release(search);
        walked = search_walk(search, visit, choose);
    }
    if (walked && listing->total)
        buf_addf(&search->call->result.text, "[None directly in %s; these match %s]",
                 call_shown(search->call, search->start), deep);
    return walked;
}

static void report(struct glob_search *listing)
{
    struct call *call = listing->search.call;
    struct result *result = &call->result;
    size_t shown = 0;

    keep_newest(listing, listing->limit);
    for (; shown < listing->newest.len; shown++) {
        size_t before = result->text.len;
        buf_separate(&result->text, "\n");
        search_add_path(&listing->search, &result->text, listing->newest.at[shown].path);
        if (shown && result->text.len + NOTES_BYTES > call->limits.bytes) {
            buf_truncate(&result->text, before);
            break;
        }
    }
    search_add_count(&result->summary, listing->total, "file");
    result->cut = shown < listing->total;
    if (!shown)
        buf_adds(&result->text, "No files match. Folders are not listed; look inside with name/**");
    if (result->cut)
        buf_addf(&result->text,
                 "\n[The newest %zu of %s. For the rest, narrow `pattern` or `path`.]", shown,
                 buf_cstr(&result->summary));
    search_report_gaps(&listing->search);
    if (!shown)
        search_report_passed(&listing->search);
}

static void work(struct call *call)
{
    struct glob_search *listing = call->state;

    if (!search_may_start(&listing->search) || !search_walk(&listing->search, visit, choose))
        return;
    if (listing->total || listing->max_slashes || look_deeper(listing))
        report(listing);
}

static void release(struct call *call)
{
    struct glob_search *listing = call->state;

    vec_each (found, &listing->newest)
        free(found->path);
    free(listing->newest.at);
    strlist_release(&listing->patterns);
    free(listing->rest);
    search_release(&listing->search);
}

const struct tool tool_glob = {
    .schema =
        {
            .name = "glob",
            .description = "List files, newest first: src/**/*.{c,h}",
            .parameters = "{\"type\":\"object\",\"properties\":{"
                          "\"pattern\":{\"type\":\"string\"},"
                          "\"path\":{\"type\":\"string\"}},"
                          "\"required\":[\"pattern\"]}",
        },
    .kind = TOOL_SEARCH,
    .state_size = sizeof(struct glob_search),
    .plan = plan,
    .work = work,
    .release = release,
};
