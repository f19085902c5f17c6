/* Namespaces do not cover the kernel's keyrings, nor sockets of other families such as AF_VSOCK,
 * which reaches a virtual machine's host. */
#include "os/process/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/mem.h"

/* These architectures are all little-endian, and have no socketcall(). */
#if defined __x86_64__
#define ARCH AUDIT_ARCH_X86_64
#elif defined __AARCH64EL__
#define ARCH AUDIT_ARCH_AARCH64
#elif defined __riscv && __riscv_xlen == 64
#define ARCH AUDIT_ARCH_RISCV64
#else
#define ARCH 0
#endif

#define X32_CALLS 0x40000000
#define SOCKET_TYPE_MASK 0xf
#define WAIT_KILLABLE                                                                              \
    (1U << 5) /* from Linux 5.19: no signal takes back a call that is being seen */

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define RETURN_IF(test, value, action)                                                             \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), RETURN(action)
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)

#define ALLOW SECCOMP_RET_ALLOW
#define SHOW SECCOMP_RET_USER_NOTIF
#define REFUSE (SECCOMP_RET_ERRNO | EACCES)
#define LACK (SECCOMP_RET_ERRNO | ENOSYS)

struct program {
    struct sock_filter steps[64 + 8 * WATCHED_CALLS_MAX];
    unsigned short len;
};

#define ADD(program, ...)                                                                          \
    add_steps(program, (struct sock_filter[]){__VA_ARGS__},                                        \
              COUNT_OF(((struct sock_filter[]){__VA_ARGS__})))

static void add_steps(struct program *program, const struct sock_filter *steps, size_t count)
{
    for (size_t i = 0; i < count; i++)
        program->steps[program->len++] = steps[i];
}

/* This leaves the call's number loaded. */
static void add_bounds(struct program *program, bool unix_sockets, uint32_t refuse)
{
    uint32_t local = unix_sockets ? ALLOW : refuse;

    /* Another architecture's calls have other numbers, and io_uring bypasses the filter. */
    ADD(program, LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCH, 1, 0),
        RETURN(SECCOMP_RET_KILL_PROCESS));
    ADD(program, LOAD(nr), RETURN_IF(BPF_JGE, X32_CALLS, LACK),
        RETURN_IF(BPF_JEQ, SYS_io_uring_setup, LACK), RETURN_IF(BPF_JEQ, SYS_keyctl, LACK),
        RETURN_IF(BPF_JEQ, SYS_add_key, LACK), RETURN_IF(BPF_JEQ, SYS_request_key, LACK));

    ADD(program, SKIP_UNLESS(SYS_socket, 10), LOAD(args[0]), RETURN_IF(BPF_JEQ, AF_INET, ALLOW),
        RETURN_IF(BPF_JEQ, AF_INET6, ALLOW), RETURN_IF(BPF_JEQ, AF_NETLINK, ALLOW),
        RETURN_IF(BPF_JEQ, AF_UNIX, local), RETURN(refuse));

    /* Either of a pair of datagram sockets could send to any address. */
    ADD(program, SKIP_UNLESS(SYS_socketpair, 7), LOAD(args[1]),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, SOCKET_TYPE_MASK),
        RETURN_IF(BPF_JEQ, SOCK_STREAM, ALLOW), RETURN_IF(BPF_JEQ, SOCK_SEQPACKET, ALLOW),
        RETURN(local));
}

/* A signal that comes while a call waits for the witness can make it fail with EINTR. A shell that
 * stops several children would often meet that, so signals to the sandbox's own do not wait. */
static void add_watch(struct program *program, const struct watched_call *call)
{
    uint32_t number = (uint32_t)call->number;

    if (call->kind == ATTEMPT_SIGNAL)
        ADD(program, SKIP_UNLESS(number, 6), LOAD(args[0]),
            RETURN_IF(BPF_JGT, (uint32_t)-ATTEMPT_OWN_PIDS, SHOW),
            RETURN_IF(BPF_JGE, ATTEMPT_OWN_PIDS, ALLOW), RETURN(SHOW));
    else if (call->gate)
        ADD(program, SKIP_UNLESS(number, 4), LOAD(args[call->gate - 1]),
            RETURN_IF(BPF_JSET, call->gate_bits, SHOW), RETURN(ALLOW));
    else
        ADD(program, RETURN_IF(BPF_JEQ, number, SHOW));
}

/* Returns the listener, if the flags ask for one. */
static int install(bool unix_sockets, unsigned flags)
{
    bool watched = flags & SECCOMP_FILTER_FLAG_NEW_LISTENER;
    struct program program = {0};

    add_bounds(&program, unix_sockets, watched ? SHOW : REFUSE);
    for (const struct watched_call *call = watched_calls; watched && call->number >= 0; call++)
        add_watch(&program, call);
    ADD(&program, RETURN(ALLOW));
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                        &(struct sock_fprog){program.len, program.steps});
}

int seccomp_restrict(bool unix_sockets, const struct witness *witness)
{
    if (!ARCH) {
        errno = ENOSYS;
        return -1;
    }

    int listener = install(unix_sockets, SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE);
    if (listener < 0 && errno == EINVAL)
        listener = install(unix_sockets, SECCOMP_FILTER_FLAG_NEW_LISTENER);
    return listener < 0 ? install(unix_sockets, 0) : witness_hand_over(witness, listener);
}
