/* Asks the kernel for the other end of a Unix socket, as any user may. */
#ifndef TL_RECORDER_SOURCES_CALLS_UNIX_PEERS_H
#define TL_RECORDER_SOURCES_CALLS_UNIX_PEERS_H

#include <stdint.h>

/* All zeros is a new one. */
struct tl_unix_peers {
    int kept; /* one more than its netlink socket, or -1 if there can be none */
};

/* The peer's inode; 0 if the socket is gone, has no peer yet, or is in another network namespace. */
uint64_t tl_unix_peer_of(struct tl_unix_peers *peers, uint64_t inode);
void tl_unix_peers_release(struct tl_unix_peers *peers);

#endif
