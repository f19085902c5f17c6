/* The budget goes first to the few best pieces, then to what is sure to be of use but small, and
 * then to further pieces for as long as each is likely to pay for its bytes. */
#include "tools/first_look/compose.h"

#include "tools/first_look/git_state.h"
#include "tools/first_look/places.h"
#include "tools/first_look/project.h"
#include "tools/first_look/uses.h"

#define OPENING                                                                                    \
    "\n\n<brisk>First look: what may bear on this prompt, as it is now. It counts as "             \
    "read.</brisk>"
#define NOTES_FORMAT "\n\n<project>\n%s</project>"

/* A prompt with no word for work and no identifier gets code only if the code holds this share of
 * its words. */
#define LEAST_KNOWN_WORDS 0.55F

/* The least chance for each KiB. A change needs every place, and an answer only the main ones. */
#define LEAST_VALUE_FOR_WORK 0.001F
#define LEAST_VALUE_FOR_QUESTION 0.008F
#define LEAST_CHANCE 0.0005F /* however small the piece */

#define TINY_TREE_BYTES (8 * KIB)
#define SCANT_BUDGET (4 * KIB)
#define MAX_NAMED_PIECES 6
#define LEAST_TEST_CHANCE 0.03F
#define SURE_CHANCE 0.15F /* a piece this likely brings the rest of its function */
#define TEST_IMPORT_LINES 60
#define TEST_END_LINES 8
#define MAP_BYTES 700

/* The most that each part may take, in hundredths of the budget. */
enum share {
    SHARE_MAP = 8,
    SHARE_RUNNER = 10,
    SHARE_STATUS = 3,
    SHARE_DIFF = 70,
    SHARE_DIFF_BESIDE_CODE = 30,
    SHARE_CODE_BESIDE_CHORE = 15,
    SHARE_BEST = 40,
    SHARE_USES = 12,
    SHARE_TESTS = 8,
    SHARE_TESTS_ASKED_FOR = 18,
    SHARE_DOCS = 10,
    SHARE_TEST_ENDS = 4,
    SHARE_CHANGELOG = 4,
    SHARE_GAPS = 2,
};

struct composer {
    struct look *look;
    struct tree tree;
    struct ranking ranking;
    struct excerpts excerpts;
    struct buf notes;
};

static size_t bytes_of(const struct look *look, enum share share)
{
    return look->budget * share / 100;
}

/* The most that the excerpts may come to in all, beside the notes so far. */
static size_t room(const struct composer *composer)
{
    size_t budget = composer->look->budget;

    return budget - MIN(budget, composer->notes.len + strlen(OPENING NOTES_FORMAT));
}

/* The most that they may come to once a part has taken its share. */
static size_t limit_for(const struct composer *composer, enum share share)
{
    return MIN(composer->excerpts.spent + bytes_of(composer->look, share), room(composer));
}

static void rank(struct composer *composer)
{
    VEC(struct code_file *) files = {0};

    tree_load_best(&composer->tree);
    vec_each (file, &composer->tree.files)
        if (file->code)
            vec_push(&files, file->code);
    composer->ranking =
        rank_pieces(files.at, files.len, &composer->look->terms, &composer->tree.census);
    free(files.at);
}

static void add_piece(struct composer *composer, const struct ranked *ranked, size_t limit)
{
    const struct definition *function = piece_function(ranked->piece);
    const struct code_file *file = ranked->file;

    /* The inside of a comment makes no sense without what is above it. */
    if (ranked->piece->kind == PIECE_FOLDED &&
        !excerpts_add_piece(&composer->excerpts, file->owner,
                            &file->pieces.at[file->pieces.of_line[ranked->piece->from - 1]], limit))
        return;
    if (!excerpts_add_piece(&composer->excerpts, file->owner, ranked->piece, limit))
        return;
    if (ranked->chance < SURE_CHANCE || !function)
        return;
    vec_each (piece, &file->pieces)
        if (piece->kind == PIECE_CODE && piece->from >= function->from &&
            piece->from < function->to)
            excerpts_add_piece(&composer->excerpts, file->owner, piece, limit);
}

static void add_sources(struct composer *composer, size_t limit)
{
    const struct terms *terms = &composer->look->terms;
    float least =
        terms->is_question || terms->about_git ? LEAST_VALUE_FOR_QUESTION : LEAST_VALUE_FOR_WORK;

    vec_each (ranked, &composer->ranking) {
        if (ranked->value * (float)KIB < least)
            break;
        if (!ranked->is_test && ranked->chance >= LEAST_CHANCE)
            add_piece(composer, ranked, limit);
    }
}

static bool is_named_function(const struct terms *terms, const struct ranked *ranked)
{
    const struct definition *definition = ranked->piece->definition;

    vec_each (name, &terms->names)
        if (definition && !definition->is_type && str_is(definition->name, *name))
            return ranked->file->role == FILE_SOURCE && ranked->piece->kind == PIECE_CODE;
    return false;
}

static void add_named(struct composer *composer)
{
    size_t named = 0;

    vec_each (ranked, &composer->ranking)
        if (is_named_function(&composer->look->terms, ranked) && named++ < MAX_NAMED_PIECES)
            add_piece(composer, ranked, room(composer));
}

/* The likeliest piece comes whatever its size. If it is larger than the whole budget, its start
 * comes. */
static void add_best(struct composer *composer)
{
    const struct ranked *best = NULL;

    vec_each (ranked, &composer->ranking)
        if (!ranked->is_test && ranked->piece->kind != PIECE_FOLDED &&
            (!best || ranked->chance > best->chance))
            best = ranked;
    if (!best)
        return;

    const struct piece *piece = best->piece;
    add_piece(composer, best, room(composer));
    for (uint32_t line = piece->from; piece->bytes > room(composer) && line < piece->to; line++)
        if (!excerpts_add(&composer->excerpts, best->file->owner, line, line + 1, room(composer)))
            break;
    add_sources(composer, limit_for(composer, SHARE_BEST));
}

static const struct ranked *find_best_test(const struct ranking *ranking)
{
    const struct ranked *best = NULL;

    vec_each (ranked, ranking)
        if (ranked->is_test && (!best || ranked->chance > best->chance))
            best = ranked;
    return best;
}

/* The best tests, with all of their file if that is small and they are to be changed; and for a
 * change, what a new test beside the very best one needs. */
static void add_tests(struct composer *composer)
{
    size_t limit = limit_for(composer, composer->look->terms.about_tests ? SHARE_TESTS_ASKED_FOR
                                                                         : SHARE_TESTS);
    const struct ranked *best = find_best_test(&composer->ranking);

    if (!best)
        return;

    const struct code_file *file = best->file;
    uint32_t lines = (uint32_t)file->outline.lines.len;
    if (composer->look->terms.about_tests)
        excerpts_add(&composer->excerpts, file->owner, 0, lines, limit);
    vec_each (ranked, &composer->ranking)
        if (ranked->is_test && ranked->chance >= LEAST_TEST_CHANCE)
            excerpts_add_piece(&composer->excerpts, ranked->file->owner, ranked->piece, limit);
    if (composer->look->terms.is_question)
        return;
    limit = limit_for(composer, SHARE_TEST_ENDS);
    excerpts_add(&composer->excerpts, file->owner, lines - MIN(lines, TEST_END_LINES), lines,
                 limit);
    vec_each (piece, &file->pieces)
        if (piece->kind == PIECE_IMPORTS && piece->to <= TEST_IMPORT_LINES)
            excerpts_add_piece(&composer->excerpts, file->owner, piece, limit);
}

static void add_docs(struct composer *composer)
{
    size_t limit = limit_for(composer, SHARE_DOCS);

    vec_each (ranked, &composer->ranking)
        if (ranked->file->role == FILE_TEXT && !project_is_changelog(ranked->file->path.ptr))
            excerpts_add_piece(&composer->excerpts, ranked->file->owner, ranked->piece, limit);
}

static void add_uses(struct composer *composer)
{
    struct buf notes = BUF_INIT;

    uses_add(&composer->excerpts, &composer->tree, &composer->ranking,
             limit_for(composer, SHARE_USES), &notes);
    if (composer->excerpts.spent + notes.len <= room(composer))
        buf_add(&composer->notes, buf_str(&notes));
    buf_release(&notes);
}

static void add_code(struct composer *composer)
{
    if (composer->look->terms.is_git_chore) {
        add_sources(composer, limit_for(composer, SHARE_CODE_BESIDE_CHORE));
        return;
    }
    add_named(composer);
    add_best(composer);
    add_uses(composer);
    add_tests(composer);
    if (composer->look->terms.about_docs)
        add_docs(composer);
    if (!composer->look->terms.is_question)
        project_changelog(&composer->excerpts, &composer->tree,
                          limit_for(composer, SHARE_CHANGELOG));
    add_sources(composer,
                room(composer) - MIN(room(composer), bytes_of(composer->look, SHARE_GAPS)));
    excerpts_close_gaps(&composer->excerpts, room(composer));
}

/* A few guessed lines spare the model no read. So a scant budget goes to what the prompt names, and
 * to telling where the rest is. */
static void add_pointers(struct composer *composer)
{
    add_named(composer);
    places_list(composer->look, &composer->ranking,
                room(composer) - MIN(room(composer), composer->excerpts.spent), &composer->notes);
}

static bool is_about_the_code(const struct composer *composer)
{
    const struct terms *terms = &composer->look->terms;
    bool matches = terms->has_subject && composer->ranking.any_match;

    if (terms->wants_work)
        return matches || composer->tree.census.bytes <= TINY_TREE_BYTES;
    return matches && (terms->names.len || tree_known_words(&composer->tree) >= LEAST_KNOWN_WORDS);
}

void compose(struct look *look, struct first_look_result *result)
{
    struct composer composer = {look, .excerpts = {look}};
    const struct terms *terms = &look->terms;
    struct git_run status = {0};

    if (terms->about_git || (terms->wants_work && look->is_first))
        git_state_start(&status, look);
    if (terms->about_git)
        git_state_finish(&status, look,
                         bytes_of(look, terms->needs_code ? SHARE_DIFF_BESIDE_CODE : SHARE_DIFF),
                         &composer.notes);
    if (terms->needs_code) {
        tree_search(&composer.tree, look);
        rank(&composer);
    }

    bool matches = is_about_the_code(&composer);
    if (look->is_first && (matches || terms->wants_work || !terms->has_subject) &&
        composer.tree.files.len) {
        project_map(&composer.tree, MIN(bytes_of(look, SHARE_MAP), MAP_BYTES), &composer.notes);
        project_tests(&composer.tree, bytes_of(look, SHARE_RUNNER), &composer.notes);
    }
    git_state_finish(&status, look, composer.tree.files.len ? bytes_of(look, SHARE_STATUS) : 0,
                     &composer.notes);
    if (matches && !look->cancelled) {
        if (look->budget < SCANT_BUDGET && composer.tree.census.bytes > TINY_TREE_BYTES)
            add_pointers(&composer);
        else
            add_code(&composer);
    }

    if (composer.notes.len || excerpts_any(&composer.excerpts))
        buf_adds(&result->text, OPENING);
    if (composer.notes.len)
        buf_addf(&result->text, NOTES_FORMAT, composer.notes.ptr);
    excerpts_write(&composer.excerpts, result);
    result->timed_out = look->timed_out;
    buf_release(&composer.notes);
    excerpts_release(&composer.excerpts);
    free(composer.ranking.at);
    tree_release(&composer.tree);
}

void compose_release(struct first_look_result *result)
{
    buf_release(&result->text);
    read_ranges_release(&result->brought);
    strlist_release(&result->files);
}
