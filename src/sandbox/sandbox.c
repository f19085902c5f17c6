#include "sandbox/sandbox.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "os/fs.h"
#include "os/process/loopback.h"
#include "policy/control_files.h"
#include "policy/secrets.h"
#include "sandbox/decoys.h"
#include "sandbox/incidents.h"
#include "sandbox/layout.h"
#include "sandbox/placeholders.h"
#include "sandbox/survey.h"
#include "sandbox/traces.h"

#define MAX_COVERED 5000

struct sandbox {
    char *scratch;
    atomic_bool tried, failure_told;
    struct err failure;            /* if it was tried, and there are no namespaces */
    struct namespaces *namespaces; /* constant once it was tried */
    struct witness *witness;       /* likewise */
    struct incidents incidents;
    atomic_bool caches_stale;
    atomic_bool has_jobs; /* something that can write was still running at `checked` */

    pthread_mutex_t lock; /* of the rest */
    struct layout layout;
    struct survey survey;
    struct decoys decoys;
    struct loopback loopback;
    struct traces traces;
    struct placeholders placeholders;
    size_t admitted; /* commands that await their review */
    unsigned trials;
    struct intruders_mark checked;
    struct strlist vouched;
    const struct config *config; /* of the latest command, as is `writable` */
    struct strlist writable;
};

struct sandbox *sandbox_new(const char *scratch)
{
    struct sandbox *sandbox = xmalloc(sizeof *sandbox);

    *sandbox = (struct sandbox){xstrdup(scratch), .incidents.lock = PTHREAD_MUTEX_INITIALIZER,
                                .traces.notifier = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    return sandbox;
}

/* The session is over, so there is no result left to carry the news. */
static void check_last_jobs(struct sandbox *sandbox)
{
    AUTO(policy) policy = {MODE_DEFAULT, sandbox->config};
    AUTO(strlist) reasons = {0};

    if (!sandbox->has_jobs || !survey_has_news(&sandbox->survey))
        return;
    for (size_t i = sandbox->writable.len; i-- > 0;)
        policy_add_folder(&policy, sandbox->writable.at[i], true);
    sandbox_check_jobs(sandbox, &policy, &reasons);
    vec_each (reason, &reasons)
        fprintf(stderr, "brisk: %s\n", *reason);
}

void sandbox_free(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    loopback_release(&sandbox->loopback);
    namespaces_free(sandbox->namespaces);
    sandbox->namespaces = NULL;
    witness_free(sandbox->witness);
    incidents_release(&sandbox->incidents);
    traces_release(&sandbox->traces);
    check_last_jobs(sandbox);
    strlist_release(&sandbox->vouched);
    strlist_release(&sandbox->writable);
    placeholders_lift(&sandbox->placeholders);
    decoys_release(&sandbox->decoys);
    survey_release(&sandbox->survey);
    layout_release(&sandbox->layout);
    free(sandbox->scratch);
    free(sandbox);
}

/* Setting up */

/* A command could have written a program that lies in the project. */
static char *find_program(const struct config *config, const char *name)
{
    for (struct str rest = str_of(getenv("PATH")), folder; str_split(&rest, ':', &folder);) {
        AUTO_FREE char *path = xasprintf("%.*s/%s", STR_ARG(folder), name);

        if (*path == '/' && access(path, X_OK) == 0 && !config_in_repository(config, path))
            return xstrdup(path);
    }
    return NULL;
}

/* Only running a command shows that every step is allowed here. */
static int try_command(struct sandbox *sandbox, char *bash, struct err *err)
{
    AUTO(view) view = {sandbox->namespaces, sandbox->witness,
                       .decoy_folder = sandbox->decoys.folder};
    struct proc_spec spec = {(char *[]){bash, "--norc", "-c", "", NULL}, (char *[]){NULL}, "/",
                             .view = &view};
    int inner_pid;

    view_add(&view, VIEW_WRITABLE, "/tmp", sandbox->layout.tmp);

    int pid = view_spawn(&spec, &inner_pid, err);
    return pid < 0 ? -1 : (int)MIN(RETRY_ON_EINTR(waitpid(pid, NULL, 0)), 0);
}

static int set_up(struct sandbox *sandbox, const struct policy *policy, struct err *err)
{
    AUTO_FREE char *bwrap = find_program(policy->config, "bwrap");
    AUTO_FREE char *bash = find_program(policy->config, "bash");
    AUTO_FREE char *tmp = path_join(sandbox->scratch, SANDBOX_TMP);
    struct layout *layout = &sandbox->layout;

    if (!bwrap || !bash)
        return err_set(err, "%s is not installed. Install the package `%s`",
                       bwrap ? "bash" : "bwrap", bwrap ? "bash" : "bubblewrap");
    if (layout_init(layout, policy, sandbox->scratch, tmp, err) < 0 ||
        decoys_init(&sandbox->decoys, layout->store, err) < 0)
        return -1;

    struct namespaces_spec spec = {bwrap, bash, layout->store, policy->sandbox_has_network};
    if (!(sandbox->namespaces = namespaces_new(&spec, err)) ||
        !(sandbox->witness = witness_new(!spec.network, incidents_see, &sandbox->incidents, err)) ||
        layout_overlay_caches(layout, sandbox->namespaces, policy, err) < 0 ||
        try_command(sandbox, bash, err) < 0)
        return -1;
    view_move_pids(sandbox->namespaces);
    loopback_init(&sandbox->loopback, sandbox->namespaces);
    return 0;
}

int sandbox_open(struct sandbox *sandbox, const struct policy *policy, struct err *err)
{
    if (!sandbox->tried) {
        pthread_mutex_lock(&sandbox->lock);
        if (!sandbox->tried && set_up(sandbox, policy, &sandbox->failure) < 0) {
            namespaces_free(sandbox->namespaces);
            sandbox->namespaces = NULL;
        }
        sandbox->tried = true;
        pthread_mutex_unlock(&sandbox->lock);
    }
    return sandbox->namespaces ? 0 : err_set(err, "%s", sandbox->failure.text);
}

bool sandbox_was_tried(const struct sandbox *sandbox)
{
    return sandbox->tried;
}

const char *sandbox_take_failure(struct sandbox *sandbox)
{
    return sandbox->tried && !sandbox->namespaces && !atomic_exchange(&sandbox->failure_told, true)
               ? sandbox->failure.text
               : NULL;
}

int sandbox_check(const struct policy *policy, struct err *err)
{
    AUTO_FREE char *scratch = fs_make_temporary_folder(err);

    if (!scratch)
        return -1;

    struct sandbox *sandbox = sandbox_new(scratch);
    int rc = sandbox_open(sandbox, policy, err);
    sandbox_free(sandbox);
    fs_remove_tree(scratch);
    return rc;
}

void sandbox_note_outsider(struct sandbox *sandbox)
{
    sandbox->caches_stale = true;
}

uint64_t sandbox_mark(struct sandbox *sandbox)
{
    return incidents_since(&sandbox->incidents, 0, NULL);
}

/* Admitting a command */

static bool names_same_variable(const char *assignment, const char *other)
{
    return strncmp(assignment, other, strcspn(assignment, "=") + 1) == 0;
}

static void change_variables(const struct layout *layout, struct strlist *env,
                             struct strlist *withheld)
{
    /* A look for updates would be reported as a try of the network. */
    static const char *const fixed[] = {"TMPDIR=/tmp", "BRISK_SANDBOX=1",
                                        "npm_config_update_notifier=false",
                                        "PIP_DISABLE_PIP_VERSION_CHECK=1", "CHECKPOINT_DISABLE=1"};
    struct strlist changed = {0};

    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        strlist_add(&changed, fixed[i]);
    strlist_extend(&changed, &layout->variables);

    size_t own = changed.len;
    vec_each (variable, env) {
        bool replaced = false;

        for (size_t i = 0; i < own; i++)
            replaced |= names_same_variable(changed.at[i], *variable);
        if (replaced)
            continue;

        struct str secret = secret_in_assignment(*variable);
        if (secret.len) {
            strlist_take(withheld, str_dup((struct str){*variable, strcspn(*variable, "=")}));
            strlist_addf(&changed, "%.*s" HINDRANCE_STAND_IN "%s", (int)(secret.ptr - *variable),
                         *variable, secret.ptr + secret.len);
        } else {
            strlist_add(&changed, *variable);
        }
    }
    strlist_release(env);
    *env = changed;
}

/* A read-only mount does not keep a command from a socket. */
static int cover_sockets(struct sandbox *sandbox, const char *workspace, struct view *view,
                         struct err *err)
{
    AUTO(strlist) names = {0};
    struct stat st;

    loopback_list_outer_sockets(&names);
    strlist_sort(&names);
    for (size_t i = 0; i < names.len; i++) {
        AUTO_FREE char *path = path_join(workspace, names.at[i]);

        if (*names.at[i] == '@' || (i && streq(names.at[i], names.at[i - 1])) ||
            layout_is_private(view, path) || stat(path, &st) < 0 || !S_ISSOCK(st.st_mode))
            continue;

        AUTO_FREE char *real = fs_resolve(path);
        if (decoys_cover(&sandbox->decoys, real, false, view, err) < 0)
            return -1;
    }
    return 0;
}

static int make_view(struct sandbox *sandbox, struct admission *admission, struct err *err)
{
    struct view *view = &admission->view;

    if (sandbox->survey.findings.len > MAX_COVERED)
        return err_set(err, "the sandbox cannot hide or protect more than %d files", MAX_COVERED);
    if (admission->place == PLACE_TRIAL)
        admission->trial = xasprintf("%s/trial-%u", sandbox->layout.store, ++sandbox->trials);
    *view = (struct view){sandbox->namespaces, sandbox->witness,
                          .decoy_folder = sandbox->decoys.folder};
    layout_add_folders(&sandbox->layout, admission->policy, admission->place, admission->trial,
                       view);
    vec_each (finding, &sandbox->survey.findings) {
        if (layout_is_private(view, finding->path))
            continue;
        if (finding->kind == FINDING_PROTECTED)
            strlist_add(&view->protected, finding->path);
        else if (finding->kind == FINDING_HIDDEN &&
                 decoys_cover(&sandbox->decoys, finding->path, finding->is_folder, view, err) < 0)
            return -1;
    }
    return cover_sockets(sandbox, admission->policy->config->cwd, view, err);
}

/* Make incidents of what the kernel has counted since the last time. */
static void read_counters(struct sandbox *sandbox)
{
    struct misses known = sandbox->loopback.misses;
    struct misses misses = loopback_misses(&sandbox->loopback);
    uint64_t opens = sandbox->decoys.opens;
    AUTO(strlist) reasons = {0};

    if (misses.network > known.network)
        hindrance_add(&reasons, "it tried to reach the network");
    if (misses.servers > known.servers)
        hindrance_add(&reasons, "it tried port %d, whose server runs outside", misses.port);
    if (!decoys_update(&sandbox->decoys))
        hindrance_add(&reasons, "it opened hidden files");
    vec_each (decoy, &sandbox->decoys.all)
        if (decoy->opened > opens)
            hindrance_add(&reasons, "it opened `%s`, which is hidden",
                          path_shown(sandbox->config->cwd, decoy->hidden));
    incidents_add(&sandbox->incidents, &reasons);
}

int sandbox_admit(struct sandbox *sandbox, struct admission *admission, struct strlist *env,
                  struct err *err)
{
    if (sandbox_open(sandbox, admission->policy, err) < 0)
        return err_wrap(err, "there is no sandbox");
    pthread_mutex_lock(&sandbox->lock);
    if (atomic_exchange(&sandbox->caches_stale, false))
        view_share_overlays(sandbox->namespaces, &sandbox->layout.caches, NULL, NULL);
    if (admission->place == PLACE_SANDBOX)
        placeholders_place(&sandbox->placeholders, admission->policy->config->cwd);
    survey_look(&sandbox->survey, admission->policy);
    change_variables(&sandbox->layout, env, &admission->withheld);
    admission->since = sandbox->has_jobs ? sandbox->checked : intruders_mark_now(&sandbox->survey);
    sandbox->config = admission->policy->config;
    strlist_release(&sandbox->writable);
    policy_list_writable(admission->policy, &sandbox->writable);
    read_counters(sandbox);
    incidents_prepare(&sandbox->incidents, sandbox->config->cwd, &admission->withheld);
    admission->mark = sandbox_mark(sandbox);

    int rc = make_view(sandbox, admission, err);
    traces_follow(&sandbox->traces, &admission->view);
    sandbox->admitted += rc == 0;
    pthread_mutex_unlock(&sandbox->lock);
    return rc;
}

void admission_release(struct admission *admission)
{
    view_release(&admission->view);
    strlist_release(&admission->withheld);
    free(admission->trial);
}

/* Reviewing it */

static void set_aside(struct sandbox *sandbox, struct intruders_mark since, const char *who,
                      struct strlist *reasons)
{
    intruders_set_aside(&sandbox->survey, since, sandbox->config, &sandbox->vouched, who, reasons);
    sandbox->checked = intruders_mark_now(&sandbox->survey);
}

static void review_new_files(struct sandbox *sandbox, const struct admission *admission,
                             struct strlist *reasons)
{
    /* What ends during the look may still have made something. */
    sandbox->has_jobs = !namespaces_are_idle(sandbox->namespaces);
    if (survey_has_news(&sandbox->survey))
        survey_look(&sandbox->survey, admission->policy);
    set_aside(sandbox, admission->since, "it", reasons);
}

bool sandbox_has_jobs(const struct sandbox *sandbox)
{
    return sandbox->has_jobs;
}

void sandbox_check_jobs(struct sandbox *sandbox, const struct policy *policy,
                        struct strlist *reasons)
{
    pthread_mutex_lock(&sandbox->lock);
    if (sandbox->has_jobs) {
        sandbox->has_jobs = sandbox->namespaces && !namespaces_are_idle(sandbox->namespaces);
        survey_look(&sandbox->survey, policy);
        if (reasons)
            set_aside(sandbox, sandbox->checked, "a job in the sandbox", reasons);
        sandbox->checked = intruders_mark_now(&sandbox->survey);
    }
    pthread_mutex_unlock(&sandbox->lock);
}

void sandbox_vouch(struct sandbox *sandbox, const struct config *config, const char *path)
{
    if (!sandbox || !sandbox->has_jobs || !control_files_include(config, path))
        return;
    pthread_mutex_lock(&sandbox->lock);
    strlist_add(&sandbox->vouched, path);
    pthread_mutex_unlock(&sandbox->lock);
}

static void review_incidents(struct sandbox *sandbox, uint64_t *mark, struct strlist *reasons)
{
    AUTO(strlist) missed = {0};

    read_counters(sandbox);
    traces_read(&sandbox->traces, sandbox->config->cwd, &missed);
    incidents_add(&sandbox->incidents, &missed);
    *mark = incidents_since(&sandbox->incidents, *mark, reasons);
}

void sandbox_review_job(struct sandbox *sandbox, uint64_t *mark, struct strlist *reasons)
{
    pthread_mutex_lock(&sandbox->lock);
    review_incidents(sandbox, mark, reasons);
    pthread_mutex_unlock(&sandbox->lock);
}

static void review_text(const struct admission *admission, const struct conduct *conduct,
                        struct strlist *reasons)
{
    hindrance_from_refusals(&admission->refusals, conduct->failed, reasons);
    hindrance_from_paths(&admission->view, conduct->folder, conduct->command, reasons);
    hindrance_from_paths(&admission->view, conduct->folder, conduct->output, reasons);
    hindrance_from_variables(&admission->withheld, conduct->command, reasons);
    hindrance_from_variables(&admission->withheld, conduct->output, reasons);
    if (placeholders_show_in(conduct->output))
        hindrance_add(reasons,
                      "an empty .brisk, .qwen, .claude or .agents is only its placeholder");
    vec_each (access, conduct->accesses)
        if (access->kind == ACCESS_RUN)
            hindrance_from_program(access->subject, reasons);
}

void sandbox_dismiss(struct sandbox *sandbox, struct admission *admission)
{
    pthread_mutex_lock(&sandbox->lock);
    if (--sandbox->admitted == 0 && namespaces_are_idle(sandbox->namespaces)) {
        placeholders_lift(&sandbox->placeholders);
        if (admission->trial)
            fs_remove_tree(admission->trial);
    }
    pthread_mutex_unlock(&sandbox->lock);
}

void sandbox_review(struct sandbox *sandbox, struct admission *admission,
                    const struct conduct *conduct, struct strlist *reasons)
{
    pthread_mutex_lock(&sandbox->lock);
    if (admission->place == PLACE_SANDBOX)
        review_new_files(sandbox, admission, reasons);
    review_incidents(sandbox, &admission->mark, reasons);
    pthread_mutex_unlock(&sandbox->lock);
    sandbox_dismiss(sandbox, admission);
    review_text(admission, conduct, reasons);
    /* What it lacked may be installed from another terminal before the next try. */
    if (conduct->failed)
        sandbox->caches_stale = true;
}
