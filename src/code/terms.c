#include "code/terms.h"

#include "base/utf8.h"
#include "code/split.h"
#include "code/vocabulary.h"
#include "text/bytes.h"

#define END_BYTES (2 * KIB) /* read at each end of a text; the middle of a long one was pasted */

/* The weights of terms. */
#define WEAK 0.25F
#define WORK 0.5F
#define TOPIC 0.35F
#define PAIR 0.6F

#define CHINESE_WORD 4 /* characters for each word that could say what a prompt is about */
#define MAX_DASHED_NAMES 2
#define LEAST_ABBREVIATION 4
#define START_BITS 14
#define SIFT_BYTES 1024
#define KNOWN_SLOTS 4096
#define NO_TERM UINT8_MAX

/* One or two words, in lower case. */
struct spelling {
    char text[TERM_MAX_BYTES + 1];
    size_t len;
};

static struct str spell(struct spelling *spelling, struct str first, struct str second)
{
    spelling->len = 0;
    for (size_t i = 0; i < first.len + second.len && i < TERM_MAX_BYTES; i++) {
        char c = *(i < first.len ? first.ptr + i : second.ptr + (i - first.len));
        spelling->text[spelling->len++] = (char)(split_is_upper(c) ? c | ' ' : c);
    }
    return (struct str){spelling->text, spelling->len};
}

struct stemmer {
    const struct stemming *stemming;
    struct sb_stemmer *state; /* if NULL, words stay as they are */
};

static struct stemmer stemmer_open(const struct stemming *stemming)
{
    return (struct stemmer){stemming, stemming->create ? stemming->create("english", NULL) : NULL};
}

static void stemmer_close(struct stemmer stemmer)
{
    if (stemmer.state)
        stemmer.stemming->destroy(stemmer.state);
}

/* The result is valid until the stemmer's next use. */
static struct str stem(struct stemmer stemmer, struct str word)
{
    if (!stemmer.state || split_is_chinese(*word.ptr))
        return word;

    const sb_symbol *text =
        stemmer.stemming->stem(stemmer.state, (const sb_symbol *)word.ptr, (int)word.len);
    return text ? (struct str){(const char *)text, (size_t)stemmer.stemming->length(stemmer.state)}
                : word;
}

/* Reading a prompt */

struct reading {
    struct terms *terms;
    float weight;
    size_t subjects; /* how many words could say what the prompt is about */
    size_t chinese;  /* characters */
    bool asks, wishes, personal, work, adds, reshapes, rewrites, of_git, of_tests, of_docs;
};

static void add_term(struct terms *terms, enum term_kind kind, struct str text, float weight)
{
    vec_each (term, terms) {
        if ((term->kind == TERM_NAME) == (kind == TERM_NAME) && str_is(text, term->text)) {
            term->weight = MAX(term->weight, weight);
            return;
        }
    }
    if (terms->len == TERMS_MAX || text.len > TERM_MAX_BYTES)
        return;
    terms->at[terms->len] = (struct term){.kind = kind, .weight = weight};
    memcpy(terms->at[terms->len++].text, text.ptr, text.len);
}

/* Within a name, even a word such as "is" says something. */
static void add_parts(struct reading *reading, struct str name)
{
    struct spelling spelling;

    for (struct str word; split_word(&name, &word);) {
        word = spell(&spelling, word, STR(""));
        if (word.len > 1 && str_among(word, vocabulary_ignored))
            add_term(reading->terms, TERM_WORD, word, reading->weight * WORK);
    }
}

static void read_names(struct reading *reading, struct str text)
{
    struct strlist *names = &reading->terms->names;

    for (struct str rest = text, name; split_identifier(&rest, &name);) {
        char before = (char)(name.ptr > text.ptr ? name.ptr[-1] : ' ');
        bool quoted = before == '`' || str_starts(rest, "`");
        bool called = str_starts(rest, before == '.' ? "(" : "()");
        bool several = split_has_several_words(name);
        if (name.len < 3 || name.len > TERM_MAX_BYTES || split_is_digit(*name.ptr) ||
            !(several || quoted || called) || names->len == TERMS_MAX_NAMES)
            continue;

        char *copy = str_dup(name);
        if (reading->weight == 1 && !strlist_has(names, copy))
            strlist_add(names, copy);
        if (several)
            add_term(reading->terms, TERM_NAME, str_of(copy + strspn(copy, "_")), reading->weight);
        free(copy);
        add_parts(reading, name);
    }
}

static void read_dashed_names(struct terms *terms, struct str text)
{
    for (struct str name; text.len; text = str_from(text, MIN(text.len, 1))) {
        bytes_take(&text, "-");
        name = bytes_trim_end(bytes_take(&text, BYTES_WORD "-"), "-");
        if (str_has(name, "-") && name.len <= TERM_MAX_BYTES && !split_is_digit(*name.ptr) &&
            terms->dashed_names.len < MAX_DASHED_NAMES)
            strlist_take(&terms->dashed_names, str_dup(name));
    }
}

static void read_word(struct reading *reading, struct str word)
{
    struct terms *terms = reading->terms;
    bool work = str_among(word, vocabulary_work);

    /* "My changes" are something to look at, and no request for a change. */
    bool of_changes = reading->personal && str_among(word, "changed changes edits");

    reading->work |= work && !of_changes;
    reading->adds |= str_among(word, vocabulary_adding);
    reading->reshapes |= str_among(word, vocabulary_reshaping);
    reading->rewrites |= str_among(word, vocabulary_rewriting);
    reading->of_git |= of_changes || str_among(word, vocabulary_git);
    reading->asks |= str_among(word, vocabulary_asking);
    reading->wishes |= str_among(word, vocabulary_wishing);
    reading->of_tests |= str_among(word, "test tests");
    reading->of_docs |= str_among(word, vocabulary_docs);
    reading->personal |= str_among(word, "i my");
    if (word.len < (split_is_digit(*word.ptr) ? 3 : 2) || str_among(word, vocabulary_ignored))
        return;

    float weight = str_among(word, vocabulary_weak) ? WEAK : work ? WORK : 1;
    reading->subjects += weight == 1;
    add_term(terms, TERM_WORD, word, reading->weight * weight);
}

static void read_words(struct reading *reading, struct str text)
{
    struct spelling spelling;

    for (struct str word; split_word(&text, &word);)
        if (split_is_chinese(*word.ptr))
            reading->chinese++;
        else
            read_word(reading, spell(&spelling, word, STR("")));
}

static void read_chinese(struct reading *reading, struct str text)
{
    struct str entries = str_of(vocabulary_chinese), english, chinese;

    while (str_split(&entries, ' ', &english) && str_split(&english, '=', &chinese))
        if (str_find(text, chinese) != STR_NONE)
            read_words(reading, english);
}

static bool is_ignored(struct str word)
{
    struct spelling spelling;

    return word.len == 1 || str_among(spell(&spelling, word, STR("")), vocabulary_ignored);
}

/* Whether one word directly follows another, as in `a_b`, `aB` or "a b". */
static bool are_neighbours(struct str first, struct str second)
{
    return first.len && second.ptr - (first.ptr + first.len) <= 1 &&
           split_is_chinese(*first.ptr) == split_is_chinese(*second.ptr);
}

static void read_pairs(struct reading *reading, struct str text)
{
    struct spelling spelling;

    for (struct str last = STR(""), word; split_word(&text, &word); last = word) {
        if (!are_neighbours(last, word) || last.len + word.len < 4 ||
            (word.ptr[-1] == ' ' && (is_ignored(last) || is_ignored(word))))
            continue;
        add_term(reading->terms, TERM_PAIR, spell(&spelling, last, word), reading->weight * PAIR);
    }
}

/* The terms that matter most come first, in case there are too many. */
static void read_text(struct reading *reading, struct str text)
{
    struct str head = utf8_head(text, END_BYTES);
    struct buf ends = BUF_INIT;

    buf_add(&ends, head);
    buf_add(&ends, utf8_tail(str_from(text, head.len), END_BYTES));
    read_names(reading, buf_str(&ends));
    read_chinese(reading, buf_str(&ends));
    read_words(reading, buf_str(&ends));
    read_pairs(reading, buf_str(&ends));
    if (reading->weight == 1 && reading->reshapes)
        read_dashed_names(reading->terms, buf_str(&ends));
    buf_release(&ends);
}

/* "How can I turn it off?" is a question, and "Can we turn it off?" a request. */
static bool is_question(const struct reading *reading, struct str prompt)
{
    bool has_mark = str_ends(str_trim(prompt), "?") || str_ends(str_trim(prompt), "？");

    return !reading->work && (reading->asks || (has_mark && !reading->wishes));
}

void terms_init(struct terms *terms, struct str prompt, struct str topic)
{
    struct reading now = {terms, 1}, earlier = {terms, TOPIC};

    *terms = (struct terms){0};
    read_text(&now, prompt);

    size_t subjects = MAX(now.subjects, now.chinese / CHINESE_WORD);
    /* "What workspaces do I have?" is about the user's things, and "commit this in two parts" is
     * about the diff. */
    size_t least_subjects = now.asks ? 1 : now.of_git ? SIZE_MAX : now.personal ? 4 : 2;
    terms->needs_code = now.work || now.of_tests || terms->names.len || subjects >= least_subjects;
    if (terms->needs_code)
        read_text(&earlier, topic);
    terms->has_subject = subjects || earlier.subjects || earlier.chinese || terms->names.len;
    terms->is_question = is_question(&now, prompt);
    terms->wants_work = now.work;
    terms->adds = now.adds;
    terms->reshapes = now.reshapes;
    terms->is_git_chore = now.rewrites && now.of_git && !terms->names.len;
    terms->about_git = now.of_git;
    terms->about_tests = now.of_tests;
    terms->about_docs = now.of_docs;
}

void terms_release(struct terms *terms)
{
    strlist_release(&terms->names);
    strlist_release(&terms->dashed_names);
}

void terms_stem(struct terms *terms, struct stemming stemming)
{
    struct stemmer stemmer = stemmer_open(&stemming);
    size_t count = terms->len;

    terms->stemming = stemming;
    terms->len = 0;
    for (size_t i = 0; i < count; i++) {
        struct term term = terms->at[i];
        struct str text = str_of(term.text);
        add_term(terms, term.kind, term.kind == TERM_NAME ? text : stem(stemmer, text),
                 term.weight);
    }
    stemmer_close(stemmer);
}

/* Finding terms. Few words start as a term does, and each spelling of those is stemmed once. */

struct known {
    uint64_t hash;
    uint8_t term;
    bool loose;
};

enum {
    STARTS_WORD = 1,
    STARTS_NAME = 2,
    JOINS_PAIR = 4 /* at the slot of a term's first byte, a later offset, and the byte there */
};

struct term_finder {
    const struct terms *terms;
    struct stemmer stemmer;
    uint8_t starts[1 << START_BITS];
    struct known known[2][KNOWN_SLOTS]; /* for single words, and for pairs */
};

/* The first three of four bytes, in either case, as an index into `starts`. */
static size_t slot_at(const char *text)
{
    uint32_t bytes, mask;

    memcpy(&bytes, text, sizeof bytes);
    memcpy(&mask, "\xDF\xDF\xDF", sizeof mask);
    return ((bytes & mask) * 0x9E3779B1) >> (32 - START_BITS);
}

static size_t start_slot(char first, char second, char third)
{
    return slot_at((char[]){first, second, third, 0});
}

struct term_finder *term_finder_new(const struct terms *terms)
{
    struct term_finder *finder = xcalloc(1, sizeof *finder);

    finder->terms = terms;
    finder->stemmer = stemmer_open(&terms->stemming);
    vec_each (term, terms) {
        const char *text = term->text;
        uint8_t flag = term->kind == TERM_NAME ? STARTS_NAME : STARTS_WORD;

        /* Anything may follow a word of two letters, and a pair may start with such a word. */
        for (int third = 0; third <= UINT8_MAX; third++)
            if (!text[2] || (char)third == text[2] ||
                (term->kind == TERM_PAIR && strchr(" _-.", third)))
                finder->starts[start_slot(text[0], text[1], (char)third)] |= flag;
        for (size_t at = 1; text[at]; at++)
            finder->starts[start_slot(text[0], (char)at, text[at])] |= JOINS_PAIR;
    }
    return finder;
}

void term_finder_free(struct term_finder *finder)
{
    if (finder)
        stemmer_close(finder->stemmer);
    free(finder);
}

static struct known identify(struct term_finder *finder, struct str word, bool is_pair)
{
    struct known known = {.term = NO_TERM};
    struct str stemmed = stem(finder->stemmer, word);

    for (size_t i = 0; i < finder->terms->len; i++) {
        const struct term *term = &finder->terms->at[i];
        if (term->kind == TERM_NAME || *term->text != *word.ptr)
            continue;
        if (str_is(stemmed, term->text))
            return (struct known){.term = (uint8_t)i};

        size_t shared = MIN(stemmed.len, strlen(term->text));
        if (!is_pair && term->kind == TERM_WORD &&
            shared >= LEAST_ABBREVIATION - (shared == word.len) &&
            memcmp(stemmed.ptr, term->text, shared) == 0)
            known = (struct known){.term = (uint8_t)i, .loose = true};
    }
    return known;
}

static void find_word(struct term_finder *finder, struct str first, struct str second, uint32_t at,
                      struct term_hits *hits)
{
    struct spelling spelling;
    struct str word = spell(&spelling, first, second);
    uint64_t hash = split_hash(word);
    struct known *known = &finder->known[second.len > 0][hash % KNOWN_SLOTS];

    if (known->hash != hash) {
        *known = identify(finder, word, second.len);
        known->hash = hash;
    }
    if (known->term != NO_TERM)
        vec_push(hits, (struct term_hit){at, known->term, known->loose});
}

static void find_name(const struct terms *terms, struct str text, uint32_t at,
                      struct term_hits *hits)
{
    struct str identifier = split_leading(str_slice(text, at, at + TERM_MAX_BYTES + 1));

    for (size_t i = 0; i < terms->len; i++)
        if (terms->at[i].kind == TERM_NAME && str_is(identifier, terms->at[i].text))
            vec_push(hits, (struct term_hit){at, (uint8_t)i});
}

static void find_at(struct term_finder *finder, struct str text, uint32_t at,
                    struct term_hits *hits)
{
    struct str rest = str_from(text, at), word, next;
    uint8_t starts = finder->starts[start_slot(rest.ptr[0], rest.ptr[1],
                                               (char)(rest.len > 2 ? rest.ptr[2] : ' '))];

    if (!split_starts_word(text, at))
        return;
    if (starts & STARTS_NAME)
        find_name(finder->terms, text, at, hits);
    if (!(starts & STARTS_WORD) || !split_word(&rest, &word))
        return;
    find_word(finder, word, STR(""), at, hits);
    rest = str_slice(rest, 0, TERM_MAX_BYTES);
    if (split_word(&rest, &next) && are_neighbours(word, next) &&
        finder->starts[start_slot(*word.ptr, (char)word.len, *next.ptr)] & JOINS_PAIR)
        find_word(finder, word, next, at, hits);
}

/* List the offsets below `count` at which a term may start. Three bytes must follow each offset.
 * Testing them all without a branch is several times faster than stepping from word to word, whose
 * lengths the processor cannot predict. */
static size_t sift(const struct term_finder *finder, const char *text, size_t count,
                   uint16_t *found)
{
    size_t kept = 0;

    for (size_t at = 0; at < count; at++) {
        found[kept] = (uint16_t)at;
        kept += (finder->starts[slot_at(text + at)] & (STARTS_WORD | STARTS_NAME)) != 0;
    }
    return kept;
}

void term_finder_scan(struct term_finder *finder, struct str text, struct term_hits *hits)
{
    uint16_t found[SIFT_BYTES];
    uint32_t at = 0;

    hits->len = 0;
    for (size_t count; at + 3 < text.len; at += (uint32_t)count) {
        count = MIN(text.len - 3 - at, SIFT_BYTES);
        for (size_t i = 0, kept = sift(finder, text.ptr + at, count, found); i < kept; i++)
            find_at(finder, text, at + found[i], hits);
    }
    for (; at + 1 < text.len; at++)
        find_at(finder, text, at, hits);
}
