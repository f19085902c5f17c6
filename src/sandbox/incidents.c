#include "sandbox/incidents.h"

#include "base/path.h"
#include "sandbox/hindrance.h"
#include "sandbox/refusals.h"

#define MAX_INCIDENTS 32

static void forget(struct incidents *incidents, size_t index)
{
    free(incidents->latest.at[index].reason);
    free(incidents->latest.at[index].unless);
    vec_remove(&incidents->latest, index);
}

void incidents_release(struct incidents *incidents)
{
    while (incidents->latest.len)
        forget(incidents, 0);
    free(incidents->latest.at);
    free(incidents->workspace);
    strlist_release(&incidents->withheld);
}

void incidents_prepare(struct incidents *incidents, const char *workspace,
                       const struct strlist *withheld)
{
    pthread_mutex_lock(&incidents->lock);
    free(incidents->workspace);
    incidents->workspace = xstrdup(workspace);
    strlist_release(&incidents->withheld);
    strlist_extend(&incidents->withheld, withheld);
    pthread_mutex_unlock(&incidents->lock);
}

/* The texts are taken. */
static void add(struct incidents *incidents, char *reason, char *unless)
{
    for (size_t i = incidents->latest.len; i-- > 0;)
        if (streq(incidents->latest.at[i].reason, reason))
            forget(incidents, i);
    if (incidents->latest.len == MAX_INCIDENTS)
        forget(incidents, 0);
    vec_push(&incidents->latest, (struct incident){reason, unless, ++incidents->count});
}

/* Most programs copy a file that they cannot move or link, and then no harm is done. */
static void see_crossing(struct incidents *incidents, const struct attempt *attempt)
{
    for (size_t i = incidents->latest.len; attempt->path && i-- > 0;)
        if (streq(incidents->latest.at[i].unless, attempt->path) &&
            attempt->kind != ATTEMPT_ALTER && attempt->kind != ATTEMPT_CHANGE)
            forget(incidents, i);
    if (refusals_cross_mounts(attempt))
        add(incidents,
            xasprintf("it could not move or link a file from another mount to `%s`",
                      path_shown(incidents->workspace, attempt->path)),
            xstrdup(attempt->path));
}

void incidents_see(void *ctx, const struct attempt *attempt)
{
    struct incidents *incidents = ctx;
    AUTO(strlist) reasons = {0};

    pthread_mutex_lock(&incidents->lock);
    if (incidents->workspace) {
        refusals_foresee(attempt, incidents->workspace, &incidents->withheld, &reasons);
        if (!reasons.len)
            see_crossing(incidents, attempt);
    }
    pthread_mutex_unlock(&incidents->lock);
    incidents_add(incidents, &reasons);
}

void incidents_add(struct incidents *incidents, const struct strlist *reasons)
{
    pthread_mutex_lock(&incidents->lock);
    vec_each (reason, reasons)
        add(incidents, xstrdup(*reason), NULL);
    pthread_mutex_unlock(&incidents->lock);
}

uint64_t incidents_since(struct incidents *incidents, uint64_t mark, struct strlist *reasons)
{
    pthread_mutex_lock(&incidents->lock);
    vec_each (incident, &incidents->latest)
        if (reasons && incident->number > mark)
            hindrance_add(reasons, "%s", incident->reason);
    mark = incidents->count;
    pthread_mutex_unlock(&incidents->lock);
    return mark;
}
