// Waits on descriptors. A case is named CHANNEL/EVENT/WAY/PEER, from the tables below. See cases.h.
// Where it can, a bystander first does what the culprit will do, on the same channel and at once.
// build: -fno-optimize-sibling-calls
#include "cases.h"
#include "loopback.h"

#include <poll.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/stat.h>

// The victim's end and its peers', and a pipe that each poll includes and that never becomes ready.
static int near, far, idle[2], epoll;
static int is_for_writing;
static struct address address;
static int is_unconnected, connects_late;

// Channels

static void open_pipe(void) {
    int ends[2];
    CHECK(!pipe(ends));
    near = ends[is_for_writing], far = ends[!is_for_writing];
}

static void open_fifo(void) {
    unlink("fifo");
    CHECK(!mkfifo("fifo", 0600));
    CHECK((near = open("fifo", O_RDONLY | O_NONBLOCK)) >= 0 && (far = open("fifo", O_WRONLY)) >= 0);
    CHECK(!fcntl(near, F_SETFL, 0));
}

static void open_eventfd(void) {
    CHECK((near = eventfd(0, 0)) >= 0 && (far = dup(near)) >= 0);
}

static void open_pair(int type) {
    int ends[2];
    CHECK(!socketpair(AF_UNIX, type, 0, ends));
    near = ends[0], far = ends[1];
}

static void open_stream_pair(void) {
    open_pair(SOCK_STREAM);
}
static void open_datagram_pair(void) {
    open_pair(SOCK_DGRAM);
}
static void open_unix_listener(void) {
    near = bound(AF_UNIX, SOCK_STREAM, &address);
}
static void open_tcp_listener(void) {
    near = bound(AF_INET, SOCK_STREAM, &address);
}
static void accept_far(void) {
    far = connected(&address), CHECK((near = accept(near, NULL, NULL)) >= 0);
}
static void open_unix(void) {
    open_unix_listener(), accept_far();
}
static void open_tcp(void) {
    open_tcp_listener(), accept_far();
}
// nginx adds a socket to its epoll before it connects it.
static void open_late_tcp(void) {
    near = socket(AF_INET, SOCK_STREAM, 0), connects_late = 1;
}
static void connect_near(void) {
    int listener = bound(AF_INET, SOCK_STREAM, &address);
    CHECK(!connect(near, &address.any, address.size) && (far = accept(listener, NULL, NULL)) >= 0);
    CHECK(write(near, "?", 1) == 1 && read(far, &(char){0}, 1) == 1);
}
static void open_connected_udp(void) {
    near = bound(AF_INET, SOCK_DGRAM, &address), far = connected(&address);
}

static void open_datagrams(int family) {
    near = bound(family, SOCK_DGRAM, &address), far = socket(family, SOCK_DGRAM, 0), is_unconnected = 1;
}

static void open_unix_datagrams(void) {
    open_datagrams(AF_UNIX);
}
static void open_udp(void) {
    open_datagrams(AF_INET);
}

// Ways to wait

static void by_blocking(void) {}

static void by_poll(void) {
    struct pollfd set[] = {{idle[0], POLLIN, 0}, {near, is_for_writing ? POLLOUT : POLLIN, 0}};
    CHECK(poll(set, 2, 50000) == 1);
}

static void by_select(void) {
    fd_set sets[2];
    FD_ZERO(&sets[0]);
    FD_ZERO(&sets[1]);
    FD_SET(idle[0], &sets[0]);
    FD_SET(near, &sets[is_for_writing]);
    CHECK(select(100, &sets[0], &sets[1], NULL, NULL) == 1);
}

static void by_epoll(void) {
    struct epoll_event events[2];
    CHECK(epoll_wait(epoll, events, 2, -1) == 1);
}

// As in most event loops, the data are a pointer and not the descriptor.
static void watch(int *fd, uint32_t events) {
    CHECK(!epoll_ctl(epoll, EPOLL_CTL_ADD, *fd, &(struct epoll_event){events, {.ptr = fd}}));
}

// Events: what a peer does, and what the victim does then.

static char block[1 << 16];

static void send_word(void) {
    uint64_t word = 1;
    CHECK((is_unconnected ? sendto(far, &word, sizeof word, 0, &address.any, address.size)
                          : write(far, &word, sizeof word)) == sizeof word);
}

static void read_word(void) {
    CHECK(read(near, block, sizeof(uint64_t)) == sizeof(uint64_t));
}
static void read_end(void) {
    CHECK(read(near, block, 1) == 0);
}
static void close_far(void) {
    close(far);
}
static void leave(void) {
    _exit(0);
}
static void call(void) {
    connected(&address);
}
static void answer(void) {
    CHECK(accept(near, NULL, NULL) >= 0);
}
static void write_block(void) {
    CHECK(write(near, block, 4096) == 4096);
}

static void drain(void) {
    static char bytes[1 << 20];
    struct pollfd input = {far, POLLIN, 0};
    while (!board->is_over)
        if (poll(&input, 1, 2) == 1) CHECK(read(far, bytes, sizeof bytes) > 0);
}

// TCP takes more once its acknowledgements have come, so the channel must stay full for a while.
static void fill(void) {
    int small = 1 << 16;
    setsockopt(near, SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
    CHECK(!fcntl(near, F_SETFL, O_NONBLOCK));
    do
        while (write(near, block, 4096) > 0) continue;
    while (address.any.sa_family == AF_INET && usleep(60000) == 0 && write(near, block, 4096) > 0);
    CHECK(!fcntl(near, F_SETFL, 0));
}

static const struct part {
    const char *name;
    void (*run)(void), (*then)(void);
} channels[] = {
    {"pipe", open_pipe, NULL},
    {"fifo", open_fifo, NULL},
    {"eventfd", open_eventfd, NULL},
    {"socketpair", open_stream_pair, NULL},
    {"datagram-pair", open_datagram_pair, NULL},
    {"unix", open_unix, NULL},
    {"unix-datagram", open_unix_datagrams, NULL},
    {"unix-listener", open_unix_listener, NULL},
    {"tcp", open_tcp, NULL},
    {"late-tcp", open_late_tcp, NULL},
    {"tcp-listener", open_tcp_listener, NULL},
    {"udp", open_udp, NULL},
    {"connected-udp", open_connected_udp, NULL},
};

static const struct part events[] = {
    {"data", send_word, read_word}, {"connection", call, answer}, {"room", drain, write_block},
    {"close", close_far, read_end}, {"exit", leave, read_end},
};

static const struct part ways[] = {
    {"block", by_blocking, NULL},
    {"poll", by_poll, NULL},
    {"select", by_select, NULL},
    {"epoll", by_epoll, NULL},
};

static const struct part *event, *way;
static int has_bystander;

static const struct part *find(const struct part *parts, size_t count, const char *name) {
    while (count && strcmp(parts->name, name)) parts++, count--;
    CHECK(count);
    return parts;
}

static void act_early(void) {
    await(&board->has_begun), event->run();
}
static void act_late(void) {
    await(&board->was_misled), slow_work(), event->run();
}

static void plant(const char *name) {
    char words[4][20];
    CHECK(sscanf(name, "%19[^/]/%19[^/]/%19[^/]/%19s", words[0], words[1], words[2], words[3]) == 4);
    event = find(events, COUNT(events), words[1]), way = find(ways, COUNT(ways), words[2]);
    is_for_writing = event->run == drain;
    has_bystander = event->run == send_word || event->run == call;
    find(channels, COUNT(channels), words[0])->run();
    if (is_for_writing) fill();
    CHECK(!pipe(idle) && (epoll = epoll_create1(0)) >= 0);
    watch(&idle[0], EPOLLIN), watch(&near, is_for_writing ? EPOLLOUT : EPOLLIN);
    if (connects_late) connect_near();
    if (!strcmp(words[3], "thread")) {
        if (has_bystander) in_thread(BYSTANDER, act_early);
        in_thread(CULPRIT, act_late);
    } else {
        if (has_bystander) in_process(BYSTANDER, act_early);
        in_process(CULPRIT, act_late);
        if (far) close(far);
    }
}

FUNCTION static void suffer(void) {
    if (has_bystander) way->run(), event->then();
    board->was_misled = 1;
    way->run(), event->then();
}

int main(int argc, char **argv) {
    (void)argc;
    return run_cases(argv);
}
