/* Looking at the machine as another process sees it, through its own mounts. These calls block. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"

/* What the process finds at a path. */
struct sight {
    mode_t mode; /* 0 if nothing */
    bool read_only;
    uint64_t mount; /* tells the mounts of one process apart */
};

/* Paths are absolute. A `pid` of 0 stands for this process. */
struct sight sight_of(int pid, const char *path, bool follow);

/* Add a regular file of at most `max` bytes to `out`, if it can be read. */
void sight_read(int pid, const char *path, size_t max, struct buf *out);

/* Add the process's own arguments to `out`, each followed by a NUL. */
void sight_read_arguments(int pid, struct buf *out);

/* Whether this process knows a program by the id `other`, and that one knows nothing by it. */
bool sight_lacks_process(int pid, int other);
