#include "guest/agent/calls/describe.h"

#include "core/base/decimal.h"
#include "core/base/syscall.h"
#include "core/ring/call_records.h"
#include "core/ring/fixed_state.h"
#include "guest/patch/bare.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <sys/stat.h>

/* A longer path is read into pages of its own, as the thread's stack may be small. */
enum { SHORT_PATH = 2 * TL_LONGEST_ADDRESS };

struct message {
    struct tl_description description;
    uint8_t rest[SHORT_PATH];
};

static size_t read_link(int fd, void *text, size_t room) {
    char link[40];
    *tl_spell_decimal(tl_append(link, "/proc/thread-self/fd/"), (uint64_t)fd) = '\0';
    long size = TL_SYSCALL(readlinkat, AT_FDCWD, (long)link, (long)text, (long)room);
    return size < 0 ? 0 : (size_t)size;
}

static void send_path(uint32_t number, const void *path, size_t size) {
    tl_ring_send_record(&(struct tl_raw_event){TL_TAG((uint32_t)TL_SLOT_PATH, 0), (uint32_t)size,
                                               .words = {number}, .data = path});
}

static void send_long_path(int fd, uint32_t number) {
    void *path = tl_pages_map(PATH_MAX);
    if (!path) return;
    send_path(number, path, read_link(fd, path, PATH_MAX));
    tl_pages_unmap(path, PATH_MAX);
}

void tl_describe_path(int fd, uint32_t number) {
    char path[SHORT_PATH];
    if (!tl_ring_begin_asking()) return;
    size_t size = read_link(fd, path, sizeof path);
    if (size < sizeof path)
        send_path(number, path, size);
    else
        send_long_path(fd, number);
    tl_ring_end_asking();
}

static uint8_t read_address(long call, int fd, void *address) {
    socklen_t size = TL_LONGEST_ADDRESS;
    long result = tl_syscall6(call, (const long[6]){fd, (long)address, (long)&size});
    return result || size > TL_LONGEST_ADDRESS ? 0 : (uint8_t)size;
}

static bool read_option(int fd, int option, void *value, socklen_t size) {
    return !TL_SYSCALL(getsockopt, fd, SOL_SOCKET, option, (long)value, (long)&size);
}

/* Returns the size of its two addresses. */
static size_t describe_socket(int fd, struct message *message, struct tl_described *described) {
    struct tl_description *description = &message->description;
    struct sockaddr_in own = {0};
    struct ucred peer = {0};
    int type = 0;
    description->own_address_size = read_address(SYS_getsockname, fd, message->rest);
    __builtin_memcpy(&own, message->rest, TL_MIN(sizeof own, description->own_address_size));
    description->peer_address_size =
        read_address(SYS_getpeername, fd, message->rest + description->own_address_size);
    read_option(fd, SO_TYPE, &type, sizeof type);
    description->socket_type = (uint16_t)type;
    if (own.sin_family == AF_UNIX && read_option(fd, SO_PEERCRED, &peer, sizeof peer))
        description->peer_pid = (uint32_t)peer.pid;
    /* Both families of the Internet have the port in one place. */
    if (own.sin_family == AF_INET || own.sin_family == AF_INET6)
        described->may_change = type == SOCK_DGRAM && !own.sin_port;
    return (size_t)description->own_address_size + description->peer_address_size;
}

static struct tl_described describe(struct tl_arena *arena, int fd, enum tl_curiosity curiosity, bool is_new,
                                    uint32_t pair) {
    struct tl_described described = {0};
    struct stat status = {0};
    if (TL_SYSCALL(newfstatat, fd, (long)"", (long)&status, AT_EMPTY_PATH)) return described;
    bool is_socket = S_ISSOCK(status.st_mode), is_stream = is_socket || S_ISFIFO(status.st_mode);
    if (curiosity == TL_WANT_STREAM && !is_stream) return described;
    struct message message;
    message.description = (struct tl_description){
        .device = status.st_dev, .inode = status.st_ino, .fd = (uint32_t)fd, .mode = status.st_mode};
    bool is_file = S_ISREG(status.st_mode) || S_ISDIR(status.st_mode);
    described.lacks_path = is_file && curiosity != TL_WANT_PATH;
    if (!is_file) message.description.status_flags = (uint32_t)TL_MAX(TL_SYSCALL(fcntl, fd, F_GETFL), 0);
    size_t size = is_socket              ? describe_socket(fd, &message, &described)
                  : described.lacks_path ? 0
                                         : read_link(fd, message.rest, sizeof message.rest);
    bool is_long = !is_socket && size == sizeof message.rest;
    while (!described.number)
        described.number = (atomic_fetch_add(&arena->last_descriptor, 1) + 1) % (1U << TL_DESCRIPTOR_BITS);
    tl_ring_send_record(&(struct tl_raw_event){TL_TAG((uint32_t)TL_SLOT_DESCRIPTOR, is_new),
                                               (uint32_t)(sizeof message.description + (is_long ? 0 : size)),
                                               .words = {described.number, pair}, .data = &message});
    if (is_long) send_long_path(fd, described.number);
    return described;
}

struct tl_described tl_describe_descriptor(struct tl_arena *arena, int fd, enum tl_curiosity curiosity,
                                           bool is_new, uint32_t pair) {
    if (!arena->may_describe_descriptors || !tl_ring_begin_asking()) return (struct tl_described){0};
    struct tl_described described = describe(arena, fd, curiosity, is_new, pair);
    tl_ring_end_asking();
    return described;
}
