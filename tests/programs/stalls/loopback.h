// Sockets on this machine: in the current directory, or on the loopback address. Needs cases.h.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_in internet;
    };
    socklen_t size;
    int type;
};

static inline struct address at_path(const char *path, int type) {
    struct address address = {.local = {.sun_family = AF_UNIX}, .size = sizeof address.local, .type = type};
    strcpy(address.local.sun_path, path);
    return address;
}

static inline struct address at_port(int port, int type) {
    struct sockaddr_in loopback = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return (struct address){.internet = loopback, .size = sizeof loopback, .type = type};
}

static inline int bound(int family, int type, struct address *address) {
    unlink("socket");
    *address = family == AF_UNIX ? at_path("socket", type) : at_port(0, type);
    int fd = socket(family, type, 0);
    CHECK(fd >= 0 && !bind(fd, &address->any, address->size) &&
          !getsockname(fd, &address->any, &address->size));
    CHECK(type != SOCK_STREAM || !listen(fd, 4));
    return fd;
}

static inline int connected(const struct address *address) {
    int fd = socket(address->any.sa_family, address->type, 0);
    CHECK(fd >= 0 && !connect(fd, &address->any, address->size));
    return fd;
}
