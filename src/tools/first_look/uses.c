#include "tools/first_look/uses.h"

#include "code/split.h"

#define MAX_NAMES 5
#define MAX_USES 40  /* with more, the name is too common for its uses to be the task */
#define MAX_USERS 20 /* files, if the prompt is to move or rename the name all the same */
#define FEW_USES 16  /* so few come with the lines around them, if they are to change */
#define FEW_USES_MARGIN 3
#define MAX_HOLDERS 40      /* files that are read again to find the uses of one name */
#define SIBLING_RANK 30     /* a sibling is among this many of the best pieces */
#define NAMESAKE_RANK 200   /* and a namesake among this many */
#define LEAST_SHARED_WORD 4 /* letters; many names start with `get` or `is` */
#define SIBLING_MARGIN 4    /* lines, which show where the new name goes and how it is written */

struct use {
    struct tree_file *file;
    uint32_t line;
};

struct uses {
    VEC(struct use) lines;
    VEC(struct use) firsts; /* of each file, where it is often imported */
    bool complete;
};

static void find_in_file(struct uses *uses, struct tree_file *file, struct str name)
{
    const struct outline *outline = &file->code->outline;
    struct str text = outline->text;

    for (size_t at = 0, skipped; (skipped = str_find(str_from(text, at), name)) != STR_NONE;
         at += name.len) {
        at += skipped;
        if ((at && split_in_identifier(text.ptr[at - 1])) ||
            split_leading(str_from(text, at + name.len)).len)
            continue;

        struct use use = {file, outline_line_at(outline, at)};
        struct use *last = uses->lines.len ? &uses->lines.at[uses->lines.len - 1] : NULL;
        if (!last || last->file != file)
            vec_push(&uses->firsts, use);
        if (!last || last->file != file || last->line != use.line)
            vec_push(&uses->lines, use);
    }
}

/* A file that holds a name has each hit that the name itself has. */
static bool may_hold(const struct tree_file *file, const struct term_hits *in_name)
{
    vec_each (hit, in_name)
        if (!file->tally || !file->tally->thirds[hit->term])
            return false;
    return true;
}

static bool are_too_many(const struct uses *uses, const struct terms *terms)
{
    return uses->lines.len > MAX_USES && (!terms->reshapes || uses->firsts.len > MAX_USERS);
}

static struct uses find_uses(struct tree *tree, struct str name)
{
    struct term_hits in_name = {0};
    struct uses uses = {0};
    size_t holders = 0;

    term_finder_scan(tree->finder, name, &in_name);
    uses.complete = in_name.len;
    vec_each (file, &tree->files) {
        if (!in_name.len || are_too_many(&uses, &tree->look->terms) || !may_hold(file, &in_name))
            continue;
        if (file->code || (holders++ < MAX_HOLDERS && !look_is_late(tree->look, LOOK_FOLLOW) &&
                           tree_load(tree, file)))
            find_in_file(&uses, file, name);
        else
            uses.complete = false;
    }
    uses.complete &= !tree->has_gaps;
    free(in_name.at);
    return uses;
}

static void uses_release(struct uses *uses)
{
    free(uses->lines.at);
    free(uses->firsts.at);
}

/* `margin` lines come on either side of each use, while there is room. Returns whether the name
 * occurs at all. */
static bool add_uses(struct excerpts *excerpts, struct tree *tree, struct str name, uint32_t margin,
                     size_t limit, struct buf *notes)
{
    AUTO(uses) uses = find_uses(tree, name);
    size_t count = uses.lines.len;
    bool only_firsts = count > MAX_USES;

    if (are_too_many(&uses, &tree->look->terms))
        return true;
    if (!count) {
        if (uses.complete && !str_has(name, "-"))
            buf_addf(notes, "`%.*s` occurs nowhere yet.\n", STR_ARG(name));
        return false;
    }

    struct use *shown = only_firsts ? uses.firsts.at : uses.lines.at;
    struct use *end = shown + (only_firsts ? uses.firsts.len : count);
    for (struct use *use = shown; use < end; use++)
        uses.complete &= excerpts_add(excerpts, use->file, use->line, use->line + 1, limit);
    if (tree->look->terms.reshapes && end - shown <= FEW_USES)
        margin = MAX(margin, FEW_USES_MARGIN);
    for (struct use *use = shown; use < end; use++)
        excerpts_add(excerpts, use->file, use->line - MIN(use->line, margin),
                     use->line + 1 + margin, limit);
    if (!uses.complete)
        buf_addf(notes, "`%.*s` may have more uses than are shown.\n", STR_ARG(name));
    else if (only_firsts)
        buf_addf(notes, "`%.*s` is on %zu lines of %zu files; each file's first is shown.\n",
                 STR_ARG(name), count, uses.firsts.len);
    else
        buf_addf(notes, "`%.*s`: all uses are shown (%zu).\n", STR_ARG(name), count);
    return true;
}

/* How many words two identifiers share. They share none unless they start or end with the same one,
 * as `is_odd` and `is_even` do. */
static size_t likeness(struct str a, struct str b)
{
    struct str word, other;
    size_t shared = 0;
    bool at_an_end = false;

    for (struct str rest = a; split_word(&rest, &word);) {
        for (struct str others = b; split_word(&others, &other);) {
            if (!str_eq(word, other))
                continue;
            shared++;
            at_an_end |= (word.ptr == a.ptr && other.ptr == b.ptr) || (!rest.len && !others.len);
            break;
        }
    }
    return at_an_end ? shared : 0;
}

/* An identifier in the piece that starts with the same word as `name`, and has more; or nothing. */
static struct str find_namesake(const struct ranked *ranked, struct str name)
{
    struct str rest = outline_text(&ranked->file->outline, ranked->piece->from, ranked->piece->to);
    struct str first;

    if (!split_word(&name, &first) || !name.len || first.len < LEAST_SHARED_WORD)
        return STR("");
    for (struct str other, word; split_identifier(&rest, &other);) {
        struct str words = other;
        if (split_word(&words, &word) && words.len && str_eq(word, first))
            return other;
    }
    return STR("");
}

/* The name of the definition that is most like `name`, and among those the likeliest. Failing that,
 * it is a namesake, such as another variable's. It is empty if there is none. */
static struct str find_sibling(const struct ranking *ranking, struct str name)
{
    struct str sibling = STR(""), namesake = STR("");
    size_t rank = 0;
    float best = 1;

    vec_each (ranked, ranking) {
        const struct definition *definition = ranked->piece->definition;
        if (ranked->file->role != FILE_SOURCE)
            continue;
        if (!namesake.len && rank < NAMESAKE_RANK)
            namesake = find_namesake(ranked, name);
        if (rank++ >= SIBLING_RANK || !definition)
            continue;

        float merit = (float)likeness(definition->name, name) + ranked->chance;
        if (merit > best) {
            best = merit;
            sibling = definition->name;
        }
    }
    return sibling.len ? sibling : namesake;
}

void uses_add(struct excerpts *excerpts, struct tree *tree, const struct ranking *ranking,
              size_t limit, struct buf *notes)
{
    const struct terms *terms = &tree->look->terms;
    struct str sibling = STR("");

    for (size_t i = 0; i < MIN(terms->names.len, MAX_NAMES); i++) {
        struct str name = str_of(terms->names.at[i]);
        if (!add_uses(excerpts, tree, name, 0, limit, notes) && terms->adds && !sibling.len)
            sibling = find_sibling(ranking, name);
    }
    vec_each (name, &terms->dashed_names)
        add_uses(excerpts, tree, str_of(*name), 0, limit, notes);
    vec_each (name, &terms->names)
        if (str_is(sibling, *name))
            return;
    if (sibling.len)
        add_uses(excerpts, tree, sibling, SIBLING_MARGIN, limit, notes);
}
