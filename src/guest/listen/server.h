/* libtickline's TCP listener, which speaks easy_profiler's protocol. It runs on one thread of its own in the
 * program: listener.c starts and stops that thread, server.c reads requests, and requests.c answers them. */
#ifndef TL_GUEST_LISTEN_SERVER_H
#define TL_GUEST_LISTEN_SERVER_H

#include "core/format/prof/protocol.h"
#include "guest/listen/connection.h"

/* Returns once `stopping` is set, the socket is gone or no other thread is left, with the clients closed. */
void tl_prof_server_run(struct tl_prof_server *server);

void tl_client_greet(struct tl_client *client);
void tl_client_answer(struct tl_client *client, const struct tl_prof_message *request);

#endif
