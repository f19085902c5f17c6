/* A piece's score is a weighted sum of clues, and its chance is the softmax of the scores. There
 * are two rounds. The first knows only where the prompt's words occur. The second also knows which
 * pieces did well in the first, and so follows calls, and finds neighbours and tests. */
#include "code/rank.h"

#include <float.h>
#include <math.h>

#include "code/split.h"

/* Identifiers whose hashes share a slot are taken for the same, which is rare enough. */
#define SLOTS 65536
#define LEAST_IDENTIFIER 3
#define FRAME_BYTES 40 /* what a piece costs beside its text */

/* What is known of a piece. "The share in X" is how much of the prompt X holds. */
enum clue {
    CLUE_TEXT,          /* BM25 of the piece, against the best piece's */
    CLUE_COVERAGE,      /* the share in the piece's text, names and path together */
    CLUE_NAME,          /* the share in the definition's name */
    CLUE_NAME_FILLED,   /* how much of the definition's name the prompt holds */
    CLUE_NAMED,         /* whether the prompt gives the definition's exact name */
    CLUE_PARENT,        /* the share in the enclosing definition's name */
    CLUE_PARENT_FILLED, /* how much of the enclosing definition's name the prompt holds */
    CLUE_FILE,          /* BM25 of the file, against the best file's */
    CLUE_FILE_FILLED,   /* how much of the file's name the prompt holds */
    CLUE_PATH,          /* the share in the file's path */
    CLUE_FILE_SIZE,     /* the number of the file's pieces */
    CLUE_SIZE,          /* the piece's bytes */
    CLUE_IMPORTS,       /* whether the piece is the file's imports */
    CLUE_BRANCHES,      /* how many lines start with `if` */
    CLUE_PROSE,         /* what part of the lines are comments */

    /* Each of these adds up the first round's chances of some other pieces. */
    CLUE_IN_FILE,      /* all pieces of the file */
    CLUE_FILE_IMPORTS, /* the same, but only as a clue for the file's imports */
    CLUE_NEIGHBOURS,   /* the pieces above and below */
    CLUE_FILE_CALLED,  /* the users of what the file defines */
    CLUE_CALLED,       /* the users of the definition's name */
    CLUE_TESTED,       /* the tests that use the definition's name */
    CLUE_CALLS,        /* the definitions that the piece uses */
    CLUE_SHARES,       /* the pieces that use the same rare identifiers */
    CLUE_PARTNER,      /* a source file's tests, or a test file's source */
    CLUES
};

/* The weights of the two rounds, fitted to the places that public commits changed:
 * docs/first-look.md says how. */
static const float weights[CLUES][2] = {
    [CLUE_TEXT] = {1.45F, 1.98F},
    [CLUE_COVERAGE] = {2.76F, 2.03F},
    [CLUE_NAME] = {1.13F, 0.78F},
    [CLUE_NAME_FILLED] = {0.70F, 0.67F},
    [CLUE_NAMED] = {0.55F, 0.28F},
    [CLUE_PARENT] = {1.50F, 1.30F},
    [CLUE_PARENT_FILLED] = {0.40F, 0.37F},
    [CLUE_FILE] = {2.89F, 1.69F},
    [CLUE_FILE_FILLED] = {1.21F, 0.34F},
    [CLUE_PATH] = {1.67F, 0.39F},
    [CLUE_FILE_SIZE] = {-0.16F, -0.28F},
    [CLUE_SIZE] = {0.39F, 0.20F},
    [CLUE_IMPORTS] = {0.98F, 0.17F},
    [CLUE_BRANCHES] = {0.45F, 0.54F},
    [CLUE_PROSE] = {-1.22F, -0.62F},
    [CLUE_IN_FILE] = {0, 0.06F},
    [CLUE_FILE_IMPORTS] = {0, 0.44F},
    [CLUE_NEIGHBOURS] = {0, 0.39F},
    [CLUE_FILE_CALLED] = {0, 0.22F},
    [CLUE_CALLED] = {0, 0.34F},
    [CLUE_TESTED] = {0, 0.08F},
    [CLUE_CALLS] = {0, 0.15F},
    [CLUE_SHARES] = {0, 0.37F},
    [CLUE_PARTNER] = {0, 0.18F},
};

/* Commits cannot teach these, since the fit counts only changes to source files. */
static const float role_scores[] = {[FILE_TEXT] = -3, [FILE_ASIDE] = -4, [FILE_DATA] = -8};
#define NAMED_FILE_SCORE 1.5F
#define TEST_LINK_WEIGHT 1.0F /* of CLUE_CALLS and CLUE_PARTNER, for a test */

/* Documentation uses a prompt's words far more than code does, above all in other languages than
 * English. */
#define MAX_TEXT_CHANCE 0.3

/* Pieces whose chances are shared out among themselves. */
enum pool {
    POOL_CODE,
    POOL_TEXT,
    POOL_TESTS,
    POOLS
};

static uint32_t slot_of(struct str identifier)
{
    return (uint32_t)(split_hash(identifier) % SLOTS);
}

/* In prose, only a name of several words is taken for an identifier. Such names lead from the words
 * of the documentation to the code. */
static void find_references(struct code_file *file, bool is_code)
{
    uint16_t *last_piece = xcalloc(SLOTS, sizeof *last_piece);

    for (uint32_t line = 0; line < file->outline.lines.len; line++) {
        struct str rest = outline_text(&file->outline, line, line + 1), identifier;
        uint32_t piece = file->pieces.of_line[line];
        while ((!is_code || file->outline.lines.at[line].kind == OUTLINE_CODE) &&
               split_identifier(&rest, &identifier)) {
            if (!is_code && !split_has_several_words(identifier))
                continue;

            uint32_t slot = slot_of(identifier);
            if (identifier.len >= LEAST_IDENTIFIER && last_piece[slot] != (uint16_t)(piece + 1))
                vec_push(&file->references, (struct reference){piece, slot});
            last_piece[slot] = (uint16_t)(piece + 1);
        }
    }
    free(last_piece);
}

void code_file_read(struct code_file *file, struct term_finder *finder)
{
    bool is_code = role_is_code(file->path) || str_starts(file->text, "#!");

    outline_init(&file->outline, file->text, is_code);
    pieces_init(&file->pieces, &file->outline);
    term_finder_scan(finder, file->text, &file->hits);
    find_references(file, is_code);
}

void code_file_release(struct code_file *file)
{
    outline_release(&file->outline);
    pieces_release(&file->pieces);
    free(file->hits.at);
    free(file->references.at);
}

struct entry {
    struct tally tally;
    float clues[CLUES];
    float chance;
};

/* A file, and an entry for each of its pieces. */
struct sheet {
    struct code_file *file;
    struct entry *at;
    size_t len;
    float chance;
};

/* What the first round says about an identifier. */
struct symbol {
    float defined, used, tested; /* the chances of the pieces that define, use or test it */
    uint32_t definers, users;
};

struct ranker {
    const struct terms *terms;
    struct term_finder *finder;
    struct term_hits hits; /* scratch */
    struct census census;  /* of the pieces */
    struct worths worths;
    VEC(struct sheet) sheets;
};

static const struct piece *piece_of(const struct sheet *sheet, const struct entry *entry)
{
    return &sheet->file->pieces.at[entry - sheet->at];
}

static bool is_test(const struct sheet *sheet)
{
    return sheet->file->role == FILE_TEST && !sheet->file->is_named;
}

static void add_sheet(struct ranker *ranker, struct code_file *file)
{
    struct sheet sheet = {file, xcalloc(file->pieces.len + 1, sizeof *sheet.at), file->pieces.len};

    vec_each (hit, &file->hits) {
        uint32_t line = outline_line_at(&file->outline, hit->at);
        tally_add(&sheet.at[file->pieces.of_line[line]].tally, hit);
    }
    vec_each (entry, &sheet)
        census_add(&ranker->census, ranker->terms, &entry->tally, piece_of(&sheet, entry)->bytes);
    vec_push(&ranker->sheets, sheet);
}

/* The share of the prompt in a name, as a square root because the first word counts most. The hits
 * are added to `all`, and left in the ranker. */
static float cover(struct ranker *ranker, struct str name, struct tally *all)
{
    struct tally tally = tally_of(ranker->finder, name, &ranker->hits);

    vec_each (hit, &ranker->hits)
        tally_add(all, hit);
    return ranker->hits.len ? sqrtf(tally_coverage(&tally, &ranker->worths)) : 0;
}

/* The share of the words of the name last given to cover() that are in the prompt. */
static float filled(const struct ranker *ranker, struct str name)
{
    float words = 0, found = 0;

    for (struct str word; split_word(&name, &word);)
        words++;
    vec_each (hit, &ranker->hits)
        if (ranker->terms->at[hit->term].kind == TERM_WORD)
            found += ranker->terms->at[hit->term].weight * (hit->loose ? 0.5F : 1);
    return found > 0 ? MIN(found / words, 1) : 0;
}

static void note_definition(struct ranker *ranker, const struct outline *outline,
                            const struct definition *definition, float *clues, struct tally *all)
{
    clues[CLUE_NAME] = cover(ranker, definition->name, all);
    clues[CLUE_NAME_FILLED] = filled(ranker, definition->name);
    vec_each (name, &ranker->terms->names)
        clues[CLUE_NAMED] += str_is(definition->name, *name);
    if (definition->parent == OUTLINE_NONE)
        return;

    struct str parent = outline->definitions.at[definition->parent].name;
    clues[CLUE_PARENT] = cover(ranker, parent, all);
    clues[CLUE_PARENT_FILLED] = filled(ranker, parent);
}

static void note_shape(const struct code_file *file, const struct piece *piece, float *clues)
{
    float prose = 0, branches = 0;

    for (uint32_t line = piece->from; line < piece->to; line++) {
        struct str text = outline_text(&file->outline, line, line + 1);
        if (&file->pieces.at[file->pieces.of_line[line]] != piece)
            continue;
        prose += file->outline.lines.at[line].kind == OUTLINE_PROSE;
        branches += str_is(split_leading(str_trim(text)), "if");
    }
    clues[CLUE_SIZE] = logf((float)MIN(piece->bytes, 4 * KIB));
    clues[CLUE_IMPORTS] = piece->kind == PIECE_IMPORTS;
    clues[CLUE_BRANCHES] = log1pf(branches);
    clues[CLUE_PROSE] = prose / (float)(piece->to - piece->from);
}

static void note_words(struct ranker *ranker, const struct sheet *sheet)
{
    const struct code_file *file = sheet->file;
    struct str subject = role_subject(file->path);
    struct tally in_path = {0};
    float shared[CLUES] = {
        [CLUE_FILE] = file->score, [CLUE_FILE_SIZE] = logf((float)sheet->len + 1)};

    shared[CLUE_PATH] = cover(ranker, file->path, &in_path);
    cover(ranker, subject, &in_path);
    shared[CLUE_FILE_FILLED] = filled(ranker, subject);
    vec_each (entry, sheet) {
        const struct piece *piece = piece_of(sheet, entry);
        struct tally all = entry->tally;
        float *clues = memcpy(entry->clues, shared, sizeof shared);

        for (size_t i = 0; i < ranker->terms->len; i++)
            all.thirds[i] = MAX(all.thirds[i], in_path.thirds[i]);
        if (piece->definition)
            note_definition(ranker, &file->outline, piece->definition, clues, &all);
        clues[CLUE_TEXT] =
            tally_score(&entry->tally, piece->bytes, &ranker->worths, &ranker->census);
        clues[CLUE_COVERAGE] = tally_coverage(&all, &ranker->worths);
        note_shape(file, piece, clues);
    }
}

/* Measure a clue against the best of the source files. Returns the best of all files. */
static float normalize(const struct ranker *ranker, enum clue clue)
{
    float best = 0, best_source = 0;

    vec_each (sheet, &ranker->sheets) {
        vec_each (entry, sheet) {
            best = fmaxf(best, entry->clues[clue]);
            if (sheet->file->role == FILE_SOURCE)
                best_source = fmaxf(best_source, entry->clues[clue]);
        }
    }
    vec_each (sheet, &ranker->sheets)
        vec_each (entry, sheet)
            entry->clues[clue] /= fmaxf(best_source, best / 2) + 1e-6F;
    return best;
}

static float score(const struct sheet *sheet, const struct entry *entry, size_t round)
{
    float sum = sheet->file->is_named ? NAMED_FILE_SCORE : role_scores[sheet->file->role];

    for (size_t clue = 0; clue < CLUES; clue++)
        sum += weights[clue][round] * entry->clues[clue];
    if (is_test(sheet))
        sum += TEST_LINK_WEIGHT * (entry->clues[CLUE_CALLS] + entry->clues[CLUE_PARTNER]);
    return sum;
}

static enum pool pool_of(const struct sheet *sheet)
{
    if (is_test(sheet))
        return POOL_TESTS;
    return sheet->file->role == FILE_TEXT && !sheet->file->is_named ? POOL_TEXT : POOL_CODE;
}

static void judge(const struct ranker *ranker, size_t round)
{
    double totals[POOLS] = {0};

    vec_each (sheet, &ranker->sheets) {
        vec_each (entry, sheet) {
            entry->chance = expf(fminf(score(sheet, entry, round), 80));
            totals[pool_of(sheet)] += entry->chance;
        }
    }

    double text = totals[POOL_TEXT] / (totals[POOL_TEXT] + totals[POOL_CODE] + DBL_MIN);
    if (totals[POOL_CODE] > 0)
        text = fmin(text, MAX_TEXT_CHANCE);
    double shares[POOLS] = {[POOL_CODE] = 1 - text, [POOL_TEXT] = text, [POOL_TESTS] = 1};
    vec_each (sheet, &ranker->sheets) {
        enum pool pool = pool_of(sheet);
        sheet->chance = 0;
        vec_each (entry, sheet)
            sheet->chance += entry->chance = (float)(entry->chance * shares[pool] / totals[pool]);
    }
}

/* A chance as a clue: 0 for none, and about 1 more for each tripling beyond one in a hundred. */
static float as_clue(float chance)
{
    return log1pf(100 * fmaxf(chance, 0));
}

static struct symbol *symbol_of(struct symbol *symbols, const struct piece *piece)
{
    return piece->definition ? &symbols[slot_of(piece->definition->name)] : NULL;
}

static void count_symbols(const struct sheet *sheet, struct symbol *symbols)
{
    vec_each (entry, sheet) {
        const struct piece *piece = piece_of(sheet, entry);
        struct symbol *symbol = symbol_of(symbols, piece);
        if (symbol && !is_test(sheet)) {
            symbol->defined += entry->chance;
            symbol->definers += piece->from == piece->definition->from;
        }
    }
    vec_each (reference, &sheet->file->references) {
        struct symbol *symbol = &symbols[reference->slot];
        struct entry *entry = &sheet->at[reference->piece];
        if (symbol == symbol_of(symbols, piece_of(sheet, entry)))
            continue;
        *(is_test(sheet) ? &symbol->tested : &symbol->used) += entry->chance;
        symbol->users += !is_test(sheet);
    }
}

static void note_references(const struct sheet *sheet, struct symbol *symbols)
{
    vec_each (reference, &sheet->file->references) {
        const struct symbol *symbol = &symbols[reference->slot];
        struct entry *entry = &sheet->at[reference->piece];
        if (symbol == symbol_of(symbols, piece_of(sheet, entry)))
            continue;

        float users = (float)MAX(symbol->users, 1);
        entry->clues[CLUE_CALLS] +=
            symbol->defined / sqrtf(users * (float)MAX(symbol->definers, 1));
        entry->clues[CLUE_SHARES] += (symbol->used - entry->chance) / (users * users);
    }
}

/* The clues of the second round that all pieces of a file share. */
static void note_file_links(const struct ranker *ranker, const struct sheet *sheet,
                            struct symbol *symbols)
{
    struct str subject = role_subject(sheet->file->path);
    float partners = 0, called = 0;

    vec_each (other, &ranker->sheets)
        if (is_test(other) != is_test(sheet) && str_eq(role_subject(other->file->path), subject))
            partners += other->chance;
    vec_each (definition, &sheet->file->outline.definitions) {
        const struct symbol *symbol = &symbols[slot_of(definition->name)];
        if (definition->parent == OUTLINE_NONE)
            called += symbol->used / (float)MAX(symbol->definers, 1);
    }
    vec_each (entry, sheet) {
        entry->clues[CLUE_IN_FILE] = sheet->chance;
        entry->clues[CLUE_FILE_IMPORTS] = sheet->chance * entry->clues[CLUE_IMPORTS];
        entry->clues[CLUE_FILE_CALLED] = called;
        entry->clues[CLUE_PARTNER] = partners;
    }
}

static void note_links(const struct ranker *ranker, const struct sheet *sheet,
                       struct symbol *symbols)
{
    const uint32_t *of_line = sheet->file->pieces.of_line;

    note_file_links(ranker, sheet, symbols);
    note_references(sheet, symbols);
    vec_each (entry, sheet) {
        const struct piece *piece = piece_of(sheet, entry);
        const struct symbol *symbol = symbol_of(symbols, piece);
        float *clues = entry->clues;

        if (piece->from)
            clues[CLUE_NEIGHBOURS] += sheet->at[of_line[piece->from - 1]].chance;
        if (piece->to < sheet->file->outline.lines.len)
            clues[CLUE_NEIGHBOURS] += sheet->at[of_line[piece->to]].chance;
        if (symbol) {
            float definers = (float)MAX(symbol->definers, 1);
            clues[CLUE_CALLED] = symbol->used / definers / sqrtf((float)MAX(symbol->users, 1));
            clues[CLUE_TESTED] = symbol->tested / definers;
        }
        for (size_t clue = CLUE_IN_FILE; clue < CLUES; clue++)
            clues[clue] = as_clue(clues[clue]);
    }
}

static int by_value(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    return (a->value < b->value) - (a->value > b->value);
}

struct ranking rank_pieces(struct code_file *const *files, size_t count, const struct terms *terms,
                           const struct census *tree)
{
    struct ranker ranker = {terms, term_finder_new(terms)};
    struct symbol *symbols = xcalloc(SLOTS, sizeof *symbols);

    for (size_t i = 0; i < count; i++)
        add_sheet(&ranker, files[i]);
    worths_add(&ranker.worths, terms, tree);
    worths_add(&ranker.worths, terms, &ranker.census);
    vec_each (sheet, &ranker.sheets)
        note_words(&ranker, sheet);

    struct ranking ranking = {xcalloc(ranker.census.texts + 1, sizeof *ranking.at)};
    ranking.any_match = normalize(&ranker, CLUE_COVERAGE) > 0;
    normalize(&ranker, CLUE_TEXT);
    normalize(&ranker, CLUE_FILE);
    judge(&ranker, 0);
    vec_each (sheet, &ranker.sheets)
        count_symbols(sheet, symbols);
    vec_each (sheet, &ranker.sheets)
        note_links(&ranker, sheet, symbols);
    judge(&ranker, 1);

    vec_each (sheet, &ranker.sheets) {
        vec_each (entry, sheet) {
            const struct piece *piece = piece_of(sheet, entry);
            float value = entry->chance / (float)(piece->bytes + FRAME_BYTES);
            ranking.at[ranking.len++] =
                (struct ranked){sheet->file, piece, is_test(sheet), entry->chance, value};
        }
        free(sheet->at);
    }
    qsort(ranking.at, ranking.len, sizeof *ranking.at, by_value);
    free(ranker.sheets.at);
    free(ranker.hits.at);
    term_finder_free(ranker.finder);
    free(symbols);
    return ranking;
}
