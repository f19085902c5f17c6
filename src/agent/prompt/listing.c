#include "agent/prompt/listing.h"

#include "base/utf8.h"

#define MAX_BYTES (28 * KIB)
#define MIN_DESCRIPTION_BYTES 32
#define FRAME "- : \n"
#define CUT "..."

struct entry {
    struct str name, description;
};

struct listing {
    const char *kind, *heading;
    VEC(struct entry) entries;
};

static size_t size_with(const struct listing *listing, size_t cap)
{
    size_t size = 0;

    vec_each (entry, &listing->entries)
        size += strlen(FRAME) + entry->name.len + MIN(entry->description.len, cap);
    return size;
}

/* The greatest length of a description with which the list fits. */
static size_t find_cap(const struct listing *listing)
{
    size_t fits = 0, too_long = MAX_BYTES;

    while (fits + 1 < too_long) {
        size_t cap = (fits + too_long) / 2;

        if (size_with(listing, cap) <= MAX_BYTES)
            fits = cap;
        else
            too_long = cap;
    }
    return fits;
}

static void add_described(const struct entry *entry, size_t cap, struct buf *out)
{
    bool cuts = entry->description.len > cap;
    struct str text = cuts ? utf8_head(entry->description, cap - strlen(CUT)) : entry->description;

    buf_addf(out, "- %.*s: %.*s%s\n", STR_ARG(entry->name), STR_ARG(text), cuts ? CUT : "");
}

static void add_names(const struct listing *listing, struct buf *out)
{
    size_t end = out->len + MAX_BYTES, unlisted = 0;

    buf_adds(out, "By name only:");
    vec_each (entry, &listing->entries) {
        if (out->len + entry->name.len < end)
            buf_addf(out, " %.*s", STR_ARG(entry->name));
        else
            unlisted++;
    }
    buf_addc(out, '\n');
    if (unlisted)
        buf_addf(out, "The user may name %zu more.\n", unlisted);
}

/* Frees the entries. */
static void add_listing(struct listing *listing, struct buf *out, struct strlist *warnings)
{
    size_t cap = find_cap(listing);

    if (listing->entries.len)
        buf_adds(out, listing->heading);
    if (cap >= MIN_DESCRIPTION_BYTES) {
        vec_each (entry, &listing->entries)
            add_described(entry, cap, out);
    } else {
        add_names(listing, out);
        strlist_addf(warnings, "%zu %s are too many to describe, so the model gets only names",
                     listing->entries.len, listing->kind);
    }
    free(listing->entries.at);
}

void listing_add_skills(const struct skills *skills, struct buf *out, struct strlist *warnings)
{
    struct listing listing = {"skills", "\nSkills, to load when one fits the request:\n"};

    vec_each (skill, skills)
        if (skill->for_model && !skill->paths.len)
            vec_push(&listing.entries,
                     (struct entry){str_of(skill->name), str_of(skill->description)});
    add_listing(&listing, out, warnings);
}

void listing_add_agents(const struct agent_defs *agent_defs, struct buf *out,
                        struct strlist *warnings)
{
    struct listing listing = {"kinds of subagent", "\nValues of subagent_type:\n"};

    vec_each (agent_def, agent_defs)
        vec_push(&listing.entries,
                 (struct entry){str_of(agent_def->name), str_of(agent_def->description)});
    add_listing(&listing, out, warnings);
}
