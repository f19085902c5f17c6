/* The words of prompts that need special treatment. Each list is in lower case, with single spaces
 * between its entries. */
#pragma once

extern const char vocabulary_ignored[]; /* grammar and courtesy, which say nothing about the code */
extern const char vocabulary_work[];    /* ask for work on code, or report a fault in it */
extern const char vocabulary_weak[];    /* are common in requests, whatever their subject */
extern const char vocabulary_asking[];  /* ask how something works, or where it is */
extern const char vocabulary_wishing[]; /* make a request of what is put as a question */
extern const char vocabulary_adding[];  /* ask for something new */
extern const char vocabulary_reshaping[]; /* ask for a change to each use of something */
extern const char vocabulary_rewriting[]; /* ask to rewrite or move commits */
extern const char vocabulary_docs[];      /* about documentation */
extern const char vocabulary_git[];       /* are about version control */

/* Entries such as `超时=timeout`. Commas separate several English words. */
extern const char vocabulary_chinese[];
