/* What the tools of one agent share. It belongs to the loop's thread; a job on the pool may read
 * `config` and `skills`, and gets the rest through its call. */
#pragma once

#include "extensions/skills.h"
#include "llm/history/inbox.h"
#include "net/http/http.h"
#include "sandbox/sandbox.h"
#include "tools/core/jobs.h"
#include "tools/core/kept_calls.h"
#include "tools/core/printouts.h"
#include "tools/core/read_tracker.h"

/* How much one result may hold. */
struct output_limits {
    size_t bytes, lines; /* for commands, searches and pages */
    size_t read_bytes;   /* for read_file */
    bool images;         /* whether the model can see images */
};

struct workspace {
    struct loop *loop;
    struct http *http;
    const struct config *config;
    const struct skills *skills;
    struct agent *agent; /* its owner, for the tool that starts subagents */

    const char *scratch;       /* a private folder for overflow files, made on first use */
    struct copies *copies;     /* for undo; may be NULL */
    const struct strlist *env; /* NAME=value for commands, with no model key in it */
    struct sandbox *sandbox;   /* the session's */
    const char *session_id, *prompt_id;
    const struct editor_buffers *buffers; /* an editor's; or NULL */

    struct output_limits limits;
    struct read_tracker read_tracker;
    struct printouts printouts;
    struct kept_calls kept_calls;
    struct children *children; /* see child.h; NULL before the first command */
    struct jobs jobs;
    struct inbox *inbox; /* the agent's, for what the model should be told, such as a job's end */
    struct strlist announced_skills;  /* skills with `paths` that the model has been told of */
    struct strlist context_folders;   /* those whose context files the model has had, if any */
    struct json_object *editor_texts; /* by path, what an editor last had in common with the disk */
    unsigned files_made;
};

/* Create a file in `scratch` for output that does not fit a result. Returns its descriptor, and
 * its path for the caller to free. */
int workspace_new_file(struct workspace *workspace, const char *stem, char **path, struct err *err);

/* Like workspace_new_file(), but write `text` and close the file. The caller frees the path. */
char *workspace_save(struct workspace *workspace, const char *stem, struct str text,
                     struct err *err);

/* Make the folder in `scratch` where a command in a sandbox keeps its temporary files. The caller
 * frees its path. */
char *workspace_make_tmp(const struct workspace *workspace, struct err *err);

/* Where the sandbox keeps its own version of a `path` in /tmp, if that is the only or the newer
 * one; else NULL. The caller frees the result. */
char *workspace_find_sandboxed(const struct workspace *workspace, const char *path);

/* Kill the commands that are still running, and release what the workspace owns. */
void workspace_release(struct workspace *workspace);
