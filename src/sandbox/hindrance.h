/* Telling from a command's text and output that a bound of the sandbox may have been in its way.
 * Each function adds its reasons, as clauses for the model and the user. */
#pragma once

#include "os/process/view.h"

/* The value of a withheld variable. Were it unset, a test that needs it would be skipped in
 * silence. Now it goes on until it prints this or tries the network. */
#define HINDRANCE_STAND_IN "withheld-by-brisk-sandbox"

/* Notes the words in which programs report a refusal, wherever the output is cut. */
struct refusal_scan {
    char tail[32];
    size_t tail_len;
    unsigned seen;
};

void refusal_scan_add(struct refusal_scan *scan, struct str bytes);

/* Some words count only if the command may have failed, since they are common elsewhere too. */
void hindrance_from_refusals(const struct refusal_scan *scan, bool failed, struct strlist *reasons);

/* For the paths in `text` that exist, but not in the view. Relative ones start from `folder`. */
void hindrance_from_paths(const struct view *view, const char *folder, struct str text,
                          struct strlist *reasons);

/* For the `withheld` variables that `text` names. */
void hindrance_from_variables(const struct strlist *withheld, struct str text,
                              struct strlist *reasons);

/* For a simple command whose job is to show what the sandbox hides. */
void hindrance_from_program(const char *command, struct strlist *reasons);

/* Add a reason, unless the list has it or is long enough. */
void hindrance_add(struct strlist *reasons, const char *format, ...) PRINTF_LIKE(2, 3);
