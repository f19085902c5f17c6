/* Reading commands. There is no tree: `if`, `{` and their kin only decide when a command runs,
 * never which commands there are, so they are stepped over, and merely end a chain and open or
 * close a block. */
#include "text/shell/shell.h"

#include "base/buf.h"
#include "text/shell/parser.h"

/* A here-document, whose body starts after the next line end. */
struct document {
    struct shell_command *command;
    size_t redirect; /* its word is the delimiter until then */
    bool expands, strips_tabs;
};

/* The commands of the whole line or of one substitution. */
struct list {
    struct shell_parser *parser;
    int closer;
    VEC(struct document) documents;
    size_t subshells;           /* that are open */
    struct shell_command *last; /* the command just before the next operator, if it is simple */
    bool continued;             /* an operator still waits for its command */
    bool piped;                 /* that operator is a pipe */
    bool unsure;                /* the pipeline can succeed without its command doing so */

    const struct shell_command *input;      /* for the next command */
    const struct shell_command *loop_input; /* likewise, after `| while` */
    size_t pipelines;                       /* so far; each keyword or bracket counts as one too */
    const struct shell_command *final;      /* the latest command */
};

enum form {
    FORM_FILE,
    FORM_COPY,
    FORM_DOCUMENT,
    FORM_INDENTED_DOCUMENT,
};

/* Longest first. */
static const struct redirection {
    const char *spelling;
    enum shell_redirect_kind kind;
    enum form form;
} redirections[] = {
    {"<<<", SHELL_TEXT},
    {"<<-", SHELL_TEXT, FORM_INDENTED_DOCUMENT},
    {"&>>", SHELL_WRITE},
    {"<<", SHELL_TEXT, FORM_DOCUMENT},
    {"<&", SHELL_READ, FORM_COPY},
    {">&", SHELL_WRITE, FORM_COPY},
    {"<>", SHELL_WRITE},
    {">>", SHELL_WRITE},
    {">|", SHELL_WRITE},
    {"&>", SHELL_WRITE},
    {"<", SHELL_READ},
    {">", SHELL_WRITE},
};

static void skip_blanks(struct shell_parser *parser)
{
    while (shell_accept(parser, " ") || shell_accept(parser, "\t"))
        continue;
    if (shell_peek(parser) == '#')
        parser->at += strcspn(parser->text.ptr + parser->at, "\n");
}

static bool is_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");

    return digits && !text[digits];
}

/* Read one line of a here-document. Where it expands, a backslash at the end joins the next. */
static bool read_document_line(struct shell_parser *parser, bool expands, struct buf *line)
{
    struct str rest = str_from(parser->text, parser->at), part;
    bool any = false;

    buf_truncate(line, 0);
    for (bool joined = true; joined && str_split(&rest, '\n', &part); any = true) {
        size_t slashes = 0;
        while (slashes < part.len && part.ptr[part.len - 1 - slashes] == '\\')
            slashes++;
        joined = expands && slashes % 2;
        buf_add(line, str_slice(part, 0, part.len - joined));
    }
    parser->at = parser->text.len - rest.len;
    return any;
}

static int read_document_body(struct list *list, const struct document *document,
                              const char *delimiter, struct buf *body)
{
    AUTO(buf) line = BUF_INIT;
    bool closed = false;

    while (read_document_line(list->parser, document->expands, &line)) {
        struct str text = buf_str(&line);
        if (document->strips_tabs)
            text = str_from(text, strspn(text.ptr, "\t"));
        closed = str_is(text, delimiter);
        /* Inside $(...), some versions of bash also take "EOF)" for the end. */
        if (closed || (list->closer == ')' && str_starts(text, delimiter) && str_has(text, ")")))
            break;
        buf_add(body, text);
        buf_addc(body, '\n');
    }
    return closed ? 0 : shell_refuse(list->parser, "an unclosed here-document");
}

static int read_document(struct list *list, const struct document *document)
{
    struct shell_word *word = &document->command->redirects.at[document->redirect].word;
    struct shell_word content = {0};
    AUTO(buf) body = BUF_INIT;
    int rc = read_document_body(list, document, word->text, &body);

    if (rc == 0 && document->expands)
        rc = shell_read_document(&(struct shell_parser){list->parser->progress, buf_str(&body)},
                                 &content);
    else if (rc == 0)
        content.text = buf_take(&body);
    if (rc == 0) {
        shell_word_release(word);
        *word = content;
    }
    return rc;
}

static const struct redirection *accept_redirection(struct shell_parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(redirections); i++)
        if (shell_accept(parser, redirections[i].spelling))
            return &redirections[i];
    return NULL;
}

static int read_redirect(struct list *list, struct shell_command *command,
                         const struct redirection *redirection)
{
    struct shell_parser *parser = list->parser;
    enum form form = redirection->form;
    struct shell_token token;

    /* The descriptor's number, if there is one, comes just before the operator. */
    struct str before = str_slice(parser->text, 0, parser->at);
    command->diverts |= !str_ends(before, " 2>") && !str_ends(before, " <");

    skip_blanks(parser);
    if (form == FORM_COPY && shell_accept(parser, "-"))
        return 0;
    if (!shell_at_word(parser))
        return shell_refuse(parser, "a redirection with no target");
    if (shell_read_word(parser, &token) < 0)
        return -1;
    if (form == FORM_COPY && is_number(token.word.text)) {
        shell_word_release(&token.word);
        return 0;
    }
    vec_push(&command->redirects,
             (struct shell_redirect){redirection->kind, token.word,
                                     str_ends(str_of(redirection->spelling), ">>")});
    /* Bash expands the target of `>&` twice. */
    if (form != FORM_FILE &&
        (token.word.kind != SHELL_LITERAL ||
         (form == FORM_COPY && strpbrk(token.word.text, "$`\\'\"~*?[{(" SHELL_PLACEHOLDERS))))
        return shell_refuse(parser, "this redirection");
    if (form == FORM_DOCUMENT || form == FORM_INDENTED_DOCUMENT)
        vec_push(&list->documents, (struct document){command, command->redirects.len - 1,
                                                     !token.word.quoted, form != FORM_DOCUMENT});
    return 0;
}

static int read_argument(struct shell_parser *parser, struct shell_command *command)
{
    struct shell_token token;

    if (shell_read_word(parser, &token) < 0)
        return -1;

    const char *text = token.word.text;
    int next = shell_peek(parser);
    bool prefix = !token.word.quoted && (next == '<' || next == '>');
    if (prefix && (is_number(text) || *text == '{')) {
        /* `{name}>file` sets a variable, and too big a number is an argument again. */
        bool plain = is_number(text) && strlen(text) < 5;
        shell_word_release(&token.word);
        return plain ? 0 : shell_refuse(parser, "this redirection");
    }

    struct shell_script *script = parser->progress->script;
    if (parser->outermost && !token.word.quoted && strspn(text, SHELL_PLACEHOLDERS) == 1 &&
        !text[1])
        script->placeholders.at[script->placeholders.len - 1].alone = true;
    command->assignments += token.assigns && command->assignments == command->words.len;
    vec_push(&command->words, token.word);
    return 0;
}

static int read_simple(struct list *list, struct shell_command *command)
{
    struct shell_parser *parser = list->parser;

    for (int rc = 0; rc == 0;) {
        const struct redirection *redirection;
        skip_blanks(parser);
        if (shell_at_word(parser))
            rc = read_argument(parser, command);
        else if ((redirection = accept_redirection(parser)))
            rc = read_redirect(list, command, redirection);
        else if (shell_peek(parser) == '(' && !parser->progress->skims)
            return shell_refuse(parser, "functions or arrays");
        else
            return 0;
    }
    return -1;
}

static bool at_keyword(struct shell_parser ahead, const char *keyword)
{
    return shell_accept(&ahead, keyword) && !shell_at_word(&ahead);
}

static bool accept_keyword(struct shell_parser *parser, const char *keyword)
{
    return at_keyword(*parser, keyword) && shell_accept(parser, keyword);
}

/* Between `[[` and `]]`, operators only join and compare words. */
static int read_condition(struct shell_parser *parser, struct shell_command *command)
{
    for (bool closed = false; !closed;) {
        struct shell_token token;
        skip_blanks(parser);
        if (shell_peek(parser) == SHELL_END || shell_peek(parser) == '\n')
            return shell_refuse(parser, "an unclosed [[");
        if (!shell_at_word(parser)) {
            parser->at++;
            continue;
        }
        closed = at_keyword(*parser, "]]");
        if (shell_read_word(parser, &token) < 0)
            return -1;
        vec_push(&command->words, token.word);
    }
    return 0;
}

static void set_level(struct shell_progress *progress, unsigned level)
{
    progress->level = level;
    progress->lowest = MIN(progress->lowest, level);
}

static unsigned base_level(const struct shell_progress *progress)
{
    return progress->bases.len ? progress->bases.at[progress->bases.len - 1] : 0;
}

static void open_block(struct shell_progress *progress)
{
    vec_push(&progress->bases, ++progress->level);
}

static void close_block(struct shell_progress *progress)
{
    set_level(progress, progress->bases.len ? base_level(progress) - 1 : 0);
    progress->bases.len -= progress->bases.len > 0;
}

static int read_command(struct list *list)
{
    static const char *const unsupported[] = {"case", "coproc", "function", "select"};
    struct shell_parser *parser = list->parser;
    struct shell_progress *progress = parser->progress;

    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (!progress->skims && at_keyword(*parser, unsupported[i]))
            return shell_refuse(parser, unsupported[i]);
    if (++progress->words > SHELL_MAX_WORDS)
        return shell_refuse(parser, "so many words");

    struct shell_command *command = xcalloc(1, sizeof *command);
    bool loop = at_keyword(*parser, "for");
    progress->piped = list->piped;
    progress->fed |= list->piped && loop;
    int rc = at_keyword(*parser, "[[") ? read_condition(parser, command) : 0;
    if (rc == 0)
        rc = read_simple(list, command);
    if (rc == 0 && loop && command->words.len > 2 && !streq(command->words.at[2].text, "in"))
        rc = shell_refuse(parser, "this form of for");

    struct shell_parser ahead = *parser;
    bool ended = shell_accept(&ahead, ";") || shell_accept(&ahead, "\n");
    skip_blanks(&ahead);
    if (!ended || !at_keyword(ahead, "do"))
        list->loop_input = NULL;

    command->chain = progress->chain;
    command->repeats = progress->loop_seen;
    progress->loop_seen |= loop;
    if (loop)
        open_block(progress);
    command->level = progress->level;
    command->lowest = progress->lowest;
    progress->lowest = progress->level;
    command->is_for = loop;
    command->apart = list->unsure && !loop;
    command->index = progress->script->commands.len;
    command->input = list->input;
    command->fed = progress->fed || list->piped;
    vec_push(&progress->script->commands, command);
    list->pipelines += !list->input;
    command->loop_input = list->loop_input;
    list->input = list->loop_input = NULL;
    list->final = list->last = command;
    list->continued = list->piped = false;
    return rc;
}

static void end_chain(struct list *list)
{
    list->parser->progress->chain++;
    list->last = NULL;
}

static bool accept_block_keyword(struct shell_parser *parser)
{
    static const struct {
        const char *spelling;
        bool closes, opens, loops;
    } keywords[] = {
        {"if", .opens = true},
        {"then", true, true},
        {"elif", true, true},
        {"else", true, true},
        {"fi", true},
        {"while", .opens = true, .loops = true},
        {"until", .opens = true, .loops = true},
        {"do"},
        {"done", true},
        {"{", .opens = true},
        {"}", true},
    };

    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (!accept_keyword(parser, keywords[i].spelling))
            continue;
        if (keywords[i].closes)
            close_block(parser->progress);
        if (keywords[i].opens)
            open_block(parser->progress);
        parser->progress->loop_seen |= keywords[i].loops;
        return true;
    }
    return false;
}

static bool accept_structure(struct list *list)
{
    struct shell_parser *parser = list->parser;

    if (accept_block_keyword(parser))
        return true;
    if (accept_keyword(parser, "!")) {
        list->unsure = true;
    } else if (!list->piped && accept_keyword(parser, "time")) {
        skip_blanks(parser);
        accept_keyword(parser, "-p");
        skip_blanks(parser);
        accept_keyword(parser, "--");
    } else if (shell_accept(parser, "(")) {
        list->subshells++;
        open_block(parser->progress);
    } else if (list->subshells && shell_accept(parser, ")")) {
        list->subshells--;
        close_block(parser->progress);
    } else {
        return false;
    }
    return true;
}

static bool accept_operator(struct list *list)
{
    struct shell_parser *parser = list->parser;
    const struct shell_command *input = NULL;

    if (shell_accept(parser, "&&")) {
        parser->progress->level++;
        if (list->last)
            list->last->gates = !list->unsure;
        list->unsure = false;
    } else if (shell_accept(parser, "||")) {
        end_chain(list);
        set_level(parser->progress, base_level(parser->progress));
        list->unsure = true;
    } else if (shell_accept(parser, "|")) {
        input = shell_accept(parser, "&") ? NULL : list->last;
        if (list->last && !list->last->is_for)
            list->last->apart = true;
        list->unsure = list->piped = true;
    } else {
        return false;
    }
    list->last = NULL;
    list->input = input;
    list->continued = true;
    return true;
}

static void end_statement(struct list *list)
{
    end_chain(list);
    set_level(list->parser->progress, base_level(list->parser->progress));
    list->unsure = false;
}

static int end_line(struct list *list)
{
    vec_each (document, &list->documents)
        if (read_document(list, document) < 0)
            return -1;
    list->documents.len = 0;
    if (!list->continued)
        end_statement(list);
    return 0;
}

static int read_item(struct list *list)
{
    struct shell_parser *parser = list->parser, ahead = *parser;

    if (shell_accept(parser, "\n"))
        return end_line(list);
    if (!parser->progress->skims && shell_accept(parser, "(("))
        return shell_refuse(parser, "((...))");
    if (shell_accept(&ahead, "&>"))
        return read_command(list);
    if (accept_operator(list))
        return 0;

    const struct shell_command *loop_input = at_keyword(*parser, "while") ? list->input : NULL;
    if (accept_structure(list)) {
        list->loop_input = loop_input;
        parser->progress->fed |= list->piped;
        list->input = NULL;
        list->pipelines++;
        end_chain(list);
        return 0;
    }
    if (shell_peek(parser) == SHELL_END || shell_peek(parser) == ')')
        return shell_refuse(parser, "unbalanced parentheses");
    if (shell_accept(parser, "&"))
        parser->progress->script->background = true;
    else if (!shell_accept(parser, ";"))
        return read_command(list);
    end_statement(list);
    return 0;
}

int shell_read_commands(struct shell_parser *parser, int closer)
{
    struct shell_progress *progress = parser->progress;
    struct list list = {parser, closer};
    size_t blocks = progress->bases.len;
    int rc = 0;

    progress->fed |= progress->piped;
    open_block(progress);
    if (++progress->depth > SHELL_MAX_DEPTH)
        rc = shell_refuse(parser, "such deep nesting");
    end_chain(&list);
    while (rc == 0) {
        skip_blanks(parser);
        if (shell_peek(parser) == closer && !list.subshells)
            break;
        rc = read_item(&list);
    }
    if (rc == 0 && progress->skims && list.continued)
        rc = shell_refuse(parser, "an unfinished command");
    if (rc == 0 && list.documents.len)
        rc = shell_refuse(parser, "an unclosed here-document");
    shell_accept(parser, ")");
    end_chain(&list);
    while (progress->bases.len > blocks)
        close_block(progress);
    progress->last = list.pipelines == 1 ? list.final : NULL;
    progress->depth--;
    free(list.documents.at);
    return rc;
}

static int parse(const char *text, struct shell_progress progress)
{
    struct shell_parser parser = {&progress, str_of(text), .outermost = true};

    if (parser.text.len > SHELL_MAX_BYTES)
        return shell_refuse(&parser, "so long a command");

    int rc = shell_read_commands(&parser, SHELL_END);
    free(progress.bases.at);
    return rc;
}

int shell_parse(const char *text, struct shell_script *script, struct err *err)
{
    return parse(text, (struct shell_progress){script, err});
}

int shell_skim(const char *text, struct shell_script *script)
{
    return parse(text, (struct shell_progress){script, .skims = true});
}

void shell_release(struct shell_script *script)
{
    vec_each (each, &script->commands) {
        struct shell_command *command = *each;
        vec_each (word, &command->words)
            shell_word_release(word);
        vec_each (redirect, &command->redirects)
            shell_word_release(&redirect->word);
        free(command->words.at);
        free(command->redirects.at);
        free(command);
    }
    free(script->commands.at);
    free(script->placeholders.at);
}
