#include "guest/listen/connection.h"

#include "guest/listen/prof_dump.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <tickline/api.h>
#include <unistd.h>

struct tl_socket tl_socket_adopt(int fd) {
    if (fd <= STDERR_FILENO) { /* the program's output must not go to a client */
        int low = fd;
        fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    struct stat status;
    return (struct tl_socket){fd, fstat(fd, &status) ? 0 : status.st_ino};
}

bool tl_socket_is_ours(const struct tl_socket *socket) {
    struct stat status;
    return socket->inode && !fstat(socket->fd, &status) && S_ISSOCK(status.st_mode) &&
           status.st_ino == socket->inode;
}

void tl_socket_close(struct tl_socket *socket) {
    if (tl_socket_is_ours(socket)) close(socket->fd);
    socket->inode = 0;
}

void tl_prof_server_fault(struct tl_prof_server *server, enum tl_listen_fault fault) {
    static const char *const texts[] = {
        [TL_FAULT_RUBBISH] = "the listener dropped a client that does not speak easy_profiler's protocol",
        [TL_FAULT_STALLED] = "the listener dropped a client that stalled",
        [TL_FAULT_CROWDED] = "the listener had too many clients, and dropped the one that was silent longest",
        [TL_FAULT_NO_ACCEPT] = "the listener lacks the descriptors or the memory to accept a client",
        [TL_FAULT_NO_DUMP] = "the listener could not deliver a capture; its events are kept",
        [TL_FAULT_SOCKET_CLOSED] = "the listener has stopped, as the program closed its socket",
    };
    server->fault = texts[fault];
    /* Each fault is told once, so that no client can flood the program's output or the capture. */
    if (atomic_fetch_or(&server->faults_seen, 1U << fault) & 1U << fault) return;
    tickline_message(texts[fault]);
    tl_prof_complain("%s", texts[fault]);
}

void tl_client_drop(struct tl_client *client, enum tl_listen_fault fault) {
    tl_prof_server_fault(client->server, fault);
    tl_socket_close(&client->socket);
}

/* Stopping shuts the listening socket down, which ends any poll that includes it. */
static bool wait_for_room(struct tl_client *client) {
    struct pollfd watched[] = {{.fd = client->socket.fd, .events = POLLOUT},
                               {.fd = client->server->socket.fd}};
    if (poll(watched, 2, TL_STALL_MS) == 0) tl_client_drop(client, TL_FAULT_STALLED);
    return !watched[1].revents;
}

int tl_client_send(struct tl_client *client, const void *bytes, size_t size) {
    const char *next = bytes;
    while (size && tl_socket_is_ours(&client->socket)) {
        ssize_t sent = send(client->socket.fd, next, size, MSG_NOSIGNAL);
        if (sent < 0 && errno == EAGAIN && wait_for_room(client)) continue;
        if (sent < 0) break;
        next += sent;
        size -= (size_t)sent;
    }
    if (size) tl_socket_close(&client->socket);
    return size ? -EPIPE : 0;
}
