/* easy_profiler's files and network protocol, for any program that uses libtickline. Not for signal handlers.
 */
#ifndef TICKLINE_LISTEN_H
#define TICKLINE_LISTEN_H

#include <tickline/api.h>

enum { TICKLINE_LISTEN_PORT = 28077 };

// clang-format off

/* Starts a thread that lets `tickline connect` and easy_profiler's GUI start, stop and fetch the recording in memory.
 * Whoever can reach the port may do so. `address` is a numeric IPv4 or IPv6 one; NULL means the environment's
 * TICKLINE_LISTEN_ADDRESS, or else 127.0.0.1. Port 0 picks a free one. The child of a fork does not listen,
 * and a plugin that holds the library stops as it is unloaded.
 * Returns 0, -EALREADY, -EINVAL for a bad address, or another negative errno such as -EADDRINUSE. */
TL_API_(int tickline_listen_start(const char *address, uint16_t port), 0)
/* Closes every connection and waits for the thread to end. */
TL_API_(void tickline_listen_stop(void), )
/* 0 unless listening. */
TL_API_(uint16_t tickline_listen_port(void), 0)
/* The latest thing to go wrong since the start, such as a client that sent rubbish, or NULL. Valid for ever. */
TL_API_(const char *tickline_listen_error(void), NULL)

/* Stops keeping events, writes those in memory as a .prof file and discards them. Returns the number of records, or
 * a negative errno: then the events stay, and so does an earlier file. */
TL_API_(int64_t tickline_dump_easy(const char *path), 0)

// clang-format on

#endif
