/* Refusing the few system calls that lead out of a sandbox's namespaces, and showing a witness
 * those that may meet a bound. */
#pragma once

#include "os/process/witness.h"

/* Restrict the calling thread and its children. The thread must have set no_new_privs. Without
 * `unix_sockets`, only connected pairs of them can be made. Sets errno on failure.
 *
 * The kernel allows one witness for a process. So where brisk itself has one, as in some
 * containers, the calls are refused all the same, but nothing is seen. */
int seccomp_restrict(bool unix_sockets, const struct witness *witness);
