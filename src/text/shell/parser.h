/* Shared by shell.c, which reads commands, word.c, which reads words, and expand.c. The first two
 * call each other, because words hold commands. */
#pragma once

#include "text/shell/shell.h"

#define SHELL_END (-1)
#define SHELL_MASK '"' /* the filler in a word's `bare` form; never a bare character itself */

/* What all the parsers of one command line share. */
struct shell_progress {
    struct shell_script *script;
    struct err *err;
    size_t words;
    unsigned depth, chain;
    bool skims; /* see shell_skim() */
    bool loop_seen;
    bool piped; /* the command that is being read follows a pipe */
    bool fed;   /* some group, loop or substitution has followed a pipe */

    /* Blocks, as in struct shell_command */
    unsigned level, lowest;
    VEC(unsigned) bases; /* for each open block, the level at which its statements start */

    const struct shell_command *last; /* for the shell_expansion of the latest substitution */
};

/* Backticks and here-documents get a parser of their own, for their own text. */
struct shell_parser {
    struct shell_progress *progress;
    struct str text; /* with a NUL after it */
    size_t at;
    bool outermost; /* the text is the command line itself */
};

/* A word, with what the grammar needs to know of its spelling. */
struct shell_token {
    struct shell_word word;
    bool assigns;
};

/* The next byte or SHELL_END, after any line continuations. */
int shell_peek(struct shell_parser *parser);

/* If `text` comes next, step over it. */
bool shell_accept(struct shell_parser *parser, const char *text);

int shell_refuse(struct shell_parser *parser, const char *what);

/* Read the commands of a substitution, up to and including `closer`: ')' or SHELL_END. */
int shell_read_commands(struct shell_parser *parser, int closer);

bool shell_at_word(struct shell_parser *parser);

/* On failure these two leave nothing to release. */
int shell_read_word(struct shell_parser *parser, struct shell_token *token);

/* Read all the text as a here-document whose expansions count. */
int shell_read_document(struct shell_parser *parser, struct shell_word *word);

void shell_word_release(struct shell_word *word);

/* These take a word's text and its `bare` form. */
bool shell_has_brace_list(struct str bare);
bool shell_has_other_tilde(const char *bare, bool home);
