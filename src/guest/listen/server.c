#include "guest/listen/server.h"

#include "core/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ROUND_MS = 500, ACCEPT_RETRY_MS = 100 };

static void answer_received(struct tl_client *client) {
    size_t used = 0;
    bool has_stopped = false;
    while (client->socket.inode) {
        struct tl_prof_message request;
        int size = tl_prof_parse_message(client->received + used, client->size - used, &request);
        if (size < 0) tl_client_drop(client, TL_FAULT_RUBBISH);
        if (size <= 0) break;
        used += (size_t)size;
        /* A stop that was sent before the last one's answer is a repeat. */
        if (request.type != TL_PROF_STOP || !has_stopped) tl_client_answer(client, &request);
        if (request.type == TL_PROF_STOP || request.type == TL_PROF_START)
            has_stopped = request.type == TL_PROF_STOP;
    }
    client->size -= used;
    memmove(client->received, client->received + used, client->size);
}

static void hear(struct tl_client *client) {
    bool is_ours = tl_socket_is_ours(&client->socket);
    ssize_t got = is_ours ? recv(client->socket.fd, client->received + client->size,
                                 sizeof client->received - client->size, 0)
                          : 0;
    if (got < 0 && errno == EAGAIN) return;
    if (got <= 0) {
        tl_socket_close(&client->socket);
        return;
    }
    client->size += (size_t)got;
    answer_received(client);
    client->heard_ns = tl_monotonic_ns();
}

static struct tl_client *make_room(struct tl_prof_server *server) {
    struct tl_client *quietest = server->clients;
    for (struct tl_client *client = server->clients; client < server->clients + TL_MAX_CLIENTS; client++) {
        if (!client->socket.inode) return client;
        if (client->heard_ns < quietest->heard_ns) quietest = client;
    }
    tl_client_drop(quietest, TL_FAULT_CROWDED);
    return quietest;
}

static void welcome(struct tl_prof_server *server) {
    int fd = accept4(server->socket.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0) {
        if (errno == EAGAIN || errno == ECONNABORTED || server->stopping) return;
        tl_prof_server_fault(server, TL_FAULT_NO_ACCEPT);
        poll(NULL, 0, ACCEPT_RETRY_MS);
        return;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct tl_client *client = make_room(server);
    *client =
        (struct tl_client){.server = server, .socket = tl_socket_adopt(fd), .heard_ns = tl_monotonic_ns()};
    tl_client_greet(client);
}

/* A program whose main thread has called pthread_exit ends with its last thread, and ours must not prevent
 * that. */
static bool is_last_thread(void) {
    enum { STATE_FIELD = 3, THREADS_FIELD = 20 };
    char text[512] = "";
    int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    const char *field = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    if (!field || strncmp(field, ") Z", 3) != 0) return false;
    for (int i = STATE_FIELD; field && i <= THREADS_FIELD; i++) field = strchr(field + 1, ' ');
    return field && strtol(field, NULL, 10) == 2; /* the dead main thread still counts */
}

static void serve_round(struct tl_prof_server *server) {
    struct pollfd watched[TL_MAX_CLIENTS + 1];
    nfds_t count = 0;
    struct tl_client *clients[TL_MAX_CLIENTS];
    for (struct tl_client *client = server->clients; client < server->clients + TL_MAX_CLIENTS; client++) {
        if (!client->socket.inode) continue;
        clients[count] = client;
        watched[count++] = (struct pollfd){.fd = client->socket.fd, .events = POLLIN};
    }
    watched[count] = (struct pollfd){.fd = server->socket.fd, .events = POLLIN};
    if (poll(watched, count + 1, ROUND_MS) < 0) poll(NULL, 0, ACCEPT_RETRY_MS);
    uint64_t now_ns = tl_monotonic_ns();
    for (nfds_t i = 0; i < count && !server->stopping; i++) {
        if (watched[i].revents)
            hear(clients[i]);
        else if (clients[i]->size && (now_ns - clients[i]->heard_ns) / 1000000 > TL_STALL_MS)
            tl_client_drop(clients[i], TL_FAULT_STALLED);
    }
    if (watched[count].revents && tl_socket_is_ours(&server->socket)) welcome(server);
}

void tl_prof_server_run(struct tl_prof_server *server) {
    while (!server->stopping && !is_last_thread()) {
        if (!tl_socket_is_ours(&server->socket)) {
            tl_prof_server_fault(server, TL_FAULT_SOCKET_CLOSED);
            break;
        }
        serve_round(server);
    }
    for (size_t i = 0; i < TL_MAX_CLIENTS; i++) tl_socket_close(&server->clients[i].socket);
}
