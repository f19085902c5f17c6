/* Words, terms, outlines and pieces. */
#include "code/pieces.h"
#include "code/role.h"
#include "code/split.h"
#include "code/terms.h"
#include "support.h"
#include "text/numbered.h"
#include "tools/first_look/look.h"

static void identifiers_split_into_words(void **state)
{
    struct str text = STR("parseHTTPDate(utf8_len, URLs) 超时"), word;
    struct buf words = BUF_INIT;

    for (struct str rest = text; split_word(&rest, &word);) {
        assert_true(split_starts_word(text, (size_t)(word.ptr - text.ptr)));
        buf_separate(&words, " ");
        buf_add(&words, word);
    }
    assert_taken(buf_take(&words), "parse HTTP Date utf8 len URLs 超 时");
}

static void terms_are_found_however_they_are_spelled(void **state)
{
    static const char *const cases[][3] = {
        {"fix the parsing", "Parser parsed sparse", "~pars pars"},
        {"fix keep alive", "keepalive", "keepal"},
        {"fix keepalive", "keep_alive", "~keepal keepal"},
        {"fix the configuration", "loadConfig", "~configur"},
        {"fix is_odd", "is_odd is_odds", "is_odd is isodd odd is isodd odd"},
        {"请求超时了", "timeout # 已超时", "timeout 超时"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct look look = {0};
        struct terms *terms = &look.terms;
        struct term_hits hits = {0};
        struct buf found = BUF_INIT;

        terms_init(terms, str_of(cases[i][0]), STR(""));
        look_stem_terms(&look);

        struct term_finder *finder = term_finder_new(terms);
        term_finder_scan(finder, str_of(cases[i][1]), &hits);
        vec_each (hit, &hits) {
            buf_separate(&found, " ");
            buf_addf(&found, "%s%s", hit->loose ? "~" : "", terms->at[hit->term].text);
        }
        assert_taken(buf_take(&found), cases[i][2]);
        free(hits.at);
        term_finder_free(finder);
        terms_release(terms);
    }
}

static void only_some_prompts_need_code(void **state)
{
    static const struct {
        const char *prompt;
        bool needs_code, about_git;
    } cases[] = {
        {"hello"},
        {"say thanks"},
        {"what workspaces do I have?"},
        {"list my open pull requests"},
        {"你好"},
        {"我有哪些工作区?"},
        {"fix it", true},
        {"where is the cache?", true},
        {"what does parse_url do?", true},
        {"my url.parse(1)", true},
        {"my uploads end with a blank page", true},
        {"登录页面报错", true},
        {"优惠券的折扣金额算少了", true},
        {"review my changes", false, true},
        {"commit this", false, true},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct terms terms;
        terms_init(&terms, str_of(cases[i].prompt), STR("fix the parser's git branch"));
        if (terms.needs_code != cases[i].needs_code || terms.about_git != cases[i].about_git)
            fail_msg("%s: %d %d", cases[i].prompt, terms.needs_code, terms.about_git);
        terms_release(&terms);
    }
}

static void a_polite_request_is_no_question(void **state)
{
    static const struct {
        const char *prompt;
        bool is_question;
    } cases[] = {
        {"Is the cache shared?", true}, {"How can I turn off the cache?", true},
        {"缓存是共享的吗？", true},     {"Could there be a flag that turns off the cache?"},
        {"Shouldn't the flag win?"},    {"能不能关掉缓存？"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct terms terms;
        terms_init(&terms, str_of(cases[i].prompt), STR(""));
        if (terms.is_question != cases[i].is_question)
            fail_msg("%s", cases[i].prompt);
        terms_release(&terms);
    }
}

static void definitions_are_found_in_common_languages(void **state)
{
    static const char *const cases[][2] = {
        {"class A:\n  @x\n  def f(\n    a,\n  ):\n    \"\"\"\ndef no():\n    \"\"\"\n\nx = 1\n",
         "A 1-8|f 2-8"},
        {"// F does.\nfunc (s *S) F() {\n\tif x() {\n\t}\n}\ntype T struct {\n}\n", "F 1-5|T 6-7"},
        {"func F() {\n\treturn `a\nb:\n`\n}\nfunc G() {\n\tf('`')\n}\nfunc H() {\n}\n",
         "F 1-5|G 6-8|H 9-10"},
        {"export const f = async (a) => {\n  it('works', () => {\n  })\n}\n", "f 1-4|works 2-3"},
        {"class A {\n  get(a: B): C {\n    go(a)\n  }\n}\n", "A 1-5|get 2-4"},
        {"impl<T> X for Y {\n    #[inline]\n    pub(crate) fn f() {\n    }\n}\n", "Y 1-5|f 2-4"},
        {"int g(void);\nstatic struct tm *\nf(int a,\n  int b)\n{\n#if A\nout:\n  g();\n}\n",
         "f 2-9"},
        {"public class A {\n  /** B */\n  List<B> f() throws E {\n  }\n}\n", "A 1-5|f 2-4"},
        {"module M\n  def self.f\n    x\n  rescue E\n  end\nend\n", "M 1-6|f 2-5"},
        {"class A\n{\n    public int F()\n    {\n    }\n}\n", "A 1-6|F 3-5"},
        {"<?php\nfunction f($a) {\n}\n", "f 2-3"},
        {"f() {\r\n  ls\r\n}", "f 1-3"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outline outline;
        struct buf found = BUF_INIT;

        outline_init(&outline, str_of(cases[i][0]), true);
        vec_each (definition, &outline.definitions) {
            buf_separate(&found, "|");
            buf_addf(&found, "%.*s %u-%u", STR_ARG(definition->name), definition->from + 1,
                     definition->to);
        }
        assert_taken(buf_take(&found), cases[i][1]);
        outline_release(&outline);
    }
}

static void a_line_belongs_to_the_innermost_definition(void **state)
{
    struct outline outline;

    outline_init(&outline, STR("import x\nclass A:\n  b = 1\n  def f():\n    pass\n"), true);
    assert_null(outline_enclosing(&outline, 0));
    assert_str(outline_enclosing(&outline, 2)->name, "A");
    assert_str(outline_enclosing(&outline, 4)->name, "f");
    outline_release(&outline);
}

static void a_long_docstring_is_a_piece_of_its_own(void **state)
{
    struct buf text = BUF_INIT;
    struct outline outline;
    struct pieces pieces;

    buf_adds(&text, "import x\ndef f():\n  \"\"\"Does.\n");
    for (int i = 0; i < 30; i++)
        buf_adds(&text, "  More.\n");
    buf_adds(&text, "  \"\"\"\n  pass\n");
    outline_init(&outline, buf_str(&text), true);
    pieces_init(&pieces, &outline);
    assert_int_equal(pieces.at[pieces.of_line[0]].kind, PIECE_IMPORTS);
    assert_int_equal(pieces.at[pieces.of_line[20]].kind, PIECE_FOLDED);
    assert_int_equal(pieces.of_line[1], pieces.of_line[34]);
    pieces_release(&pieces);
    outline_release(&outline);
    buf_release(&text);
}

static void paths_tell_what_files_are_for(void **state)
{
    assert_int_equal(role_of(STR("src/com/example/A.java")), FILE_SOURCE);
    assert_int_equal(role_of(STR("pkg/url_test.go")), FILE_TEST);
    assert_int_equal(role_of(STR("docs/conf.py")), FILE_TEXT);
    assert_int_equal(role_of(STR("vendor/a/b.go")), FILE_ASIDE);
    assert_int_equal(role_of(STR("app.min.js")), FILE_DATA);
    assert_str(role_subject(STR("tests/test_url.py")), "url");
    assert_str(role_subject(STR("src/url/index.test.ts")), "url");
}

static void lines_get_numbers_and_plain_ends(void **state)
{
    struct buf out = BUF_INIT;

    number_lines(&out, STR("a\r\n\nb"), 9);
    assert_taken(buf_take(&out), "9|a\n10|\n11|b\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identifiers_split_into_words),
        cmocka_unit_test(terms_are_found_however_they_are_spelled),
        cmocka_unit_test(only_some_prompts_need_code),
        cmocka_unit_test(a_polite_request_is_no_question),
        cmocka_unit_test(definitions_are_found_in_common_languages),
        cmocka_unit_test(a_line_belongs_to_the_innermost_definition),
        cmocka_unit_test(a_long_docstring_is_a_piece_of_its_own),
        cmocka_unit_test(paths_tell_what_files_are_for),
        cmocka_unit_test(lines_get_numbers_and_plain_ends),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
