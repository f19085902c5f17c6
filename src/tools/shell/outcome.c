#include "tools/shell/outcome.h"

#include "base/path.h"
#include "text/paths/citations.h"
#include "text/shell/shell.h"

#define MAX_HINTS 100

struct hint_scan {
    struct call *call;
    char *folder;
    bool doubts_hits; /* a line such as `a.c:12:text` is likelier to be a search hit than a fault */
};

/* `make | tail` exits with 0 whatever make has to say. */
static bool tells_of_failure(struct str output)
{
    static const char *const words[] = {"FAIL", "fail", "Error", "error", "panic", "CONFLICT"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_has(output, words[i]))
            return true;
    return false;
}

static bool add_hint(void *ctx, struct citation cited)
{
    struct hint_scan *scan = ctx;
    struct result *result = &scan->call->result;
    const char *root = scan->call->workspace->config->root;

    if (cited.like_grep && scan->doubts_hits)
        return true;
    /* The fault is seldom in a library, whose frames can outnumber the project's. */
    if (str_has(cited.path, "node_modules/") || str_has(cited.path, "/site-packages/"))
        return true;

    AUTO_FREE char *name = str_dup(cited.path);
    struct hint hint = {
        .kind = cited.kind == CITES_CONFLICT ? HINT_CONFLICT : HINT_FAULT,
        .path = path_join(scan->folder, name),
        .from = cited.line - MIN(cited.line, 1),
        .to = cited.line,
        .name = cited.test.len ? str_dup(cited.test) : NULL,
    };
    vec_push(&result->hints, hint);
    /* Git counts from the top of the repository, which the command's folder may or may not be. */
    if (cited.kind == CITES_CONFLICT)
        vec_push(&result->hints, (struct hint){HINT_CONFLICT, path_join(root, name)});
    return result->hints.len < MAX_HINTS;
}

static bool has_word(const struct shell_command *command, size_t index, const char *choices)
{
    return index < command->words.len && str_among(str_of(command->words.at[index].text), choices);
}

static void find_hints(struct call *call, const struct shell_command *first, const char *folder)
{
    bool moves = first && first->words.len == 2 && has_word(first, 0, "cd");
    struct hint_scan scan = {
        call,
        moves ? path_expand(folder, call->workspace->config->home, first->words.at[1].text)
              : xstrdup(folder),
        !call->result.failed || str_has(str_of(call->subject), "grep ") ||
            str_has(str_of(call->subject), "rg -"),
    };

    citations_scan(buf_str(&call->result.text), add_hint, &scan);
    free(scan.folder);
}

static bool is_plain_cat(const struct shell_command *command)
{
    vec_each (word, &command->words)
        if (word->kind != SHELL_LITERAL || word->text[0] == '-')
            return false;
    return command->words.len > 1 && has_word(command, 0, "cat");
}

static void set_directives(struct result *result, const struct shell_command *lone)
{
    if (is_plain_cat(lone))
        result->skip_rule = SKIP_IF_SHOWING;
    result->terminal =
        is_plain_cat(lone) || (has_word(lone, 0, "git") && has_word(lone, 1, "status log"));
}

void shell_outcome(struct call *call, const char *folder)
{
    struct shell_script script = {0};
    bool went_wrong =
        call->result.failed || (!call->concurrent && tells_of_failure(buf_str(&call->result.text)));

    if (!went_wrong && !call->concurrent)
        return;
    shell_parse(call->subject, &script, NULL);

    const struct shell_command *first = script.commands.len ? script.commands.at[0] : NULL;
    if (went_wrong)
        find_hints(call, first, folder);
    else if (script.commands.len == 1 && !first->redirects.len)
        set_directives(&call->result, first);
    shell_release(&script);
}
