/* The rings of Sysprof's collector. An input is what a thread writes to its ring. */
#include "core/format/syscap/frame.h"
#include "recorder/sources/sysprof/receiver.h"
#include "recording.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* Words of the ring's first page, and the bytes of a frame that hold its pid. */
enum { WRITTEN = 1, BODY_OFFSET = 2, PID_OFFSET = 4 };

static void write_seeds(void) {
    struct tl_buffer file = read_file(CAPTURES "writer-2026.syscap"), all = {0};
    bool seen[256] = {0};
    struct tl_syscap_frame frame;
    for (size_t at = TL_SYSCAP_HEADER_SIZE, size; at < file.size; at += size) {
        size = tl_syscap_frame_size(file.bytes + at, false);
        REQUIRE(tl_syscap_decode((struct tl_bytes){file.bytes + at, size}, false, &frame));
        if (seen[frame.type] || size > 1000) continue;
        seen[frame.type] = true;
        tl_put(&all, file.bytes + at, size);
        write_seed(file.bytes + at, size);
    }
    write_seed(all.bytes, all.size);
    tl_buffer_release(&file);
    tl_buffer_release(&all);
}

static int ask_for_ring(int socket) {
    int fd = -1;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control;
    struct msghdr reply = {.msg_iov = &(struct iovec){&(char){0}, 1},
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = sizeof control};
    REQUIRE(send(socket, "CreatRing", sizeof "CreatRing", 0) > 0);
    REQUIRE(TEMP_FAILURE_RETRY(recvmsg(socket, &reply, 0)) == 1 && reply.msg_controllen);
    memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}

static void fill_ring(int fd, const uint8_t *bytes, size_t size) {
    size_t mapped = (size_t)getpagesize() + size;
    _Atomic uint32_t *ring = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(ring != MAP_FAILED);
    uint8_t *body = memcpy((uint8_t *)ring + ring[BODY_OFFSET], bytes, size);
    /* The recorder looks the sender up in /proc. */
    if (size >= TL_SYSCAP_MIN_FRAME) memcpy(body + PID_OFFSET, &(pid_t){getpid()}, sizeof(pid_t));
    /* Most sizes are no position that a ring can have, and one of those is enough to try. */
    ring[WRITTEN] = (uint32_t)(size % 8 == 1 ? size : size / 8 * 8);
    munmap(ring, mapped);
    close(fd);
}

static void run(const uint8_t *bytes, size_t size) {
    int ends[2];
    REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    struct recording recording = begin_recording();
    struct tl_recording_options options = {.sysprof_socket = ends[0]};
    struct tl_source_context context = {&options, .sink = recording.sink};
    void *receiver = tl_sysprof_source.start(&context);
    fill_ring(ask_for_ring(ends[1]), bytes, size);
    close(ends[1]);
    tl_sysprof_source.stop(receiver);
    close(ends[0]);
    end_recording(&recording);
}

const struct target collector_target = {"collector", write_seeds, .run = run};
