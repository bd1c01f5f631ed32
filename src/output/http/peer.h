/* Who is at the other end of a connection on loopback. */
#ifndef TL_OUTPUT_HTTP_PEER_H
#define TL_OUTPUT_HTTP_PEER_H

#include <stdbool.h>

/* Whether that is our own user or root. False if it is not known. */
bool tl_peer_is_trusted(int connection);

#endif
