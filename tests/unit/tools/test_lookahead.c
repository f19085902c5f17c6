/* The pure parts of look-ahead: finding paths in text, and the budget. */
#include "agent/window/lookahead_budget.h"
#include "llm/endpoint/profile.h"
#include "support.h"
#include "text/paths/citations.h"
#include "text/paths/mentions.h"

#define ROOM 1000000

static bool note_citation(void *ctx, struct citation cited)
{
    buf_separate(ctx, "|");
    buf_addf(ctx, "%.*s %d", STR_ARG(cited.path), (int)cited.line);
    return true;
}

static void output_names_source_lines(void **state)
{
    static const char *const cases[][2] = {
        {"src/a.c:12:5: error: x", "src/a.c 12"},
        {"In file included from a.h:3,", "In file included from a.h 3|a.h 3"},
        {"tests/test_a.py:7: AssertionError", "tests/test_a.py 7"},
        {"  File \"/w/my app/a.py\", line 9, in f", "/w/my app/a.py 9|app/a.py 9"},
        {"    at f (/w/a.js:3:14)\r\n    at async file:///w/b.mjs:4:1", "/w/a.js 3|/w/b.mjs 4"},
        {"  --> src/main.rs:2:9", "src/main.rs 2"},
        {"\t/w/main.go:8 +0x1d\n    a_test.go:12: no", "/w/main.go 8|a_test.go 12"},
        {"app/(auth)/[id].tsx(3,1): error TS1", "app/(auth)/[id].tsx 3"},
        {"./run: line 4: x\nmake: *** [Makefile:10: all] Error 1", "./run 4|Makefile 10"},
        {"a.c:1: warning: x\na.c:2: note: y", ""},
        {"12:30:45.1:2 127.0.0.1:80 localhost:80 a.c:0 a.c:12345678901 f(3)", ""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf found = BUF_INIT;
        citations_scan(str_of(cases[i][0]), note_citation, &found);
        assert_taken(buf_take(&found), cases[i][1]);
    }
}

static bool note_mention(void *ctx, const struct mention *mention)
{
    static const char *const files[] = {
        "a.c",   "src/b.c", "my (1).txt", "报告2025.md", "Makefile",
        "x.org", ".env",    "m/@t/i.ts",  "é.md",
    };

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (streq(files[i], mention->path)) {
            buf_separate(ctx, "|");
            buf_addf(ctx, "%s%s%.d", mention->attached ? "@" : "", files[i], (int)mention->line);
            return true;
        }
    }
    return false;
}

static void prompts_name_files(void **state)
{
    static const char *const cases[][2] = {
        {"@a.c, (@src/b.c). @Makefile?", "@a.c|@src/b.c|@Makefile"},
        {"a.c,src/b.c... `a.c` it's 'é.md' .env", "a.c|src/b.c|a.c|é.md|.env"},
        {"@my\\ \\(1\\).txt @\"my (1).txt\" \"my (1).txt\"", "@my (1).txt|@my (1).txt|my (1).txt"},
        {"看看@报告2025.md里，改src/b.c和a.c。", "@报告2025.md|src/b.c|a.c"},
        {"a.c:12 @src/b.c:3:4", "a.c12|@src/b.c3"},
        {"m/@t/i.ts", "m/@t/i.ts"},
        {"me@Makefile Makefile data.c a.cpp @ @\"a", ""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf found = BUF_INIT;
        mentions_scan(str_of(cases[i][0]), note_mention, &found);
        assert_taken(buf_take(&found), cases[i][1]);
    }
}

static bool count_mention(void *ctx, const struct mention *mention)
{
    ++*(size_t *)ctx;
    return false;
}

static void a_huge_prompt_takes_few_looks_and_keeps_its_attachments(void **state)
{
    struct buf text = BUF_INIT, found = BUF_INIT;
    size_t looks = 0;

    while (text.len < 16 * MIB)
        buf_adds(&text, "x/y.c and more words ");
    buf_splice(&text, 8 * MIB, 0, STR(" src/b.c @a.c "));
    mentions_scan(buf_str(&text), note_mention, &found);
    assert_taken(buf_take(&found), "@a.c");
    for (size_t at = 0; at < text.len; at += 21 * 50)
        memcpy(text.ptr + at, " @", 2);
    mentions_scan(buf_str(&text), count_mention, &looks);
    assert_int_equal(looks, 2 * MENTIONS_MAX_OFFERS);
    buf_release(&text);
}

struct speed {
    double wait_s, read_per_s, written_per_s;
    bool reports_cache;
};

/* After so many rounds, at a server of this kind on loopback. */
static size_t budget_after(int rounds, const char *profile, struct speed speed, int64_t room)
{
    struct endpoint endpoint = {.base_url = "http://127.0.0.1:1",
                                .profile = profile_named(profile)};
    struct prefill_fit pace = {0};
    int64_t known = 0;

    for (int i = 0; i < rounds; i++) {
        int64_t fresh = i % 3 ? 200 : 1500;
        struct usage usage = {true, known + fresh, speed.reports_cache ? known : 0, 60};
        double ttft_ms = 1000 * (speed.wait_s + (double)fresh / speed.read_per_s);
        prefill_fit_add(&pace, &usage, ttft_ms, ttft_ms + 60e3 / speed.written_per_s);
        known += fresh;
    }
    return lookahead_budget(&pace, &endpoint, LOOKAHEAD_ODDS, room);
}

static const struct speed fast = {3.3, 24000, 61, true}, slow = {0.05, 500, 30, true};

static void the_kind_of_server_sets_the_first_budget(void **state)
{
    assert_in_range(budget_after(0, "openai", fast, ROOM), 20000, 40000);
    assert_in_range(budget_after(0, "generic", fast, ROOM), 2000, 8000);
    assert_in_range(budget_after(0, "ollama", fast, ROOM), 500, 1500);
}

static void rounds_tell_a_long_wait_from_a_slow_prefill(void **state)
{
    struct speed silent = slow, strong = {0.1, 8000, 40, true};

    silent.reports_cache = false;
    assert_in_range(budget_after(5, "generic", fast, ROOM), 15000, 40000);
    assert_in_range(budget_after(5, "generic", slow, ROOM), 500, 1500);
    assert_int_equal(budget_after(9, "ollama", silent, ROOM),
                     budget_after(9, "ollama", slow, ROOM));
    assert_in_range(budget_after(5, "llama.cpp", strong, ROOM), 5000, 20000);
}

static void one_slow_round_at_an_unknown_server_keeps_the_budget_small(void **state)
{
    assert_in_range(budget_after(1, "generic", slow, ROOM), 500, 1500);
    assert_in_range(budget_after(1, "generic", (struct speed){1.2, 10000, 50, true}, ROOM), 4000,
                    20000);
    assert_in_range(budget_after(2, "generic", fast, ROOM), 8000, 40000);
}

static void a_hosted_model_that_thinks_unseen_keeps_its_budget(void **state)
{
    assert_in_range(budget_after(5, "openai", slow, ROOM), 10000, 40000);
}

static void little_room_means_a_small_budget(void **state)
{
    assert_int_equal(budget_after(5, "openai", fast, 4000), 2000);
    assert_int_equal(budget_after(5, "openai", fast, 0), 0);
    assert_int_equal(budget_after(5, "openai", fast, -100), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_names_source_lines),
        cmocka_unit_test(prompts_name_files),
        cmocka_unit_test(a_huge_prompt_takes_few_looks_and_keeps_its_attachments),
        cmocka_unit_test(the_kind_of_server_sets_the_first_budget),
        cmocka_unit_test(rounds_tell_a_long_wait_from_a_slow_prefill),
        cmocka_unit_test(one_slow_round_at_an_unknown_server_keeps_the_budget_small),
        cmocka_unit_test(a_hosted_model_that_thinks_unseen_keeps_its_budget),
        cmocka_unit_test(little_room_means_a_small_budget),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
