#include "recorder/connect/client.h"

#include "core/base/clock.h"
#include "core/base/files.h"
#include "core/base/units.h"
#include "core/format/prof/protocol.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A program writes out its whole capture before it sends any. */
enum { DUMP_PATIENCE = 10 };

static uint64_t after(uint64_t ns) {
    uint64_t now = tl_monotonic_ns();
    return now + TL_MIN(ns, UINT64_MAX - now);
}

static int await(const struct tl_connection *client, short events, uint64_t deadline) {
    struct pollfd watched[] = {{client->interrupts, POLLIN, 0}, {client->socket, events, 0}};
    for (uint64_t now; (now = tl_monotonic_ns()) < deadline;) {
        uint64_t left = deadline - now;
        struct timespec limit = {(time_t)(left / 1000000000), (long)(left % 1000000000)};
        if (ppoll(watched, TL_COUNT(watched), &limit, NULL) > 0) return watched[0].revents ? -EINTR : 0;
    }
    return -ETIMEDOUT;
}

static int try_address(struct tl_connection *client, const struct addrinfo *address) {
    if (client->socket >= 0) close(client->socket);
    client->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (client->socket < 0) return -errno;
    if (connect(client->socket, address->ai_addr, address->ai_addrlen) && errno != EINPROGRESS) return -errno;
    int status = await(client, POLLOUT, after(client->timeout_ns));
    if (status) return status;
    int code = 0;
    return getsockopt(client->socket, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code}) ? -errno
                                                                                              : -code;
}

static int open_connection(struct tl_connection *client, const char *host, const char *port,
                           struct tl_error *error) {
    struct addrinfo *addresses = NULL;
    int status = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (status) return TL_FAIL(error, ENOENT, "cannot find the host %s: %s", host, gai_strerror(status));
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        status = try_address(client, address);
        if (!status || status == -EINTR) break;
    }
    freeaddrinfo(addresses);
    if (status)
        tl_describe(error, "cannot connect to %s: %s%s", client->address, strerror(-status),
                    status == -ECONNREFUSED ? "; has the program started listening?" : "");
    return status;
}

/* Returns how many bytes came. */
static ssize_t receive(const struct tl_connection *client, void *bytes, size_t at_most, uint64_t deadline) {
    int status = await(client, POLLIN, deadline);
    if (status) return status;
    ssize_t size = recv(client->socket, bytes, at_most, 0);
    if (size < 0) return errno == EAGAIN ? 0 : -errno;
    return size ? size : -ECONNRESET;
}

/* Passes over messages of no interest. They are few and short, so a byte at a time will do. */
static int expect(const struct tl_connection *client, uint32_t types, uint64_t deadline,
                  struct tl_prof_message *message) {
    uint8_t bytes[TL_PROF_MAX_MESSAGE];
    for (size_t size = 0;;) {
        ssize_t more = receive(client, bytes + size, 1, deadline);
        if (more < 0) return (int)more;
        size += (size_t)more;
        int parsed = tl_prof_parse_message(bytes, size, message);
        if (parsed < 0) return parsed;
        if (!parsed) continue;
        if (message->type <= TL_PROF_FRAME_TIMES && (types >> message->type & 1)) return 0;
        size = 0;
    }
}

static int send_request(const struct tl_connection *client, enum tl_prof_message_type type) {
    uint8_t bytes[TL_PROF_MAX_MESSAGE];
    size_t size = tl_prof_encode_message(&(struct tl_prof_message){.type = (uint8_t)type}, bytes);
    return send(client->socket, bytes, size, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

/* `awaited` is what did not come. */
static int explain(const struct tl_connection *client, int status, const char *awaited, uint64_t waited_ns,
                   struct tl_error *error) {
    if (status == -EPROTO)
        tl_describe(error, "%s does not speak easy_profiler's protocol: it sent something else for %s",
                    client->address, awaited);
    else if (status == -ETIMEDOUT)
        tl_describe(error, "%s did not send %s within %s; it may be stopped, or busy with another client",
                    client->address, awaited, tl_show_time(waited_ns).text);
    else if (status == -ECONNRESET || status == -EPIPE)
        tl_describe(error, "%s closed the connection before it sent %s", client->address, awaited);
    else if (status == -EINTR)
        tl_describe(error, "interrupted before %s sent %s", client->address, awaited);
    else if (status)
        tl_describe(error, "cannot get %s from %s: %s", awaited, client->address, strerror(-status));
    return status;
}

int tl_connection_start(struct tl_connection *client, const char *host, const char *port,
                        struct tl_error *error) {
    int status = open_connection(client, host, port, error);
    if (status) return status;
    struct tl_prof_message message;
    status = expect(client, 1U << TL_PROF_GREETING, after(client->timeout_ns), &message);
    if (status) return explain(client, status, "a greeting", client->timeout_ns, error);
    status = send_request(client, TL_PROF_START);
    if (!status) status = expect(client, 1U << TL_PROF_STARTED, after(client->timeout_ns), &message);
    return explain(client, status, "word that it is capturing", client->timeout_ns, error);
}

int tl_connection_wait(struct tl_connection *client, uint64_t duration_ns, struct tl_error *error) {
    struct tl_prof_message message;
    uint64_t deadline = after(duration_ns);
    int status = expect(client, 0, deadline, &message);
    return tl_monotonic_ns() >= deadline ? 0 : explain(client, status, "its capture", duration_ns, error);
}

static int save_data(struct tl_connection *client, size_t size, int fd, struct tl_error *error) {
    char bytes[1 << 16];
    while (size) {
        ssize_t more = receive(client, bytes, TL_MIN(size, sizeof bytes), after(client->timeout_ns));
        if (more < 0) return explain(client, (int)more, "the rest of its capture", client->timeout_ns, error);
        int status = tl_write_all(fd, bytes, (size_t)more);
        if (status)
            return TL_FAIL(error, -status, "cannot keep the capture in %s: %s", tl_scratch_directory(),
                           strerror(-status));
        size -= (size_t)more;
        client->received += (size_t)more;
    }
    return 0;
}

int tl_connection_fetch(struct tl_connection *client, int fd, struct tl_error *error) {
    uint64_t patience = TL_MIN(client->timeout_ns, UINT64_MAX / DUMP_PATIENCE) * DUMP_PATIENCE;
    uint64_t deadline = after(patience);
    struct tl_prof_message message = {0};
    int status = send_request(client, TL_PROF_STOP);
    for (;;) {
        if (!status)
            status = expect(client, 1U << TL_PROF_CAPTURE | 1U << TL_PROF_CAPTURE_END, deadline, &message);
        if (status)
            return explain(client, status, client->received ? "the end of its capture" : "its capture",
                           patience, error);
        if (message.type == TL_PROF_CAPTURE_END)
            return client->received ? 0
                                    : TL_FAIL(error, ENODATA, "%s sent an empty capture", client->address);
        status = save_data(client, message.size, fd, error);
        if (status) return status;
        if (message.size) deadline = after(patience);
    }
}
