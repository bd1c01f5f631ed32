/* Who is at the other end of a connection on loopback. */
#ifndef TL_OUTPUT_HTTP_PEER_H
#define TL_OUTPUT_HTTP_PEER_H

#include <stdbool.h>

/* Returns whether the peer runs as our own user or root. Returns false if that is not known. */
bool tl_peer_is_trusted(int connection);

#endif
