#include "output/http/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

/* Asks the kernel about the socket whose own address is our peer's. See sock_diag(7). */
bool tl_peer_is_trusted(int connection) {
    struct sockaddr_in ours = {0}, theirs = {0};
    if (getsockname(connection, (struct sockaddr *)&ours, &(socklen_t){sizeof ours}) ||
        getpeername(connection, (struct sockaddr *)&theirs, &(socklen_t){sizeof theirs}))
        return false;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {{sizeof question, SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
                  {AF_INET, IPPROTO_TCP,
                   .id = {theirs.sin_port,
                          ours.sin_port,
                          {theirs.sin_addr.s_addr},
                          {ours.sin_addr.s_addr},
                          .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (fd < 0) return false;
    bool is_found = send(fd, &question, sizeof question, 0) == sizeof question &&
                    recv(fd, &answer, sizeof answer, 0) == sizeof answer &&
                    answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(fd);
    /* A socket that has been closed has no inode, and shows as root's. */
    return is_found && answer.body.idiag_inode &&
           (answer.body.idiag_uid == geteuid() || !answer.body.idiag_uid);
}
