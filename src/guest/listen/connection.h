/* The listener's sockets and clients, which only its own thread uses. */
#ifndef TL_GUEST_LISTEN_CONNECTION_H
#define TL_GUEST_LISTEN_CONNECTION_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { TL_MAX_CLIENTS = 8, TL_STALL_MS = 5000 };

/* The program may close a descriptor behind our back and get its number again, so the inode is checked. */
struct tl_socket {
    int fd;
    ino_t inode; /* 0 if there is no socket */
};

struct tl_client {
    struct tl_prof_server *server;
    struct tl_socket socket;
    uint64_t heard_ns;
    size_t size;
    uint8_t received[256];
};

struct tl_prof_server {
    struct tl_socket socket;
    struct tl_client clients[TL_MAX_CLIENTS];
    atomic_bool stopping;
    atomic_uint faults_seen;
    const char *_Atomic fault;
};

enum tl_listen_fault {
    TL_FAULT_RUBBISH,
    TL_FAULT_STALLED,
    TL_FAULT_CROWDED,
    TL_FAULT_NO_ACCEPT,
    TL_FAULT_NO_DUMP,
    TL_FAULT_SOCKET_CLOSED,
};

/* Takes `fd`. */
struct tl_socket tl_socket_adopt(int fd);
bool tl_socket_is_ours(const struct tl_socket *socket);
void tl_socket_close(struct tl_socket *socket);

/* Notes the fault, and tells the user the first time. */
void tl_prof_server_fault(struct tl_prof_server *server, enum tl_listen_fault fault);
/* On failure it closes the client. Returns 0 or a negative errno. */
int tl_client_send(struct tl_client *client, const void *bytes, size_t size);
/* Notes the fault and closes the client. */
void tl_client_drop(struct tl_client *client, enum tl_listen_fault fault);

#endif
