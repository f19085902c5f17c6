#include "sandbox/incidents.h"

#include "sandbox/hindrance.h"
#include "sandbox/refusals.h"

#define MAX_INCIDENTS 32

void incidents_release(struct incidents *incidents)
{
    vec_each (incident, &incidents->latest)
        free(incident->reason);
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

void incidents_see(void *ctx, const struct attempt *attempt)
{
    struct incidents *incidents = ctx;
    AUTO(strlist) reasons = {0};

    pthread_mutex_lock(&incidents->lock);
    if (incidents->workspace)
        refusals_foresee(attempt, incidents->workspace, &incidents->withheld, &reasons);
    pthread_mutex_unlock(&incidents->lock);
    incidents_add(incidents, &reasons);
}

static void forget(struct incidents *incidents, size_t index)
{
    free(incidents->latest.at[index].reason);
    vec_remove(&incidents->latest, index);
}

void incidents_add(struct incidents *incidents, const struct strlist *reasons)
{
    pthread_mutex_lock(&incidents->lock);
    vec_each (reason, reasons) {
        for (size_t i = incidents->latest.len; i-- > 0;)
            if (streq(incidents->latest.at[i].reason, *reason))
                forget(incidents, i);
        if (incidents->latest.len == MAX_INCIDENTS)
            forget(incidents, 0);
        vec_push(&incidents->latest, (struct incident){xstrdup(*reason), ++incidents->count});
    }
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
