#include "os/process/witness.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/fs.h"

/* From Linux 6.6, the command and the witness can take turns on one processor. */
#define SET_FLAGS _IOW(SECCOMP_IOC_MAGIC, 4, uint64_t)
#define SYNC_WAKE_UP 1UL

struct witness {
    bool unix_sockets;
    witness_fn *see;
    void *ctx;
    int mailbox[2]; /* listeners are sent to the second end, and arrive at the first */
    pthread_t thread;
};

/* A message of one byte and one descriptor. */
struct parcel {
    char byte;
    struct iovec content;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr wrap(struct parcel *parcel)
{
    *parcel = (struct parcel){.content = {&parcel->byte, 1}};
    return (struct msghdr){.msg_iov = &parcel->content,
                           .msg_iovlen = 1,
                           .msg_control = parcel->control,
                           .msg_controllen = sizeof parcel->control};
}

int witness_hand_over(const struct witness *witness, int listener)
{
    struct parcel parcel;
    struct msghdr message = wrap(&parcel);
    struct cmsghdr *header = (struct cmsghdr *)parcel.control;

    *header = (struct cmsghdr){CMSG_LEN(sizeof listener), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &listener, sizeof listener);
    return (int)MIN(syscall(SYS_sendmsg, witness->mailbox[1], &message, MSG_NOSIGNAL), 0);
}

/* False once the mailbox is closed. `*listener` is -1 if this process has too many descriptors. */
static bool take_listener(int mailbox, int *listener)
{
    struct parcel parcel;
    struct msghdr message = wrap(&parcel);

    *listener = -1;
    if (recvmsg(mailbox, &message, MSG_CMSG_CLOEXEC) <= 0)
        return false;
    if (CMSG_FIRSTHDR(&message))
        memcpy(listener, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof *listener);
    ioctl(*listener, SET_FLAGS, SYNC_WAKE_UP);
    return true;
}

/* The C library asks for a Unix socket whenever it looks up a user, so the asking says nothing.
 * The command gets one that can reach nothing, and what it then tries to reach is seen. */
static int lend_dead_socket(int listener, const struct seccomp_notif *notice)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    close(ends[1]);

    struct seccomp_notif_addfd gift = {notice->id, .srcfd = (uint32_t)ends[0],
                                       .newfd_flags = O_CLOEXEC};
    int lent = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
    close(ends[0]);
    return lent;
}

static struct seccomp_notif_resp answer(const struct witness *witness, int listener,
                                        const struct seccomp_notif *notice)
{
    struct seccomp_notif_resp refusal = {notice->id, .error = -EACCES};

    /* These two come here only if the filter would refuse them. */
    if (notice->data.nr == SYS_socket || notice->data.nr == SYS_socketpair) {
        bool is_unix = notice->data.nr == SYS_socket && (int)notice->data.args[0] == AF_UNIX;
        int lent = is_unix ? lend_dead_socket(listener, notice) : -1;

        if (lent >= 0)
            return (struct seccomp_notif_resp){notice->id, .val = lent};
        witness->see(witness->ctx, &(struct attempt){ATTEMPT_SOCKET, (int)notice->pid});
        return refusal;
    }
    for (const struct watched_call *call = watched_calls; call->number >= 0; call++) {
        AUTO(attempt) attempt = {0};

        if (call->number != notice->data.nr || !attempt_read(&attempt, call, notice))
            continue;
        attempt.is_refused =
            !witness->unix_sockets && (call->kind == ATTEMPT_CONNECT || call->kind == ATTEMPT_BIND);
        witness->see(witness->ctx, &attempt);
        if (attempt.is_refused)
            return refusal;
    }
    return (struct seccomp_notif_resp){notice->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
}

/* Either step fails if a signal has taken the call back. */
static void serve(const struct witness *witness, int listener)
{
    struct seccomp_notif notice = {0};

    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return;

    struct seccomp_notif_resp response = answer(witness, listener, &notice);
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/* A listener hangs up when the last process of its command is gone. */
static void *watch(void *ctx)
{
    const struct witness *witness = ctx;
    VEC(struct pollfd) polled = {0};

    vec_push(&polled, (struct pollfd){witness->mailbox[0], POLLIN});
    for (int listener;;) {
        if (poll(polled.at, polled.len, -1) <= 0)
            continue;
        for (size_t i = polled.len; --i;) {
            if (polled.at[i].revents & POLLIN) {
                serve(witness, polled.at[i].fd);
            } else if (polled.at[i].revents & POLLHUP) {
                close(polled.at[i].fd);
                vec_remove(&polled, i);
            }
        }
        if (!polled.at[0].revents)
            continue;
        if (!take_listener(witness->mailbox[0], &listener))
            break;
        if (listener >= 0)
            vec_push(&polled, (struct pollfd){listener, POLLIN});
    }
    vec_each (each, &polled)
        close(each->fd);
    free(polled.at);
    return NULL;
}

struct witness *witness_new(bool unix_sockets, witness_fn *see, void *ctx, struct err *err)
{
    struct witness *witness = xmalloc(sizeof *witness);
    sigset_t all, before;

    *witness = (struct witness){unix_sockets, see, ctx};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, witness->mailbox) == 0) {
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);

        int error = pthread_create(&witness->thread, NULL, watch, witness);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        if (!error)
            return witness;
        close(witness->mailbox[0]);
        close(witness->mailbox[1]);
        errno = error;
    }
    err_sys(err, "cannot watch the sandbox");
    free(witness);
    return NULL;
}

void witness_free(struct witness *witness)
{
    if (!witness)
        return;
    shutdown(witness->mailbox[1], SHUT_WR);
    pthread_join(witness->thread, NULL);
    close(witness->mailbox[1]);
    free(witness);
}
