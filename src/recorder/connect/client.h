/* The client's side of easy_profiler's protocol. Each function returns 0 or a negative errno: -EINTR once
 * `interrupts` can be read. */
#ifndef TL_RECORDER_CONNECT_CLIENT_H
#define TL_RECORDER_CONNECT_CLIENT_H

#include "core/base/error.h"

#include <stdint.h>

struct tl_connection {
    const char *address; /* for messages */
    uint64_t timeout_ns;
    int interrupts;
    int socket;        /* starts as -1; the caller closes it */
    uint64_t received; /* bytes of the capture */
};

/* Connects, and has the program start capturing. */
int tl_connection_start(struct tl_connection *client, const char *host, const char *port,
                        struct tl_error *error);
/* Lets it capture for that long. */
int tl_connection_wait(struct tl_connection *client, uint64_t duration_ns, struct tl_error *error);
/* Has it stop, and writes the .prof that it sends to `fd`. */
int tl_connection_fetch(struct tl_connection *client, int fd, struct tl_error *error);

#endif
