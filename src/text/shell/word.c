/* Words: quotes, escapes and expansions. */
#include <ctype.h>

#include "base/buf.h"
#include "text/bytes.h"
#include "text/shell/parser.h"

struct word_draft {
    struct buf text;
    struct buf
        bare; /* the same, with SHELL_MASK in place of each byte that has no special meaning */
    enum shell_word_kind kind;
    bool quoted;
    VEC(struct shell_expansion) expansions;
};

static int read_expanding(struct shell_parser *parser, struct word_draft *draft, int closer);

int shell_peek(struct shell_parser *parser)
{
    while (str_starts(str_from(parser->text, parser->at), "\\\n"))
        parser->at += 2;
    return parser->at < parser->text.len ? (unsigned char)parser->text.ptr[parser->at] : SHELL_END;
}

bool shell_accept(struct shell_parser *parser, const char *text)
{
    struct shell_parser ahead = *parser;

    for (; *text; text++, ahead.at++)
        if (shell_peek(&ahead) != *text)
            return false;
    *parser = ahead;
    return true;
}

int shell_refuse(struct shell_parser *parser, const char *what)
{
    return err_set(parser->progress->err, "cannot follow %s", what);
}

/* The next byte, even if it starts a line continuation. */
static int take_raw(struct shell_parser *parser)
{
    return parser->at < parser->text.len ? (unsigned char)parser->text.ptr[parser->at++]
                                         : SHELL_END;
}

static int take(struct shell_parser *parser)
{
    shell_peek(parser);
    return take_raw(parser);
}

static void add_plain(struct word_draft *draft, int c)
{
    buf_addc(&draft->text, (char)c);
    buf_addc(&draft->bare, SHELL_MASK);
}

static void note_placeholder(struct shell_parser *parser, int c, char quote)
{
    if (parser->outermost && byte_in(c, SHELL_PLACEHOLDERS))
        vec_push(&parser->progress->script->placeholders, (struct shell_placeholder){quote});
}

static void draft_release(struct word_draft *draft)
{
    buf_release(&draft->text);
    buf_release(&draft->bare);
    free(draft->expansions.at);
}

static bool skip_all(struct shell_parser *parser, const char *set)
{
    bool any = false;

    for (; byte_in(shell_peek(parser), set); any = true)
        parser->at++;
    return any;
}

static bool skip_variables(struct shell_parser *parser)
{
    return parser->progress->skims && skip_all(parser, BYTES_WORD "$");
}

/* The other skip_ functions start after the opening of an expansion, and step over the rest. */

/* Bash evaluates a variable's value as arithmetic too, and a subscript in it can run commands. */
static int skip_arithmetic(struct shell_parser *parser)
{
    for (size_t open = 0;;) {
        skip_all(parser, "0123456789 \t+-*/%<>=!&|^~?:");
        if (skip_variables(parser))
            continue;
        if (shell_accept(parser, "("))
            open++;
        else if (open && shell_accept(parser, ")"))
            open--;
        else
            return shell_accept(parser, "))") ? 0 : shell_refuse(parser, "arithmetic on variables");
    }
}

static int skip_parameter(struct shell_parser *parser)
{
    struct shell_progress *progress = parser->progress;
    struct word_draft inner = {0};

    shell_accept(parser, "#");
    if (!skip_all(parser, BYTES_WORD) && !byte_in(take(parser), "@*?"))
        return shell_refuse(parser, "this form of ${...}");
    if (shell_accept(parser, "[")) {
        skip_all(parser, "0123456789@*");
        skip_variables(parser);
        if (!shell_accept(parser, "]"))
            return shell_refuse(parser, "a computed subscript");
    }

    const char *operators = shell_accept(parser, ":") ? "-+?" : "}-+?#%/^,";
    if (!byte_in(shell_peek(parser), operators))
        return shell_refuse(parser, "this form of ${...}");
    int rc = ++progress->depth > SHELL_MAX_DEPTH ? shell_refuse(parser, "such deep nesting")
                                                 : read_expanding(parser, &inner, '}');
    progress->depth--;
    draft_release(&inner);
    return rc;
}

static int skip_ansi_quotes(struct shell_parser *parser)
{
    for (int c; (c = take_raw(parser)) != '\'';)
        if (c == SHELL_END || (c == '\\' && take_raw(parser) == SHELL_END))
            return shell_refuse(parser, "an unclosed quote");
    return 0;
}

static int skip_backticks(struct shell_parser *parser)
{
    AUTO(buf) inner = BUF_INIT;
    int c;

    while ((c = take(parser)) != '`' && c != SHELL_END) {
        if (c == '\\') {
            c = take_raw(parser);
            /* What \" means here depends on every quote and document around it. */
            if (c == '"' || c == SHELL_END)
                break;
            if (!byte_in(c, "$`\\"))
                buf_addc(&inner, '\\');
        }
        buf_addc(&inner, (char)c);
    }

    struct shell_parser nested = {parser->progress, buf_str(&inner)};
    return c == '`' ? shell_read_commands(&nested, SHELL_END)
                    : shell_refuse(parser, "these backticks");
}

/* Step over the expansion that starts here, if one does, and return its kind. */
static int skip_expansion(struct shell_parser *parser, bool in_quotes)
{
    int output = in_quotes ? SHELL_OUTPUT : SHELL_UNKNOWN;

    if (shell_accept(parser, "`"))
        return skip_backticks(parser) < 0 ? -1 : output;
    if (shell_accept(parser, "$(("))
        return skip_arithmetic(parser) < 0 ? -1 : SHELL_OUTPUT;
    if (shell_accept(parser, "$("))
        return shell_read_commands(parser, ')') < 0 ? -1 : output;
    if (shell_accept(parser, "${"))
        return skip_parameter(parser) < 0 ? -1 : SHELL_UNKNOWN;
    if (shell_accept(parser, "$["))
        return shell_refuse(parser, "$[...]");
    if (shell_accept(parser, "$?"))
        return SHELL_OUTPUT;
    if (shell_accept(parser, "$$"))
        return SHELL_UNKNOWN;
    if (!in_quotes && shell_accept(parser, "$'"))
        return skip_ansi_quotes(parser) < 0 ? -1 : SHELL_UNKNOWN;
    if (!in_quotes && (shell_accept(parser, "<(") || shell_accept(parser, ">(")))
        return shell_read_commands(parser, ')') < 0 ? -1 : SHELL_UNKNOWN;

    parser->at++;
    int c = shell_peek(parser);
    if (!in_quotes && byte_in(c, SHELL_PLACEHOLDERS))
        return shell_refuse(parser, "a `$` before it");
    bool expands = byte_in(c, BYTES_WORD "*@#-!") || c > 127 || (c == '"' && !in_quotes);
    skip_all(parser, BYTES_WORD);
    return expands ? SHELL_UNKNOWN : SHELL_LITERAL;
}

static struct str variable_name(struct str spelling)
{
    if (str_skip(&spelling, "${") || str_skip(&spelling, "$"))
        return bytes_take(&spelling, BYTES_WORD);
    return STR("");
}

static enum shell_expansion_kind expansion_kind(struct str spelling)
{
    struct str name = variable_name(spelling);

    if (str_starts(spelling, "$((") || str_is(spelling, "$?"))
        return SHELL_NUMBER;
    if (str_starts(spelling, "$(") || str_starts(spelling, "`"))
        return SHELL_SUBSTITUTION;
    if (str_starts(spelling, "<("))
        return SHELL_PIPE;
    if (!name.len)
        return SHELL_OTHER;

    struct str rest = str_from(spelling, (size_t)(name.ptr - spelling.ptr) + name.len);
    if (!rest.len || str_is(rest, "}"))
        return SHELL_VARIABLE;
    return byte_in(*rest.ptr, "%#") && !str_has(rest, "$") && !str_has(rest, "`") ? SHELL_TRIMMED
                                                                                  : SHELL_OTHER;
}

static int read_expansion(struct shell_parser *parser, struct word_draft *draft, bool in_quotes)
{
    size_t from = parser->at;
    int kind = skip_expansion(parser, in_quotes);

    if (kind < 0)
        return -1;
    draft->kind = MAX(draft->kind, (enum shell_word_kind)kind);

    struct str spelling =
        str_slice(parser->text, from, kind == SHELL_LITERAL ? from + 1 : parser->at);
    if (kind != SHELL_LITERAL)
        vec_push(&draft->expansions,
                 (struct shell_expansion){expansion_kind(spelling), draft->text.len,
                                          draft->text.len + spelling.len, in_quotes,
                                          .last = parser->progress->last});
    for (size_t i = 0; i < spelling.len; i++)
        add_plain(draft, spelling.ptr[i]);
    return 0;
}

/* The inside of double quotes, of ${...} or of a here-document, as `closer` says. */
static int read_expanding(struct shell_parser *parser, struct word_draft *draft, int closer)
{
    for (int c; (c = shell_peek(parser)) != closer;) {
        if (c == SHELL_END)
            return shell_refuse(parser, "an unclosed quote");
        /* Whether these are special there depends on the operator and on the quotes outside. */
        if (closer == '}' && byte_in(c, "'\"({"))
            return shell_refuse(parser, "quotes or brackets inside ${...}");
        if (c == '$' || c == '`') {
            if (read_expansion(parser, draft, true) < 0)
                return -1;
            continue;
        }
        parser->at++;
        if (closer == '"')
            note_placeholder(parser, c, '"');
        if (c == '\\' && parser->at < parser->text.len) {
            c = take_raw(parser);
            if (c != closer && !byte_in(c, "$`\\"))
                add_plain(draft, '\\');
        }
        add_plain(draft, c);
    }
    take_raw(parser);
    return 0;
}

static int read_single_quoted(struct shell_parser *parser, struct word_draft *draft)
{
    for (int c; (c = take_raw(parser)) != '\''; add_plain(draft, c)) {
        if (c == SHELL_END)
            return shell_refuse(parser, "an unclosed quote");
        note_placeholder(parser, c, '\'');
    }
    return 0;
}

static int read_piece(struct shell_parser *parser, struct word_draft *draft)
{
    if (byte_in(shell_peek(parser), "$`<>"))
        return read_expansion(parser, draft, false);

    int c = take_raw(parser);
    if (!byte_in(c, "'\"\\")) {
        note_placeholder(parser, c, 0);
        buf_addc(&draft->text, (char)c);
        buf_addc(&draft->bare, (char)c);
        return 0;
    }
    draft->quoted = true;
    if (c == '\'')
        return read_single_quoted(parser, draft);
    if (c == '"')
        return read_expanding(parser, draft, '"');
    if ((c = take_raw(parser)) == SHELL_END)
        return shell_refuse(parser, "a final backslash");
    add_plain(draft, c);
    return 0;
}

bool shell_at_word(struct shell_parser *parser)
{
    int c = shell_peek(parser);
    struct shell_parser ahead = *parser;

    if (c == '<' || c == '>')
        return shell_accept(&ahead, "<(") || shell_accept(&ahead, ">(");
    return c != SHELL_END && !byte_in(c, " \t\n;&|()");
}

bool shell_has_brace_list(struct str bare)
{
    size_t close = str_find_last_byte(bare, '}');
    struct str inside = str_slice(bare, str_find_byte(bare, '{'), close);

    return close != STR_NONE && (str_has(inside, ",") || str_has(inside, ".."));
}

/* Add one name of a pattern, and return whether it has wildcards. What `?` and `[...]` match
 * depends on the locale, so they are widened to `*`. */
static bool add_pattern_name(struct buf *pattern, struct str text, struct str bare)
{
    size_t close = str_find_last_byte(bare, ']');
    bool wild = false;

    for (size_t i = 0; i < text.len; i++) {
        bool bracket = bare.ptr[i] == '[' && close != STR_NONE && close > i;
        if (bracket || byte_in(bare.ptr[i], "*?")) {
            buf_addc(pattern, '*');
            i = bracket ? close : i;
            wild = true;
            continue;
        }
        if (byte_in(text.ptr[i], "*?[\\"))
            buf_addc(pattern, '\\');
        buf_addc(pattern, text.ptr[i]);
    }
    return wild;
}

char *shell_pattern_of(struct str text, struct str bare)
{
    AUTO(buf) pattern = BUF_INIT;
    bool wild = false;

    if (!str_has(bare, "*") && !str_has(bare, "?") && !str_has(bare, "["))
        return NULL;
    for (struct str name; str_split(&text, '/', &name); bare = str_from(bare, name.len + 1)) {
        wild |= add_pattern_name(&pattern, name, str_slice(bare, 0, name.len));
        if (name.len < bare.len)
            buf_addc(&pattern, '/');
    }
    if (wild)
        return buf_take(&pattern);
    return NULL;
}

static bool is_assignment(const char *bare)
{
    const char *after = bare + strspn(bare, BYTES_WORD);

    return after > bare && !isdigit((unsigned char)*bare) && after[*after == '+'] == '=';
}

bool shell_has_other_tilde(const char *bare, bool home)
{
    return (*bare == '~' && !home) || (is_assignment(bare) && strchr(bare, '~'));
}

/* Move the draft into a word. */
static struct shell_word finish_word(struct word_draft *draft, char *pattern, bool home)
{
    struct shell_word word = {draft->kind, buf_take(&draft->text), pattern,
                              home,        draft->quoted,          buf_take(&draft->bare)};

    vec_each (expansion, &draft->expansions) {
        expansion->name =
            variable_name(str_slice(str_of(word.text), expansion->from, expansion->to));
        vec_push(&word.expansions, *expansion);
    }
    return word;
}

static bool at_home(struct shell_parser ahead)
{
    return shell_accept(&ahead, "~") && (shell_peek(&ahead) == '/' || !shell_at_word(&ahead));
}

int shell_read_word(struct shell_parser *parser, struct shell_token *token)
{
    struct word_draft draft = {0};
    bool home = at_home(*parser);

    if (++parser->progress->words > SHELL_MAX_WORDS)
        return shell_refuse(parser, "so many words");
    while (shell_at_word(parser)) {
        if (read_piece(parser, &draft) < 0) {
            draft_release(&draft);
            return -1;
        }
    }

    const char *bare = buf_cstr(&draft.bare);
    if (shell_has_other_tilde(bare, home) || shell_has_brace_list(str_of(bare)))
        draft.kind = SHELL_UNKNOWN;

    char *pattern = shell_pattern_of(buf_str(&draft.text), str_of(bare));
    if (pattern)
        draft.kind = draft.kind == SHELL_LITERAL ? SHELL_GLOB : SHELL_UNKNOWN;
    token->assigns = is_assignment(bare);
    token->word = finish_word(&draft, pattern, home);
    draft_release(&draft);
    return 0;
}

int shell_read_document(struct shell_parser *parser, struct shell_word *word)
{
    struct word_draft draft = {0};
    int rc = read_expanding(parser, &draft, SHELL_END);

    if (rc == 0)
        *word = (struct shell_word){draft.kind, buf_take(&draft.text)};
    draft_release(&draft);
    return rc;
}

void shell_word_release(struct shell_word *word)
{
    free(word->text);
    free(word->pattern);
    free(word->bare);
    free(word->expansions.at);
}
