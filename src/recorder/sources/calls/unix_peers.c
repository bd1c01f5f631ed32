#include "recorder/sources/calls/unix_peers.h"

#include "recorder/system/sandbox.h"

#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

static bool open_socket(struct tl_unix_peers *peers) {
    if (!peers->kept && !tl_sandbox_kills(TL_FOR_PEERS))
        peers->kept = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG) + 1;
    if (!peers->kept) peers->kept = -1;
    return peers->kept > 0;
}

uint64_t tl_unix_peer_of(struct tl_unix_peers *peers, uint64_t inode) {
    struct {
        struct nlmsghdr header;
        struct unix_diag_req query;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0},
                 {.sdiag_family = AF_UNIX,
                  .udiag_states = UINT32_MAX,
                  .udiag_ino = (uint32_t)inode,
                  .udiag_show = UDIAG_SHOW_PEER,
                  .udiag_cookie = {UINT32_MAX, UINT32_MAX}}};
    /* The one attribute that was asked for comes first. The kernel answers before the write returns. */
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg socket;
        struct nlattr attribute;
        uint32_t peer;
    } reply;
    if (!open_socket(peers) || write(peers->kept - 1, &request, sizeof request) != sizeof request ||
        read(peers->kept - 1, &reply, sizeof reply) != sizeof reply)
        return 0;
    bool is_answer = reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && reply.socket.udiag_ino == inode &&
                     reply.attribute.nla_type == UNIX_DIAG_PEER;
    return is_answer ? reply.peer : 0;
}

void tl_unix_peers_release(struct tl_unix_peers *peers) {
    if (peers->kept > 0) close(peers->kept - 1);
}
