/* The guards of the viewer's server, which this process starts on loopback. An input is all that a client
 * sends, with an @ for the token. */
#include "core/base/text.h"
#include "output/http/server.h"
#include "target.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct sockaddr_in address;
static char *token;
static atomic_bool was_let_in;

static void write_seeds(void) {
    static const char *const requests[] = {
        "GET /@/api/spans?width=3 HTTP/1.1\r\nHost: localhost:80\r\n\r\n",
        "GET /@/ HTTP/1.0\r\nHost: [::1]\r\n\r\n",
        "GET /@/ HTTP/1.1\r\nHost: 127.0.0.1.example\r\n\r\n",
        "GET /0123456789abcdef0123456789abcdef/ HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n",
        "POST /@/ HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 2\r\n\r\nab",
    };
    write_text_seeds(requests, TL_COUNT(requests));
}

static void let_in(void *context, const char *path, struct tl_request *request) {
    (void)context;
    was_let_in = true;
    tl_request_number(request, "width", 9, 0);
    tl_request_reply(request, "text/plain", path, strlen(path));
}

static void start_server(void) {
    static struct tl_server *server;
    REQUIRE(!tl_server_open(0, &server, NULL) && !tl_server_start(server, let_in, NULL, NULL));
    char *rest = NULL;
    uint16_t port = (uint16_t)strtoul(strrchr(tl_server_url(server), ':') + 1, &rest, 10);
    address = (struct sockaddr_in){AF_INET, htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    token = tl_strndup(rest + 1, strlen(rest) - 2);
}

static void exchange(const struct tl_buffer *request) {
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    /* A port that lingered for each input would soon leave none. */
    REQUIRE(!setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){true, 0}, sizeof(struct linger)));
    REQUIRE(!TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)&address, sizeof address)));
    send(fd, request->bytes, request->size, MSG_NOSIGNAL);
    shutdown(fd, SHUT_WR);
    for (char reply[1 << 12]; TEMP_FAILURE_RETRY(recv(fd, reply, sizeof reply, 0)) > 0;) continue;
    close(fd);
}

static void run(const uint8_t *bytes, size_t size) {
    struct tl_buffer request = {0};
    char *text = tl_alloc(size + 1, 1);
    for (size_t i = 0; i < size; i++) {
        tl_put(&request, bytes[i] == '@' ? (const void *)token : &bytes[i],
               bytes[i] == '@' ? strlen(token) : 1);
        text[i] = (char)(bytes[i] ? bytes[i] : ' ');
    }
    was_let_in = false;
    exchange(&request);
    bool names_loopback = strstr(text, "127.0.0.1") || strcasestr(text, "localhost") || strstr(text, "[::1]");
    bool has_token = strchr(text, '@') || strstr(text, token);
    REQUIRE(!was_let_in || (names_loopback && has_token && strstr(text, "GET")));
    tl_buffer_release(&request);
    tl_free(text);
}

const struct target http_guards_target = {"http_guards", write_seeds, run, .prepare = start_server};
