/* The system calls by which a command can run into a bound of its sandbox, and what one such call
 * is about. The process can change its memory after it was read, so none of this may grant
 * anything. */
#pragma once

#include <linux/seccomp.h>

#include "base/strlist.h"

/* The sandbox numbers its processes from here, so that an id below is that of another process. */
#define ATTEMPT_OWN_PIDS 4000000

enum attempt_kind {
    ATTEMPT_WRITE,   /* make a file, or change it, following a link */
    ATTEMPT_CHANGE,  /* change what exists, or ask whether that is allowed, following a link */
    ATTEMPT_ALTER,   /* change or remove what exists, which may be a link */
    ATTEMPT_MAKE,    /* make what does not exist */
    ATTEMPT_REPLACE, /* give a name to something, whether the name is in use or not */
    ATTEMPT_CONNECT, /* reach a Unix socket; an abstract one has a path that starts with `@` */
    ATTEMPT_BIND,    /* give a Unix socket such a path */
    ATTEMPT_RUN,
    ATTEMPT_SIGNAL,
    ATTEMPT_SOCKET, /* make a socket of a kind that is forbidden */
};

struct attempt {
    enum attempt_kind kind;
    int pid;             /* of the thread that waits, as this process knows it */
    char *path;          /* absolute, as that thread sees the tree; NULL for the last two kinds */
    char *source;        /* likewise, what a rename or a hard link starts from; else NULL */
    struct strlist argv; /* for ATTEMPT_RUN: the first few arguments after the program's name */
    int target;          /* for ATTEMPT_SIGNAL: a process, or minus a process group */
    bool is_refused;     /* by the witness, which lets no Unix socket be used */
};

/* How a system call tells what it is about. Arguments count from 1, and 0 stands for none. */
struct watched_call {
    int number;
    enum attempt_kind kind;
    uint8_t folder, path; /* without a path, the folder's descriptor is itself the subject */
    uint8_t at_flags;     /* may hold AT_SYMLINK_NOFOLLOW */
    uint8_t gate;         /* the call matters only if this has one of `gate_bits` */
    uint32_t gate_bits;
    bool has_source; /* in the arguments just before `folder` and `path` */
};

#define WATCHED_CALLS_MAX 48

/* Ends with a number of -1. A call that is about two paths has two rows. */
extern const struct watched_call watched_calls[];

/* False if the call cannot meet a bound after all, or its process is gone. Release in any case. */
bool attempt_read(struct attempt *attempt, const struct watched_call *call,
                  const struct seccomp_notif *notice);
void attempt_release(struct attempt *attempt);

/* The absolute path for a name in the thread's current folder, for the caller to free; or NULL. */
char *attempt_locate(const struct attempt *attempt, const char *name);
