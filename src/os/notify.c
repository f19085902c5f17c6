#include "os/notify.h"

#include <poll.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

int notify_open(void)
{
    return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

int notify_watch(int notifier, const char *path, enum notify_interest interest)
{
    static const uint32_t masks[] = {
        [NOTIFY_NEW_NAMES] = IN_CREATE | IN_MOVED_TO,
        [NOTIFY_OPENS] = IN_OPEN,
        [NOTIFY_READS] = IN_ACCESS,
    };

    return inotify_add_watch(notifier, path, masks[interest]);
}

bool notify_has_events(int notifier)
{
    return poll(&(struct pollfd){notifier, POLLIN}, 1, 0) != 0;
}

bool notify_drain(int notifier, notify_fn *report, void *ctx)
{
    alignas(struct inotify_event) char events[16 * KIB];
    bool complete = notifier >= 0;

    for (ssize_t got; (got = read(notifier, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + got;) {
            const struct inotify_event *event = (const void *)at;

            at += sizeof *event + event->len;
            if (event->mask & IN_Q_OVERFLOW)
                complete = false;
            else if (!(event->mask & IN_IGNORED))
                report(ctx, event->wd, event->len ? event->name : "");
        }
    }
    return complete;
}
