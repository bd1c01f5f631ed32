/* This folder is an HTTP server for one user's browser. The caller's thread opens and closes it, and each
 * connection has a thread of its own. It binds loopback, and passes on only GET requests that name its own
 * host and begin with its random token. */
#ifndef TL_OUTPUT_HTTP_SERVER_H
#define TL_OUTPUT_HTTP_SERVER_H

#include "core/base/error.h"
#include "output/http/request.h"

struct tl_server;

/* Called on several threads at once. `path` is what follows the token and its slash. A request that gets no
 * reply is answered with 404. */
typedef void tl_server_handler(void *context, const char *path, struct tl_request *request);

/* Port 0 takes a free one. Requests wait until tl_server_start. Returns 0 or a negative errno. */
int tl_server_open(uint16_t port, struct tl_server **server, struct tl_error *error);
/* Starts the server's threads, which block all signals. */
int tl_server_start(struct tl_server *server, tl_server_handler *handler, void *context,
                    struct tl_error *error);
/* Returns the viewer's URL, which ends with the token and a slash. */
const char *tl_server_url(const struct tl_server *server);
/* Returns a URL that other users may see, as on a browser's command line. It redirects to the viewer's URL
 * only once, and only for our own user or root. */
const char *tl_server_ticket_url(const struct tl_server *server);
/* Waits for the handlers that are running. Accepts NULL. */
void tl_server_close(struct tl_server *server);

#endif
