/* An HTTP server for one user's browser. It binds loopback, and passes on only GET requests that name its own
 * host and begin with its random token. */
#ifndef TL_OUTPUT_HTTP_SERVER_H
#define TL_OUTPUT_HTTP_SERVER_H

#include "core/base/error.h"
#include "output/http/request.h"

struct tl_server;

/* Called on several threads at once. `path` is what follows the token and its slash. A request that gets no
 * reply is not found. */
typedef void tl_server_handler(void *context, const char *path, struct tl_request *request);

/* Port 0 takes a free one. Requests wait until tl_server_start. Returns 0 or a negative errno. */
int tl_server_open(uint16_t port, struct tl_server **server, struct tl_error *error);
/* Its threads take no signals. */
int tl_server_start(struct tl_server *server, tl_server_handler *handler, void *context,
                    struct tl_error *error);
/* Ends with the token and a slash. */
const char *tl_server_url(const struct tl_server *server);
/* One that other users may see, as on a command line. It leads to that URL once, and only our own user. */
const char *tl_server_ticket_url(const struct tl_server *server);
/* Waits for the handlers that are running. Accepts NULL. */
void tl_server_close(struct tl_server *server);

#endif
