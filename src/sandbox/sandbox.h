/* The sandbox of one session. Its commands share a loopback, their processes, /tmp and the tool
 * caches. Nothing is set up until a command needs it.
 *
 * A command passes through sandbox_admit(), is started with the admission's view, and ends with
 * sandbox_review(). Those calls and sandbox_open() block, and are safe on any thread. */
#pragma once

#include "policy/placement.h"
#include "sandbox/hindrance.h"
#include "sandbox/intruders.h"

#define SANDBOX_TMP "tmp" /* in the session's scratch folder */

/* One command's stay in the sandbox. The caller sets the first two members, and zeroes the rest. */
struct admission {
    const struct policy *policy;
    enum place place;

    struct view view;
    struct refusal_scan refusals; /* the caller feeds this the command's output */
    struct strlist withheld;      /* the names of the variables that it does not get */

    /* For the review */
    char *trial;   /* the folder that takes its changes, at PLACE_TRIAL */
    uint64_t mark; /* see sandbox_mark() */
    struct intruders_mark since;
};

/* How a command went. */
struct conduct {
    const struct accesses *accesses;
    const char *folder;
    struct str command, output;
    bool failed; /* or may have */
};

struct sandbox *sandbox_new(const char *scratch);

/* End every process in the sandbox, and remove what was kept only for them. Control files that jobs
 * have made are renamed, which is said on stderr. */
void sandbox_free(struct sandbox *sandbox);

/* Set the sandbox up, unless that has been tried. A failure says why, and how to mend it. */
int sandbox_open(struct sandbox *sandbox, const struct policy *policy, struct err *err);

/* Whether sandbox_open() has been tried, and so returns at once. */
bool sandbox_was_tried(const struct sandbox *sandbox);

/* Why there is no sandbox, if that is so and has not been asked before; else NULL. */
const char *sandbox_take_failure(struct sandbox *sandbox);

/* Whether a command can be run in a sandbox on this machine. */
int sandbox_check(const struct policy *policy, struct err *err);

/* Make the command's view, and change its variables in `env`. */
int sandbox_admit(struct sandbox *sandbox, struct admission *admission, struct strlist *env,
                  struct err *err);

/* Add the reasons to think that the sandbox has changed the command's result. */
void sandbox_review(struct sandbox *sandbox, struct admission *admission,
                    const struct conduct *conduct, struct strlist *reasons);

/* For a command that may go on after its review. Take a mark before it starts, which does not
 * block. Each later review adds the reasons that have come up since, and moves the mark on. */
uint64_t sandbox_mark(struct sandbox *sandbox);
void sandbox_review_job(struct sandbox *sandbox, uint64_t *mark, struct strlist *reasons);

/* End an admission without a review. Every admission that succeeded needs one of the two. */
void sandbox_dismiss(struct sandbox *sandbox, struct admission *admission);

void admission_release(struct admission *admission);

/* Whether a command has left something running, which may make files at any time. This does not
 * block. */
bool sandbox_has_jobs(const struct sandbox *sandbox);

/* Rename the control files that have appeared meanwhile, and add a reason for each. With no
 * `reasons` they stay, as they must after a command that ran outside. */
void sandbox_check_jobs(struct sandbox *sandbox, const struct policy *policy,
                        struct strlist *reasons);

/* Note that an approved edit writes this real path, so that no job is blamed for it. `sandbox` may
 * be NULL. */
void sandbox_vouch(struct sandbox *sandbox, const struct config *config, const char *path);

/* Note that a command runs outside, and may add to the caches. This does not block. */
void sandbox_note_outsider(struct sandbox *sandbox);
