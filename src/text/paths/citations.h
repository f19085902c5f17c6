/* Finding the places that a compiler, a test runner, a stack trace or git names:
 *
 *   a.c:12    a.ts(12,5)    File "a.py", line 12    a.sh: line 12
 *   FAILED a.py::test_b      CONFLICT (content): Merge conflict in a.c
 */
#pragma once

#include "base/str.h"

#define CITATION_MAX_PATH 512

struct citation {
    enum citation_kind {
        CITES_LINE,
        CITES_TEST,
        CITES_CONFLICT,
    } kind;
    struct str path; /* lies in the text */
    uint64_t line;   /* from 1 */
    struct str test; /* `test_b`, or `Group::test_b` */
    bool like_grep;  /* a hit of `grep -n` would look the same */
};

/* Return false to end the scan. */
typedef bool citation_fn(void *ctx, struct citation citation);

/* Report the citations in order, except those of warnings and notes. Where a path may or may not
 * hold the spaces before it, both readings are reported. */
void citations_scan(struct str text, citation_fn *found, void *ctx);
