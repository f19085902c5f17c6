/* The first look at a small project. Most tests call compose() with time to spare, so that what
 * they find does not depend on the machine's load. */
#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"
#include "config/load/load.h"
#include "os/fs.h"
#include "support.h"
#include "tools/first_look/compose.h"
#include "tools/first_look/first_look.h"

static struct config *config;
static struct policy policy;
static struct read_tracker seen;
static struct first_look_result result;

static int enter(void **state)
{
    if (scratch_enter(state) < 0)
        return -1;

    char *home = path_join(*state, "home");
    setenv("HOME", home, 1);
    free(home);
    scratch_write("shop/cart.py", STR("from shop.money import shave\n\ndef apply_discount(cart):\n"
                                      "    return shave(cart.total)\n"));
    scratch_write("shop/money.py", STR("\xEF\xBB\xBF"
                                       "def shave(n):\r\n    return n - 1"));
    scratch_write("shop/checks.py", STR("def is_odd(n):\n    return n % 2\n"));
    scratch_write("docs/api.md", STR("# Checks\n\nis_odd\n"));
    scratch_write("tests/test_cart.py",
                  STR("import shop\n\ndef test_it():\n    apply_discount(1)\n"));
    scratch_write("CHANGELOG.md", STR("## Unreleased\n"));
    scratch_write("pytest.ini", STR("[pytest]\n"));
    return 0;
}

static void unload(void)
{
    compose_release(&result);
    if (config)
        policy_release(&policy);
    config_free(config);
    config = NULL;
}

static int leave(void **state)
{
    unload();
    read_tracker_clear(&seen);
    return scratch_leave(state);
}

static void load(void)
{
    unload();
    config = config_load(NULL, LOAD_ALL, NULL);
    assert_int_equal(policy_init(&policy, config, NULL), 0);
}

/* The numbered lines of the text are just those of `brought`, as the files have them. */
static void assert_exact(void)
{
    struct str shown = buf_str(&result.text), line;

    vec_each (range, &result.brought) {
        struct buf bytes = BUF_INIT;
        assert_int_equal(fs_read(range->path, MIB, &bytes, NULL), 0);
        assert_string_equal(digest_of(buf_str(&bytes)).hex, range->content.hex);

        struct str rest = buf_str(&bytes), expected;
        str_skip(&rest, "\xEF\xBB\xBF");
        for (uint64_t i = 0; i < range->to && str_line(&rest, &expected); i++) {
            struct str number;
            int64_t value = 0;
            if (i < range->from)
                continue;
            while (str_line(&shown, &line) &&
                   !(str_split(&line, '|', &number) && str_to_int(number, &value)))
                continue;
            assert_int_equal(value, i + 1);
            assert_true(str_eq(line, expected));
        }
        buf_release(&bytes);
    }
    assert_false(str_has(shown, "|"));
}

static void look_within(const char *prompt, size_t budget)
{
    struct look look = {&policy, &seen, .started_ms = clock_ms(), .patience = 1e6};

    load();
    look_read_query(&look,
                    &(struct first_look_query){&policy, str_of(prompt), STR(""), &seen, budget});
    compose(&look, &result);
    assert_true(result.text.len <= budget);
    assert_exact();
    terms_release(&look.terms);
    free(look.prompt);
}

static void look_at(const char *prompt)
{
    look_within(prompt, FIRST_LOOK_MAX_BYTES);
}

#define assert_shown(part)                                                                         \
    do {                                                                                           \
        if (!str_has(buf_str(&result.text), part))                                                 \
            fail_msg("no \"%s\" in %s", part, buf_cstr(&result.text));                             \
    } while (0)
#define assert_not_shown(part) assert_null(strstr(buf_cstr(&result.text), part))

static void shell(const char *command)
{
    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
}

static void a_change_brings_code_callees_tests_and_the_project(void **state)
{
    look_at("fix the discounts");
    assert_string_equal(result.files.at[0], "shop/cart.py");
    assert_shown("3|def apply_discount(cart):\n4|    return shave(cart.total)\n");
    assert_shown("1|def shave(n):\n2|    return n - 1\n");
    assert_shown("1|import shop\n2|\n3|def test_it():");
    assert_shown("1|## Unreleased");
    assert_shown("pytest.ini: pytest");
    assert_shown("Files: CHANGELOG.md docs/api.md");
}

static void a_question_about_something_else_brings_nothing(void **state)
{
    look_at("what is the total height of Mount Everest?");
    assert_int_equal(result.text.len, 0);
}

static void words_that_only_documents_hold_bring_nothing_unless_those_are_asked_for(void **state)
{
    scratch_write("docs/trips.md", STR("The height of Mount Everest\n"));
    look_at("what is the height of Mount Everest?");
    assert_int_equal(result.text.len, 0);
    look_at("what do the docs say is the height of Mount Everest?");
    assert_shown("1|The height");
}

static void a_few_scripts_do_not_hide_the_words_of_a_tree_of_text(void **state)
{
    for (int i = 0; i < 40; i++) {
        AUTO_FREE char *name = xasprintf("hosts/%d.tf", i);
        scratch_write(name, i ? STR("x\n") : STR("staging_port = 80\n"));
    }
    look_at("where is the staging port?");
    assert_shown("1|staging_port = 80");
}

static void a_long_report_brings_code_although_no_piece_holds_much_of_it(void **state)
{
    static const char *const words[] = {"voucher", "basket", "receipt", "refund", "banner", "till"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        AUTO_FREE char *name = xasprintf("shop/%s.py", words[i]);
        scratch_write(name, STR("x = 1\n"));
    }
    look_at("A voucher in the basket shows on the receipt, the refund and the banner at the till.");
    assert_shown("shop/receipt.py");
}

static void a_request_to_run_the_tests_brings_only_the_way_to_run_them(void **state)
{
    look_at("run the tests");
    assert_shown("pytest.ini: pytest");
    assert_int_equal(result.brought.len, 0);
}

static void a_new_function_brings_the_uses_of_its_sibling(void **state)
{
    look_at("add is_even");
    assert_shown("`is_even` occurs nowhere yet.\n`is_odd`: all uses are shown (2).");
    assert_shown("3|is_odd\n");
}

static void uses_are_not_called_complete_if_a_file_was_passed_over(void **state)
{
    struct buf huge = BUF_INIT;

    while (huge.len <= MIB)
        buf_adds(&huge, "apply_discount(1)\n");
    scratch_write("shop/huge.py", buf_str(&huge));
    scratch_write("shop/binary.py", STR("apply_discount\0"));
    look_at("rename apply_discount");
    assert_shown("`apply_discount` may have more uses");
    assert_false(strlist_has(&result.files, "shop/huge.py"));
    assert_false(strlist_has(&result.files, "shop/binary.py"));
    buf_release(&huge);
}

static void every_budget_is_kept(void **state)
{
    struct buf text = BUF_INIT;

    for (int i = 0; i < 500; i++)
        buf_addf(&text, "def discount_%d():\n    return %s\n\n", i, i % 7 ? "1" : "'\xFF'");
    scratch_write("shop/many.py", buf_str(&text));
    for (size_t budget = 500; budget < 9000; budget += 431) {
        look_within("fix apply_discount", budget);
        assert_shown("def apply_discount");
        assert_not_shown("\xFF");
    }
    buf_release(&text);
}

static void what_the_model_has_is_sent_again_only_once_it_has_changed(void **state)
{
    look_at("fix the discounts");
    vec_each (range, &result.brought)
        read_tracker_note(&seen, range);
    look_at("fix the discounts");
    assert_int_equal(result.brought.len, 0);
    scratch_write("shop/cart.py", STR("def apply_discount(): pass\n"));
    look_at("fix the discounts");
    assert_shown("1|def apply_discount(): pass");
}

static void private_files_are_neither_shown_nor_named(void **state)
{
    scratch_write(".qwenignore", STR("hidden_*\n"));
    scratch_write(".qwen/settings.json",
                  STR("{\"permissions\":{\"deny\":[\"Read(**/denied_*)\"]}}"));
    scratch_write(".env", STR("discount=PRIVATE\n"));
    scratch_write("discount.pem", STR("discount=PRIVATE\n"));
    scratch_write("shop/hidden_discount.py", STR("discount=PRIVATE\n"));
    scratch_write("shop/denied_discount.py", STR("discount=PRIVATE\n"));
    assert_int_equal(symlink("../.env", "shop/linked_discount.py"), 0);
    shell("git init -q && git -c user.name=T -c user.email=t@t.test commit -qm Start --allow-empty"
          "&& git add shop/*_discount.py shop/cart.py .env discount.pem");
    look_at("fix the discount and commit");
    assert_shown("A  shop/cart.py");
    assert_shown("+def apply_discount");
    assert_shown(" Start\n");
    assert_not_shown("PRIVATE");
    assert_not_shown("_discount.py");
    assert_not_shown(".pem");
}

static void git_is_not_run_where_the_repository_names_a_program(void **state)
{
    shell("git init -q && git add . && git -c user.name=T -c user.email=t@t.test commit -qm Start"
          "&& echo '* filter=x' >.gitattributes && echo >>shop/cart.py");
    look_at("review my changes");
    assert_shown(" M shop/cart.py");
    shell("git config filter.x.clean 'touch ran'");
    look_at("review my changes");
    assert_not_shown("git status");
    assert_false(fs_exists("ran"));
}

struct waiter {
    bool done;
    int calls;
    size_t bytes;
};

static void on_done(void *ctx, struct first_look_result *got)
{
    struct waiter *waiter = ctx;

    *waiter = (struct waiter){true, waiter->calls + 1, got->text.len};
}

static void each_start_gets_one_answer_and_never_from_inside_a_call(void **state)
{
    static const char *const prompts[] = {"hello", "fix the discounts"};
    struct loop *loop = loop_new();
    struct first_look *first_look = first_look_new(loop);
    struct waiter waiter = {0};

    load();
    for (int i = 0; i < 8; i++) {
        bool cancels = i & 2;
        first_look_prepare(first_look, &policy);
        waiter.done = false;
        first_look_start(
            first_look,
            &(struct first_look_query){&policy, str_of(prompts[i % 2]), STR(""), &seen, 9000},
            on_done, &waiter);
        if (cancels)
            first_look_cancel(first_look);
        assert_false(waiter.done);
        loop_run(loop, &waiter.done);
        if (cancels || i % 2 == 0)
            assert_int_equal(waiter.bytes, 0);
    }
    first_look_free(first_look);
    loop_free(loop);
    assert_int_equal(waiter.calls, 8);
}

#define project_test(test) cmocka_unit_test_setup_teardown(test, enter, leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        project_test(a_change_brings_code_callees_tests_and_the_project),
        project_test(a_question_about_something_else_brings_nothing),
        project_test(words_that_only_documents_hold_bring_nothing_unless_those_are_asked_for),
        project_test(a_few_scripts_do_not_hide_the_words_of_a_tree_of_text),
        project_test(a_long_report_brings_code_although_no_piece_holds_much_of_it),
        project_test(a_request_to_run_the_tests_brings_only_the_way_to_run_them),
        project_test(a_new_function_brings_the_uses_of_its_sibling),
        project_test(uses_are_not_called_complete_if_a_file_was_passed_over),
        project_test(every_budget_is_kept),
        project_test(what_the_model_has_is_sent_again_only_once_it_has_changed),
        project_test(private_files_are_neither_shown_nor_named),
        project_test(git_is_not_run_where_the_repository_names_a_program),
        project_test(each_start_gets_one_answer_and_never_from_inside_a_call),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
