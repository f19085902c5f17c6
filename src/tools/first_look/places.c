#include "tools/first_look/places.h"

#include "base/jsonw.h"
#include "base/utf8.h"
#include "tools/core/lookahead_policy.h"

#define HEADING "Each line that you read is costly here, so read narrow ranges. Likely ones:\n"
#define LEAST_CHANCE 0.006F
#define MAX_NAME_BYTES 60
#define MAX_PLACES 12
#define MAX_TESTS 2 /* and none unless the prompt speaks of tests */

struct place {
    const struct code_file *file;
    struct str name;
    uint32_t from, to;
    float chance;
    bool is_test;
};

struct places {
    struct place *at;
    size_t len, cap;
};

/* A function is one place, however many pieces it has, unless it is very long. */
static struct place place_of(const struct ranked *ranked)
{
    const struct piece *piece = ranked->piece;
    const struct definition *definition = piece->definition, *function = piece_function(piece);
    struct place place = {ranked->file, STR(""),        piece->from,
                          piece->to,    ranked->chance, ranked->is_test};

    if (definition && definition->name.len <= MAX_NAME_BYTES && utf8_valid(definition->name))
        place.name = definition->name;
    if (function) {
        place.from = function->from;
        place.to = function->to;
    }
    return place;
}

/* Pieces of one definition that touch each other become one place. */
static void add_place(struct places *places, struct place place)
{
    vec_each (known, places) {
        if (known->file == place.file && str_eq(known->name, place.name) &&
            known->from <= place.to && place.from <= known->to) {
            known->from = MIN(known->from, place.from);
            known->to = MAX(known->to, place.to);
            known->chance += place.chance;
            return;
        }
    }
    vec_push(places, place);
}

static int by_chance(const void *left, const void *right)
{
    const struct place *a = left, *b = right;

    return (a->chance < b->chance) - (a->chance > b->chance);
}

static void write_file(const struct places *places, const struct code_file *file, struct buf *out)
{
    const struct tree_file *owner = file->owner;
    char separator = ':';

    jsonw_cstr(out, NULL, owner->name);
    vec_each (place, places) {
        if (place->file != file)
            continue;
        buf_addf(out, "%c %.*s%s%u-%u", separator, STR_ARG(place->name), place->name.len ? " " : "",
                 place->from + 1, place->to);
        separator = ',';
    }
    buf_addc(out, '\n');
}

/* The files come in the order of their first places. */
static void write_places(const struct places *places, struct buf *out)
{
    buf_adds(out, HEADING);
    vec_each (place, places) {
        const struct place *first = places->at;

        while (first->file != place->file)
            first++;
        if (first == place)
            write_file(places, place->file, out);
    }
}

void places_list(const struct look *look, const struct ranking *ranking, size_t room,
                 struct buf *out)
{
    struct places all = {0}, chosen = {0};
    size_t before = out->len, tests = look->terms.about_tests ? 0 : MAX_TESTS;

    vec_each (ranked, ranking)
        if (ranked->chance >= LEAST_CHANCE && ranked->piece->kind == PIECE_CODE)
            add_place(&all, place_of(ranked));
    if (all.len)
        qsort(all.at, all.len, sizeof *all.at, by_chance);
    vec_each (place, &all) {
        const struct tree_file *owner = place->file->owner;

        if (chosen.len < MAX_PLACES && (!place->is_test || tests++ < MAX_TESTS) &&
            lookahead_may_show(look->policy, owner->path, NULL))
            vec_push(&chosen, *place);
    }
    for (; chosen.len; chosen.len--) {
        write_places(&chosen, out);
        if (out->len - before <= room)
            break;
        buf_truncate(out, before);
    }
    free(all.at);
    free(chosen.at);
}
