/* `tickline connect`: takes a capture from a program that listens with easy_profiler's protocol. It all runs
 * on the calling thread. */
#ifndef TL_RECORDER_CONNECT_REMOTE_H
#define TL_RECORDER_CONNECT_REMOTE_H

#include "core/base/error.h"

#include <stdint.h>

struct tl_remote_request {
    const char *address; /* as the user gave it, for messages */
    char *host;
    char port[8];
    uint64_t duration_ns, timeout_ns;
    /* Is called once the program is capturing. */
    void (*started)(const char *address);
};

/* Captures for the duration, or until SIGINT, SIGTERM or SIGHUP. These stay blocked afterwards, so that what
 * has arrived can be saved. `*received` becomes an unnamed .prof file for the caller to close, or -1 if
 * nothing arrived. It may hold a part of the capture after a failure. */
int tl_remote_capture(const struct tl_remote_request *request, int *received, struct tl_error *error);

#endif
