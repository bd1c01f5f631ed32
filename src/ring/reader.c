#include "ring/reader.h"

#include "base/map.h"
#include "base/syscall.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { MIN_LARGE_BUFFERS = 8 };

static void hold_life(pthread_mutex_t *life) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(life, &attributes);
    pthread_mutex_lock(life);
}

/* System V memory, because a guest maps it by number: it needs no descriptor and no path. */
void *tl_shared_memory_create(size_t size, int *id) {
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (*id < 0) return NULL;
    void *memory = shmat(*id, NULL, 0);
    int code = errno;
    shmctl(*id, IPC_RMID, NULL);
    errno = code;
    return (intptr_t)memory == -1 ? NULL : memory;
}

int tl_arena_create(enum tl_clock clock, bool drop, struct tl_arena_view *view, int *id,
                    struct tl_error *error) {
    long wanted = 2 * sysconf(_SC_NPROCESSORS_ONLN);
    view->large_buffers = (uint32_t)TL_MIN(TL_MAX(wanted, MIN_LARGE_BUFFERS), TL_MAX_LARGE_BUFFERS);
    void *memory = tl_shared_memory_create(tl_arena_size(view), id);
    int code = errno;
    if (!memory)
        return TL_FAIL(error, code, "cannot make %zu MB of shared memory: %s", tl_arena_size(view) >> 20,
                       strerror(code));
    struct tl_arena *arena = view->arena = memory;
    arena->version = TL_ARENA_VERSION;
    arena->clock = clock;
    arena->large_buffers = view->large_buffers;
    arena->drop = drop;
    hold_life(&arena->recorder_life);
    atomic_store(&arena->state, TL_ARENA_RECORDING);
    return 0;
}

void tl_arena_stop(const struct tl_arena_view *view) {
    /* A scribble stops guests just as well, and stays to be noticed. */
    atomic_compare_exchange_strong(&view->arena->state, &(uint32_t){TL_ARENA_RECORDING}, TL_ARENA_STOPPED);
}

void tl_arena_destroy(const struct tl_arena_view *view) {
    tl_arena_stop(view);
    pthread_mutex_unlock(&view->arena->recorder_life);
    shmdt(view->arena);
}

void tl_arena_abandon(const struct tl_arena_view *view) {
    tl_arena_stop(view);
    madvise(tl_arena_buffer(view, 0, 0), tl_arena_offset(view, TL_SIZE_CLASSES) - tl_arena_offset(view, 0),
            MADV_REMOVE);
}

uint64_t tl_arena_fingerprint(const struct tl_arena_view *view) {
    struct tl_arena *arena = view->arena;
    uint32_t state = atomic_load(&arena->state);
    uint64_t seed = (uint64_t)atomic_load(tl_life_word(&arena->recorder_life)) << 1 |
                    (state == TL_ARENA_RECORDING || state == TL_ARENA_STOPPED);
    return tl_hash_bytes(seed, arena, offsetof(struct tl_arena, state));
}

uint32_t tl_arena_bell(const struct tl_arena_view *view) {
    atomic_fetch_add_explicit(&view->arena->heartbeat, 1, memory_order_relaxed);
    return atomic_load(&view->arena->bell);
}

void tl_arena_sleep(const struct tl_arena_view *view, uint32_t bell, long milliseconds) {
    atomic_store(&view->arena->recorder_sleeps, 1);
    tl_futex_wait(&view->arena->bell, bell, milliseconds);
    atomic_store(&view->arena->recorder_sleeps, 0);
}

void tl_arena_wake(const struct tl_arena_view *view) {
    atomic_fetch_add(&view->arena->bell, 1);
    tl_futex_wake(&view->arena->bell);
}

bool tl_ring_open(const struct tl_arena_view *view, uint32_t index, struct tl_ring_reader *reader) {
    *reader = (struct tl_ring_reader){.view = view, .ring = &view->arena->rings[index]};
    /* Pairs with the release store in take_ring. */
    return atomic_load_explicit(&reader->ring->live, memory_order_acquire);
}

bool tl_ring_is_sound(const struct tl_ring_reader *reader) {
    const struct tl_ring *ring = reader->ring;
    size_t index = (size_t)(ring - reader->view->arena->rings);
    bool is_taken = atomic_load(&reader->view->arena->taken[0][index / 64]) >> index % 64 & 1;
    uint32_t size_class = atomic_load(&ring->size_class);
    uint64_t head = atomic_load(&ring->head);
    return is_taken && atomic_load(&ring->live) == tl_ring_seal(ring) && head % TL_SLOT_SIZE == 0 &&
           size_class < TL_SIZE_CLASSES && ring->first_byte[size_class] <= head &&
           ring->buffer[size_class] < tl_buffer_count(reader->view, size_class);
}

bool tl_ring_thread_died(const struct tl_ring_reader *reader, bool thorough) {
    uint32_t life = atomic_load(tl_life_word(&reader->ring->life));
    if (life == FUTEX_OWNER_DIED) return true;
    if (life && life == atomic_load(&reader->ring->tid)) return false;
    return thorough && TL_SYSCALL(tgkill, reader->ring->pid, atomic_load(&reader->ring->tid), 0) == -ESRCH;
}

bool tl_ring_mark(struct tl_ring_reader *reader) {
    /* Pairs with the store of head that ends each write. */
    uint64_t head = atomic_load_explicit(&reader->ring->head, memory_order_acquire);
    uint32_t largest = atomic_load(&reader->ring->size_class);
    uint64_t most = 0;
    for (uint32_t i = 0; i <= largest && i < TL_SIZE_CLASSES; i++) most += tl_buffer_size(i);
    bool plausible = head % TL_SLOT_SIZE == 0 && head - reader->position <= most;
    reader->end = head & ~(uint64_t)(TL_SLOT_SIZE - 1);
    if (!plausible) reader->position = reader->end;
    return plausible;
}

size_t tl_ring_peek(const struct tl_ring_reader *reader, const struct tl_slot **slots) {
    const struct tl_ring *ring = reader->ring;
    /* Pairs with the release store in use_buffer. */
    uint32_t size_class = atomic_load_explicit(&ring->size_class, memory_order_acquire);
    if (size_class >= TL_SIZE_CLASSES) return 0;
    uint64_t end = reader->end;
    for (; size_class; size_class--) {
        uint64_t first = ring->first_byte[size_class];
        if (first <= reader->position) break;
        end = TL_MIN(end, first);
    }
    uint32_t buffer = ring->buffer[size_class];
    if (buffer >= tl_buffer_count(reader->view, size_class)) return 0;
    size_t size = tl_buffer_size(size_class);
    size_t offset = reader->position & (size - 1);
    *slots = (const struct tl_slot *)(tl_arena_buffer(reader->view, size_class, buffer) + offset);
    return TL_MIN(end - reader->position, size - offset) / TL_SLOT_SIZE;
}

void tl_ring_release(const struct tl_ring_reader *reader) {
    struct tl_ring *ring = reader->ring;
    if (atomic_load_explicit(&ring->tail, memory_order_relaxed) == reader->position) return;
    /* Sequentially consistent, as is the thread's store of `waiting`: one of the two sees the other. */
    atomic_store(&ring->tail, reader->position);
    if (!atomic_load(&ring->waiting)) return;
    atomic_fetch_add(&ring->progress, 1);
    tl_futex_wake(&ring->progress);
}

static void give_back(const struct tl_arena_view *view, uint32_t size_class, uint32_t index) {
    if (index < tl_buffer_count(view, size_class))
        atomic_fetch_and(&view->arena->taken[size_class][index / 64], ~(1ULL << index % 64));
}

void tl_ring_close(const struct tl_ring_reader *reader) {
    struct tl_ring *ring = reader->ring;
    uint32_t largest = atomic_load(&ring->size_class);
    for (uint32_t size_class = 1; size_class <= largest && size_class < TL_SIZE_CLASSES; size_class++)
        give_back(reader->view, size_class, ring->buffer[size_class]);
    uint32_t generation = ring->generation + 1;
    memset(ring, 0, sizeof *ring);
    ring->generation = generation;
    give_back(reader->view, 0, (uint32_t)(ring - reader->view->arena->rings));
}
