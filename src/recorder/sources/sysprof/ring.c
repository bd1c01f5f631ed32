#include "recorder/sources/sysprof/ring.h"

#include "core/base/compiler.h"
#include "core/format/syscap/frame.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

/* The ring is large, as Sysprof 3.46 drops what does not fit. */
enum { BODY_BYTES = 8 << 20 };

/* The collector wants a header of just one page. */
#define PAGE_BYTES ((uint32_t)getpagesize())
#define RING_BYTES (PAGE_BYTES + BODY_BYTES)

struct tl_sysprof_positions {
    _Atomic uint32_t read, written;
    uint32_t body_offset, body_size;
};

int tl_sysprof_ring_open(struct tl_sysprof_ring *ring) {
    int fd = memfd_create("tickline-sysprof", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0) return -1;
    /* If the program could shrink it, we would die of SIGBUS. */
    bool is_sealed = !ftruncate(fd, RING_BYTES) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
    void *memory = is_sealed ? mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (memory == MAP_FAILED) {
        close(fd);
        return -1;
    }
    *ring = (struct tl_sysprof_ring){.shared = memory};
    ring->shared->body_offset = PAGE_BYTES;
    ring->shared->body_size = BODY_BYTES;
    return fd;
}

bool tl_sysprof_ring_drain(struct tl_sysprof_ring *ring, struct tl_buffer *out) {
    /* Pairs with the collector's store after it has filled in a frame. */
    uint32_t written = atomic_load_explicit(&ring->shared->written, memory_order_acquire);
    if (written >= BODY_BYTES || written % 8) return false;
    ring->was_full |= (written - ring->read) % BODY_BYTES >= BODY_BYTES - TL_SYSCAP_MAX_FRAME;
    while (ring->read != written) {
        uint8_t *bytes = (uint8_t *)ring->shared + PAGE_BYTES + ring->read;
        uint32_t size = (written > ring->read ? written : BODY_BYTES) - ring->read;
        tl_put(out, bytes, size);
        /* Sysprof 3.46 leaves a counter set's unused slots as it finds them, where old bytes would pass for
         * values. */
        memset(bytes, 0, size);
        ring->read = (ring->read + size) % BODY_BYTES;
    }
    /* Pairs with the collector's load before it reuses the space. */
    atomic_store_explicit(&ring->shared->read, written, memory_order_release);
    return true;
}

void tl_sysprof_ring_close(struct tl_sysprof_ring *ring) {
    munmap(ring->shared, RING_BYTES);
}
