#include "output/http/server.h"

#include "core/base/text.h"
#include "output/http/microhttpd.h"
#include "output/http/peer.h"

#include <arpa/inet.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

enum { TOKEN_BYTES = 16, PREFIX_SIZE = 2 * TOKEN_BYTES + 2 };
enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 60, MOST_HEADER_BYTES = 256 << 10 };

struct tl_server {
    int socket; /* -1 once the daemon has it */
    struct MHD_Daemon *daemon;
    char prefix[PREFIX_SIZE + 1]; /* the token between two slashes */
    char ticket[PREFIX_SIZE + 1]; /* the one-time token of tl_server_ticket_url, likewise */
    atomic_bool is_ticket_spent;
    char *url, *ticket_url;
    tl_server_handler *handler;
    void *context;
};

static struct tl_microhttpd mhd;

static const char *const headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
     "img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

/* Checks the Host header against DNS rebinding, where another site's name points at loopback. Any port will
 * do, since a tunnel may change it. */
static bool is_loopback_name(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < TL_COUNT(names); i++) {
        size_t size = strlen(names[i]);
        if (strncasecmp(host, names[i], size) != 0) continue;
        const char *port = host + size;
        return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

/* Compares in constant time, so that timing does not reveal the token. */
static bool has_prefix(const char *url, const char prefix[PREFIX_SIZE]) {
    if (strnlen(url, PREFIX_SIZE) < PREFIX_SIZE) return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < PREFIX_SIZE; i++) difference |= url[i] ^ prefix[i];
    return !difference;
}

static const char *find_parameter(void *connection, const char *key) {
    return mhd.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, key);
}

static bool spend_ticket(struct tl_server *server, struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *info =
        mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return info && tl_peer_is_trusted(info->connect_fd) && !atomic_exchange(&server->is_ticket_spent, true);
}

static void answer(struct tl_server *server, const char *method, const char *url,
                   struct tl_request *request) {
    const char *host = mhd.lookup_connection_value(request->source, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
    if (!is_loopback_name(host))
        tl_request_refuse(request, TL_HTTP_FORBIDDEN, "this server answers only as 127.0.0.1 or localhost");
    else if (has_prefix(url, server->ticket) && spend_ticket(server, request->source))
        tl_request_refuse(request, TL_HTTP_SEE_OTHER, "the viewer is at another address");
    else if (!has_prefix(url, server->prefix))
        tl_request_refuse(request, TL_HTTP_FORBIDDEN, "open the whole address that tickline printed");
    else if (strcmp(method, MHD_HTTP_METHOD_GET) != 0)
        tl_request_refuse(request, TL_HTTP_BAD_REQUEST, "this server takes only GET");
    else
        server->handler(server->context, url + PREFIX_SIZE, request);
    tl_request_refuse(request, TL_HTTP_NOT_FOUND, "there is no such page");
}

static enum MHD_Result send_reply(const struct tl_server *server, struct MHD_Connection *connection,
                                  const struct tl_request *request) {
    struct MHD_Response *response =
        mhd.create_response_from_buffer(request->body.size, request->body.bytes, MHD_RESPMEM_MUST_COPY);
    if (!response) return MHD_NO;
    mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, request->type);
    if (request->status == TL_HTTP_SEE_OTHER)
        mhd.add_response_header(response, MHD_HTTP_HEADER_LOCATION, server->prefix);
    for (size_t i = 0; i < TL_COUNT(headers); i++)
        mhd.add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = mhd.queue_response(connection, request->status, response);
    mhd.destroy_response(response);
    return result;
}

static enum MHD_Result serve(void *server, struct MHD_Connection *connection, const char *url,
                             const char *method, const char *version, const char *upload, size_t *upload_size,
                             void **state) {
    (void)version;
    (void)upload;
    /* A reply to the first call, which has just the headers, would close the connection. */
    if (!*state || *upload_size) {
        *state = server;
        *upload_size = 0;
        return MHD_YES;
    }
    struct tl_request request = {.find = find_parameter, .source = connection};
    answer(server, method, url, &request);
    enum MHD_Result result = send_reply(server, connection, &request);
    tl_buffer_release(&request.body);
    return result;
}

/* Returns the port, or a negative errno. */
static int listen_on(int fd, uint16_t port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(fd, (struct sockaddr *)&address, size) || listen(fd, MOST_CONNECTIONS) ||
        getsockname(fd, (struct sockaddr *)&address, &size))
        return -errno;
    return ntohs(address.sin_port);
}

static void spell_prefix(char prefix[PREFIX_SIZE + 1], const unsigned char secret[TOKEN_BYTES]) {
    for (size_t i = 0; i < TOKEN_BYTES; i++) snprintf(prefix + 1 + 2 * i, 3, "%02x", secret[i]);
    prefix[0] = prefix[PREFIX_SIZE - 1] = '/';
}

int tl_server_open(uint16_t port, struct tl_server **server, struct tl_error *error) {
    int result = tl_microhttpd_load(&mhd, error);
    if (result) return result;
    unsigned char secrets[2][TOKEN_BYTES];
    if (getentropy(secrets, sizeof secrets))
        return TL_FAIL(error, EIO, "cannot make a random token: %s", strerror(errno));
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int bound = listen_on(fd, port);
    if (bound < 0) {
        if (fd >= 0) close(fd);
        if (bound == -EADDRINUSE)
            return TL_FAIL(error, EADDRINUSE, "port %u is in use; leave out --port to take a free one", port);
        return TL_FAIL(error, -bound, "cannot listen on 127.0.0.1:%u: %s", port, strerror(-bound));
    }
    struct tl_server *made = *server = TL_NEW(struct tl_server);
    made->socket = fd;
    spell_prefix(made->prefix, secrets[0]);
    spell_prefix(made->ticket, secrets[1]);
    made->url = tl_format("http://127.0.0.1:%d%s", bound, made->prefix);
    made->ticket_url = tl_format("http://127.0.0.1:%d%s", bound, made->ticket);
    return 0;
}

int tl_server_start(struct tl_server *server, tl_server_handler *handler, void *context,
                    struct tl_error *error) {
    server->handler = handler;
    server->context = context;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* With a thread for each connection, a long query holds up no zoom. */
    server->daemon =
        mhd.start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, serve,
                         server, MHD_OPTION_LISTEN_SOCKET, server->socket, MHD_OPTION_CONNECTION_LIMIT,
                         (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MOST_HEADER_BYTES, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!server->daemon) return TL_FAIL(error, EIO, "cannot start the viewer's server");
    server->socket = -1;
    return 0;
}

const char *tl_server_url(const struct tl_server *server) {
    return server->url;
}

const char *tl_server_ticket_url(const struct tl_server *server) {
    return server->ticket_url;
}

void tl_server_close(struct tl_server *server) {
    if (!server) return;
    if (server->daemon) mhd.stop_daemon(server->daemon);
    if (server->socket >= 0) close(server->socket);
    tl_free(server->url);
    tl_free(server->ticket_url);
    tl_free(server);
}
