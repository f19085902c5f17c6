/* Finding the simple commands in a bash command line. Nothing is run, and nothing looks at the
 * disk.
 *
 * What is accepted is read as bash reads it. What could hide a command is refused: functions,
 * `case`, arrays, arithmetic on variables, indirect expansion. Bad grammar that hides nothing, such
 * as a missing `fi`, is left for bash to report. */
#pragma once

#include "base/err.h"
#include "base/str.h"

#define SHELL_MAX_BYTES (4 * MIB)
#define SHELL_MAX_WORDS 50000
#define SHELL_MAX_DEPTH 24

/* From best known to least. */
enum shell_word_kind {
    SHELL_LITERAL,
    SHELL_GLOB,    /* literal, unless files match it */
    SHELL_OUTPUT,  /* one word, holding `$?` or the output of a command that is listed too */
    SHELL_UNKNOWN, /* any number of any words */
};

/* A part of a word that bash replaces with a value. */
struct shell_expansion {
    enum shell_expansion_kind {
        SHELL_VARIABLE,     /* $name or ${name} */
        SHELL_TRIMMED,      /* ${name%text} or ${name#text} */
        SHELL_SUBSTITUTION, /* $(...) or backticks */
        SHELL_PIPE,         /* <(...) */
        SHELL_NUMBER,       /* $? or arithmetic */
        SHELL_OTHER,
    } kind;
    size_t from, to; /* bytes of the word's text */
    bool quoted;
    struct str name; /* of the variable, within the word's text */
    /* SHELL_SUBSTITUTION: its last command, if it holds one pipeline and no more; or NULL. */
    const struct shell_command *last;
};

struct shell_word {
    enum shell_word_kind kind;
    char *text;    /* without quotes; expansions stay as they were written */
    char *pattern; /* SHELL_GLOB: for fnmatch(); matches all that bash would, in any locale */
    bool home;     /* its leading `~` stands for the home folder */

    /* For expand.h */
    bool quoted; /* in any part */
    char *bare;  /* `text`, with a filler for each byte that has no special meaning; or NULL */
    VEC(struct shell_expansion) expansions;
};

enum shell_redirect_kind {
    SHELL_READ,
    SHELL_WRITE,
    SHELL_TEXT, /* a here-document or here-string; the word is its content */
};

/* Copying or closing a descriptor is not listed. */
struct shell_redirect {
    enum shell_redirect_kind kind;
    struct shell_word word;
    bool appends;
};

/* The redirections of a group or loop come as a command with no words. The head of a `for` loop
 * and a `[[` test come as commands of those names. */
struct shell_command {
    VEC(struct shell_word) words;
    size_t assignments; /* how many of the first words are NAME=value */
    VEC(struct shell_redirect) redirects;

    /* Enough of the control flow to follow `cd`. */
    unsigned chain; /* shared by neighbours that only `&&` and `|` join */
    bool gates;     /* the rest of its chain runs only if it succeeded, and in the same shell */
    bool repeats;   /* it may be in a loop */

    /* Enough to follow variables. A block is a group, a branch, a loop, a substitution, or what
     * follows `&&`. A variable that is set in a block is sure to be set only until its end. */
    unsigned level;  /* how many blocks are open; the head of a `for` loop is inside the loop */
    unsigned lowest; /* the fewest that were open at any point since the previous command */
    bool is_for;     /* it is the head of a `for` loop */
    bool apart;      /* it may be skipped or run in a subshell, unlike the rest of its block */

    /* Enough to follow data. */
    size_t index;                           /* in the script */
    const struct shell_command *input;      /* the simple command that a `|` joins to its stdin */
    const struct shell_command *loop_input; /* in `A | while B; do`, B has A here */
    bool fed;     /* without an `input`, it may still inherit a pipe as its stdin */
    bool diverts; /* it redirects more than a plain `<` or `2>` does */
};

/* In a template, either of these bytes stands for a value that is to be put in later. */
#define SHELL_PLACEHOLDERS "\x1e\x1f"

struct shell_placeholder {
    char quote; /* the quote that is open there, or 0 */
    bool alone; /* it is a whole argument, with no quotes */
};

struct shell_script {
    VEC(struct shell_command *) commands; /* a substitution precedes the command that uses it */
    bool background;                      /* it has a `&` */

    /* In the order of the text, but only those where single quotes can be opened. */
    VEC(struct shell_placeholder) placeholders;
};

/* The `pattern` of a word, for the caller to free; NULL if there is no wildcard. */
char *shell_pattern_of(struct str text, struct str bare);

/* Fill a zeroed script. After a failure it holds what came before the fault; release it anyway. */
int shell_parse(const char *text, struct shell_script *script, struct err *err);

/* Like shell_parse(), but pass over functions, arrays and arithmetic on variables. The script is
 * then no account of all that may run, and must never decide what is allowed. A line that
 * ends in an operator is refused, so more lines can be added to one that is not. */
int shell_skim(const char *text, struct shell_script *script);

void shell_release(struct shell_script *script);
