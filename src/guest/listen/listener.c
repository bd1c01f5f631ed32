#include "guest/listen/server.h"
#include "guest/zones/copy.h"
#include "guest/zones/library.h"

#include <arpa/inet.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <tickline/listen.h>

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static struct {
    pthread_mutex_t lock; /* for starting and stopping; the thread never takes it */
    bool has_thread;
    pthread_t thread;
    _Atomic uint16_t port;
    struct tl_prof_server server;
} listener = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The child has no thread, and must not keep the parent's port or clients open. */
static void forget_in_child(void) {
    int saved = errno;
    tl_socket_close(&listener.server.socket);
    for (size_t i = 0; i < TL_MAX_CLIENTS; i++) tl_socket_close(&listener.server.clients[i].socket);
    pthread_mutex_init(&listener.lock, NULL);
    listener.has_thread = false;
    listener.port = 0;
    errno = saved;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_in_child);
}

/* Takes only a numeric address: looking a name up would load libraries into the program. Returns the size, or
 * 0. */
static socklen_t parse_address(const char *text, uint16_t port, union address *address) {
    if (!text) text = secure_getenv("TICKLINE_LISTEN_ADDRESS");
    if (!text || !*text) text = "127.0.0.1";
    address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    if (inet_pton(AF_INET, text, &address->v4.sin_addr) == 1) return sizeof address->v4;
    address->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
    return inet_pton(AF_INET6, text, &address->v6.sin6_addr) == 1 ? sizeof address->v6 : 0;
}

static int open_socket(const char *text, uint16_t port) {
    union address address;
    socklen_t size = parse_address(text, port, &address);
    if (!size) return -EINVAL;
    int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0) return -errno;
    listener.server = (struct tl_prof_server){.socket = tl_socket_adopt(fd)};
    fd = listener.server.socket.fd;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, &address.any, size) || listen(fd, 2 * TL_MAX_CLIENTS) ||
        getsockname(fd, &address.any, &size))
        return -errno;
    listener.port = ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
    return 0;
}

static void *serve(void *server) {
    pthread_setname_np(pthread_self(), "tickline-listen");
    tickline_thread_name("EasyProfiler.Listen");
    tl_prof_server_run(server);
    listener.port = 0;
    return NULL;
}

/* The thread inherits a full signal mask, so the program's signals never land on it. */
static int start_thread(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&listener.thread, NULL, serve, &listener.server);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    listener.has_thread = !failure;
    return -failure;
}

static void stop(void) {
    struct tl_prof_server *server = &listener.server;
    server->stopping = true;
    if (tl_socket_is_ours(&server->socket)) shutdown(server->socket.fd, SHUT_RDWR);
    /* Exit handlers run on our thread if it was the last. */
    if (listener.has_thread && !pthread_equal(listener.thread, pthread_self()))
        pthread_join(listener.thread, NULL);
    listener.has_thread = false;
    listener.port = 0;
    tl_socket_close(&server->socket);
}

static int start(const char *address, uint16_t port) {
    if (listener.port) return -EALREADY;
    stop(); /* a thread that ended by itself is still to be joined */
    int result = open_socket(address, port);
    if (!result) result = start_thread();
    if (result) stop();
    return result;
}

struct caller_state {
    int error, cancelling;
};

static struct caller_state lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct caller_state state = {.error = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancelling);
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&listener.lock);
    return state;
}

static void unlock(struct caller_state state) {
    pthread_mutex_unlock(&listener.lock);
    pthread_setcancelstate(state.cancelling, NULL);
    errno = state.error;
}

int tickline_listen_start(const char *address, uint16_t port) {
    struct caller_state state = lock();
    int result = start(address, port);
    unlock(state);
    return result;
}

void tickline_listen_stop(void) {
    struct caller_state state = lock();
    stop();
    unlock(state);
}

/* The listener stops when this copy of the library is unloaded, as its thread runs this copy's code. */
__attribute__((destructor)) static void stop_with_plugin(void) {
    if (listener.has_thread && !tl_copy_is_permanent()) tickline_listen_stop();
}

uint16_t tickline_listen_port(void) {
    return listener.port;
}

const char *tickline_listen_error(void) {
    return listener.server.fault;
}
