#include "tools/first_look/tree.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "base/path.h"
#include "base/utf8.h"
#include "code/split.h"
#include "os/walk/walk.h"
#include "policy/ignore_files.h"
#include "text/encoding.h"

#define MAX_FILES 30000
#define MAX_FILE_BYTES MIB
#define MAX_RANKED_BYTES (512 * KIB)
#define MAX_LOADED_LINES 20000
#define SNIFF_BYTES 8000
#define MINIFIED_LINE_BYTES 250 /* on average */
#define FILES_PER_THREAD 8
#define LEAST_NAME 5
#define TEXTS_PER_SOURCE 10 /* with more, a tree is mostly text */
#define PATH_HITS 3         /* a term in a file's path counts as this many in its text */

/* How many files of each role are cut into pieces, and how many bytes of them. */
static const struct {
    size_t files, bytes;
} quotas[] = {
    [FILE_SOURCE] = {40, 900 * KIB}, [FILE_TEST] = {8, 300 * KIB}, [FILE_TEXT] = {5, 100 * KIB},
    [FILE_ASIDE] = {3, 50 * KIB},    [FILE_DATA] = {0, 0},
};

/* Other people's code, even where no ignore file says so. */
static const char foreign_folders[] =
    "node_modules .venv venv __pycache__ site-packages .tox .mypy_cache .pytest_cache .hg .svn";

/* What one thread works with. */
struct hand {
    struct shift *shift;
    pthread_t thread;
    struct term_finder *finder;
    struct term_hits hits;
    struct buf bytes;
};

/* Some files, which threads take in turn until the step's time is up. */
struct shift {
    struct tree *tree;
    enum look_step step;
    void (*handle)(struct hand *hand, struct tree_file *file);
    VEC(struct tree_file *) files;
    atomic_size_t next;
};

/* A busy machine may stall a step until its time is up. A step that has handled only a few files
 * goes on even so, since the later steps would have nothing to work with. */
static bool is_late(struct look *look, enum look_step step, size_t handled)
{
    size_t few = step == LOOK_LIST ? 500 : step == LOOK_SCAN ? 100 : 10;

    return look_is_late(look, handled < few ? LOOK_FOLLOW : step);
}

static void *take_files(void *ctx)
{
    struct hand *hand = ctx;
    struct shift *shift = hand->shift;

    hand->finder = term_finder_new(&shift->tree->look->terms);
    for (size_t i;
         (i = shift->next++) < shift->files.len && !is_late(shift->tree->look, shift->step, i);)
        shift->handle(hand, shift->files.at[i]);
    term_finder_free(hand->finder);
    free(hand->hits.at);
    buf_release(&hand->bytes);
    return NULL;
}

/* Frees the list of files. */
static void run_shift(struct shift *shift)
{
    struct hand hands[WALK_MAX_WORKERS] = {{shift}};
    size_t wanted = MIN(uv_available_parallelism(), shift->files.len / FILES_PER_THREAD), count = 1;

    for (; count < MIN(wanted, COUNT_OF(hands)); count++) {
        hands[count].shift = shift;
        if (pthread_create(&hands[count].thread, NULL, take_files, &hands[count]) != 0)
            break;
    }
    take_files(&hands[0]);
    while (--count)
        pthread_join(hands[count].thread, NULL);
    free(shift->files.at);
}

/* Listing */

struct listing {
    struct tree *tree;
    atomic_size_t count;
    VEC(struct tree_file) found[WALK_MAX_WORKERS];
};

static enum ignore_verdict choose(void *ctx, struct str path, bool is_folder)
{
    struct listing *listing = ctx;

    return is_folder && (str_among(str_of(path_name(path.ptr)), foreign_folders) ||
                         is_late(listing->tree->look, LOOK_LIST, listing->count))
               ? IGNORE_DROP
               : IGNORE_UNSAID;
}

static bool visit(void *ctx, const struct walk_entry *entry)
{
    struct listing *listing = ctx;
    struct look *look = listing->tree->look;

    if (entry->is_link)
        return !is_late(look, LOOK_LIST, listing->count);
    if (!utf8_valid(str_of(entry->path)) || strpbrk(entry->path, "\r\n") ||
        !policy_may_read(look->policy, entry->path, NULL)) {
        if (role_is_code(str_of(entry->name)))
            listing->tree->has_gaps = true;
    } else {
        struct tree_file file = {xstrdup(entry->path)};
        file.name = path_shown(look->policy->config->cwd, file.path);
        file.role = role_of(str_of(file.name));
        vec_push(&listing->found[entry->worker], file);
    }
    if (++listing->count == MAX_FILES)
        look->timed_out = true;
    return listing->count < MAX_FILES && !is_late(look, LOOK_LIST, listing->count);
}

static void note_unreadable(void *ctx, const char *path)
{
    ((struct listing *)ctx)->tree->has_gaps = true;
}

static void list_files(struct tree *tree)
{
    const struct config *config = tree->look->policy->config;
    struct listing listing = {tree};
    struct walk walk = {
        .start = config->cwd,
        .workspace = config->cwd,
        .flags =
            WALK_GIT_IGNORE | WALK_RG_IGNORE | (ignore_files_is_on(config) ? WALK_AGENT_IGNORE : 0),
        .visit = visit,
        .ctx = &listing,
        .choose = choose,
        .unreadable = note_unreadable,
        .cancelled = &tree->look->cancelled,
    };

    walk_tree(&walk, NULL);
    for (size_t i = 0; i < WALK_MAX_WORKERS; i++) {
        vec_each (file, &listing.found[i])
            vec_push(&tree->files, *file);
        free(listing.found[i].at);
    }
}

/* Reading */

static bool is_binary(struct str bytes)
{
    return str_find_byte(str_slice(bytes, 0, SNIFF_BYTES), '\0') != STR_NONE;
}

/* False unless `bytes` then holds a whole text that people wrote. */
static bool read_text(struct tree *tree, const struct tree_file *file, struct buf *bytes)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat st;
    bool whole = false;

    buf_truncate(bytes, 0);
    if (fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode)) {
        size_t wanted = (size_t)st.st_size > MAX_FILE_BYTES ? SNIFF_BYTES : (size_t)st.st_size;
        ssize_t got = read(fd, buf_reserve(bytes, wanted), wanted);
        buf_commit(bytes, (size_t)MAX(got, 0));
        whole = got == st.st_size;
    }
    if (fd >= 0)
        close(fd);

    struct str text = buf_str(bytes);
    if (is_binary(text) && encoding_of(text) == ENCODING_PLAIN)
        return false;

    struct str start = str_slice(text, 0, SNIFF_BYTES);
    if (whole && !is_binary(text) &&
        start.len / (str_count_byte(start, '\n') + 2) < MINIFIED_LINE_BYTES)
        return true;
    tree->has_gaps = true;
    return false;
}

static void scan(struct hand *hand, struct tree_file *file)
{
    if (!read_text(hand->shift->tree, file, &hand->bytes) || !hand->shift->tree->look->terms.len)
        return;

    struct tally tally = tally_of(hand->finder, buf_str(&hand->bytes), &hand->hits);
    size_t in_text = hand->hits.len;

    file->size = hand->bytes.len;
    term_finder_scan(hand->finder, str_of(file->name), &hand->hits);
    vec_each (hit, &hand->hits)
        for (size_t i = 0; i < PATH_HITS; i++)
            tally_add(&tally, hit);
    if (in_text || hand->hits.len)
        *(file->tally = xmalloc(sizeof tally)) = tally;
}

static int by_score(const void *left, const void *right)
{
    const struct tree_file *a = left, *b = right;

    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : strcmp(a->name, b->name);
}

static void sort_files(struct tree *tree)
{
    if (tree->files.len)
        qsort(tree->files.at, tree->files.len, sizeof *tree->files.at, by_score);
}

static bool is_named(const struct look *look, const struct tree_file *file)
{
    const char *name = path_name(file->name);

    return look->prompt && strlen(name) >= LEAST_NAME &&
           (strchr(name, '.') || split_is_upper(*name)) && strstr(look->prompt, name);
}

/* Until a file is read, its score comes from its path. */
static void scan_files(struct tree *tree)
{
    struct shift shift = {tree, LOOK_SCAN, scan};
    struct term_hits hits = {0};

    vec_each (file, &tree->files) {
        term_finder_scan(tree->finder, str_of(file->name), &hits);
        file->is_named = is_named(tree->look, file);
        file->score = (float)file->is_named * FILE_DATA - (float)file->role;
        vec_each (hit, &hits)
            file->score +=
                tree->look->terms.at[hit->term].weight * 1.5F / (float)(1 + (hit - hits.at));
    }
    free(hits.at);
    sort_files(tree);
    vec_each (file, &tree->files)
        if (file->role != FILE_DATA || file->is_named)
            vec_push(&shift.files, file);
    run_shift(&shift);
}

static void score_files(struct tree *tree)
{
    static const struct tally none;
    const struct terms *terms = &tree->look->terms;
    struct worths worths = {0};

    vec_each (file, &tree->files)
        if (file->size)
            census_add(&tree->census, terms, file->tally ? file->tally : &none, file->size);
    worths_add(&worths, terms, &tree->census);
    vec_each (file, &tree->files)
        file->score =
            file->tally ? tally_score(file->tally, file->size, &worths, &tree->census) : 0;
    sort_files(tree);
}

void tree_search(struct tree *tree, struct look *look)
{
    look_stem_terms(look);
    *tree = (struct tree){look, .finder = term_finder_new(&look->terms)};
    list_files(tree);
    scan_files(tree);
    score_files(tree);
    tree->has_gaps |= look->timed_out;
}

static bool is_held(const struct tree *tree, size_t term, bool by_any_file)
{
    vec_each (file, &tree->files)
        if (file->tally && tally_holds(file->tally, term) &&
            (by_any_file || file->is_named || file->role == FILE_SOURCE || file->role == FILE_TEST))
            return true;
    return false;
}

float tree_known_words(const struct tree *tree)
{
    const struct terms *terms = &tree->look->terms;
    float all = 0, known = 0;
    size_t counts[COUNT_OF(quotas)] = {0};

    vec_each (file, &tree->files)
        counts[file->role]++;

    bool mostly_text = counts[FILE_TEXT] > TEXTS_PER_SOURCE * counts[FILE_SOURCE];
    for (size_t i = 0; i < terms->len; i++) {
        float weight = terms->at[i].kind == TERM_WORD ? terms->at[i].weight : 0;

        all += weight;
        known += is_held(tree, i, terms->about_docs || mostly_text) ? weight : 0;
    }
    return all > 0 ? known / all : 1;
}

void tree_release(struct tree *tree)
{
    vec_each (file, &tree->files) {
        if (file->code)
            code_file_release(file->code);
        free(file->code);
        buf_release(&file->bytes);
        free(file->tally);
        free(file->path);
    }
    free(tree->files.at);
    term_finder_free(tree->finder);
}

void tree_warm(struct look *look)
{
    struct tree tree;

    tree_search(&tree, look);
    tree_release(&tree);
}

/* Loading */

static bool load(struct tree *tree, struct tree_file *file, struct term_finder *finder)
{
    if (file->code || !read_text(tree, file, &file->bytes) ||
        str_count_byte(buf_str(&file->bytes), '\n') > MAX_LOADED_LINES)
        return file->code;

    struct str text = buf_str(&file->bytes);
    str_skip(&text, UTF8_BOM);
    file->code = xmalloc(sizeof *file->code);
    *file->code =
        (struct code_file){str_of(file->name), text, file->role, file->score, file->is_named, file};
    code_file_read(file->code, finder);
    return true;
}

static void load_in_shift(struct hand *hand, struct tree_file *file)
{
    load(hand->shift->tree, file, hand->finder);
}

bool tree_load(struct tree *tree, struct tree_file *file)
{
    return load(tree, file, tree->finder);
}

void tree_load_best(struct tree *tree)
{
    struct shift shift = {tree, LOOK_READ, load_in_shift};
    size_t files[COUNT_OF(quotas)] = {0}, bytes[COUNT_OF(quotas)] = {0};

    vec_each (file, &tree->files) {
        enum file_role role = file->is_named ? FILE_SOURCE : file->role;
        /* A source file with no hit may still hold what a better one calls. */
        if (!file->size || file->size > MAX_RANKED_BYTES || (!file->tally && role != FILE_SOURCE) ||
            files[role] >= quotas[role].files || bytes[role] >= quotas[role].bytes)
            continue;
        files[role]++;
        bytes[role] += file->size;
        vec_push(&shift.files, file);
    }
    run_shift(&shift);
}
