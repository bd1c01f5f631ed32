#include "core/ring/reader.h"

#include "core/base/hash.h"
#include "core/base/mapping.h"
#include "core/base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { MIN_LARGE_BUFFERS = 8, FIRST_SEGMENT_SIZE = 1 << 20, LEAST_SEGMENTS = 2 };

static void hold_life(pthread_mutex_t *life) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(life, &attributes);
    pthread_mutex_lock(life);
}

/* The arena is System V memory, because a guest maps that by number: it needs no descriptor and no path. */
static int make_segment(size_t size) {
    return shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
}

/* Each segment is four times the last, and the last of all could hold every piece. */
static size_t segment_size(const struct tl_arena_view *view, uint32_t segment) {
    if (segment + 1 < TL_SEGMENTS) return (size_t)FIRST_SEGMENT_SIZE << 2 * segment;
    size_t size = 0;
    for (uint32_t piece = 0; piece < TL_PIECES; piece++)
        if (piece < TL_PIECE_LARGE + view->large_buffers || piece >= TL_RING_PIECES)
            size += tl_piece_size(piece);
    return size;
}

/* Returns 0 or an errno. A segment is removed at once, and goes with the last process that has it mapped. */
static int add_segment(struct tl_arena_view *view, uint32_t segment) {
    size_t size = segment_size(view, segment);
    int id = make_segment(size);
    if (id < 0) return errno;
    view->arena->segments[segment].id = id;
    view->arena->segments[segment].size = (uint32_t)size;
    if (!tl_arena_map_segment(view, segment)) view->arena->segments[segment].size = 0;
    shmctl(id, IPC_RMID, NULL);
    return view->arena->segments[segment].size ? 0 : ENOMEM;
}

static int add_header(struct tl_arena_view *view) {
    long wanted = 2 * sysconf(_SC_NPROCESSORS_ONLN);
    int id = make_segment(sizeof(struct tl_arena));
    if (id < 0) return errno;
    struct tl_arena *arena = shmat(id, NULL, 0);
    int code = errno;
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)arena == -1) return code;
    arena->version = TL_ARENA_VERSION;
    arena->large_buffers = (uint32_t)TL_MIN(TL_MAX(wanted, MIN_LARGE_BUFFERS), TL_MAX_LARGE_BUFFERS);
    code = -tl_arena_map(view, id);
    view->is_recorder = true;
    shmdt(arena);
    return code;
}

/* Where memory is limited, a recording makes do with the smaller segments. */
static int add_segments(struct tl_arena_view *view) {
    int code = 0;
    uint32_t count = 0;
    while (count < TL_SEGMENTS && !(code = add_segment(view, count))) count++;
    if (count >= LEAST_SEGMENTS) return 0;
    tl_arena_unmap(view);
    return code;
}

static void measure_rate(const struct tl_arena_view *view) {
    struct tl_clock_point now = tl_clock_calibrate(view->clock), origin = view->origin;
    __uint128_t ticks = (__uint128_t)(now.ticks - origin.ticks) << TL_RATE_SHIFT;
    view->arena->ticks_per_ns = (uint64_t)(ticks / TL_MAX(now.monotonic_ns - origin.monotonic_ns, 1));
}

static void open_arena(struct tl_arena_view *view, enum tl_clock clock, bool drop) {
    struct tl_arena *arena = view->arena;
    arena->clock = view->clock = clock;
    arena->origin = view->origin = tl_clock_calibrate(clock);
    arena->drop = drop;
    hold_life(&arena->recorder_life);
    atomic_store(&arena->state, TL_ARENA_RECORDING);
}

int tl_arena_create(enum tl_clock clock, bool drop, struct tl_arena_view *view, struct tl_error *error) {
    int code = add_header(view);
    if (!code) code = add_segments(view);
    if (code) return TL_FAIL(error, code, "cannot make shared memory: %s", strerror(code));
    open_arena(view, clock, drop);
    return 0;
}

int tl_arena_create_private(enum tl_clock clock, struct tl_arena_view *view, struct tl_error *error) {
    enum { SIZE = 4 * FIRST_SEGMENT_SIZE };
    size_t header_size = TL_ROUND_UP(sizeof *view->arena, TL_MAX_PAGE_SIZE);
    uint8_t *pages = tl_pages_map_plainly(header_size + SIZE);
    if (!pages) return TL_FAIL(error, ENOMEM, "out of memory");
    *view =
        (struct tl_arena_view){(struct tl_arena *)pages, .id = -1, .is_recorder = true,
                               .keeps_segments_whole = true, .segments = {{pages + header_size, SIZE, -1}}};
    open_arena(view, clock, true);
    return 0;
}

void *tl_arena_need(const struct tl_arena_view *view, uint32_t piece) {
    return tl_must(tl_arena_piece(view, piece));
}

void *tl_arena_find(const struct tl_arena_view *view, uint32_t piece) {
    return tl_arena_has_piece(view, piece) ? tl_arena_need(view, piece) : NULL;
}

static void give_segment(int id, uid_t user) {
    struct shmid_ds status;
    if (shmctl(id, IPC_STAT, &status)) return;
    status.shm_perm.uid = user;
    shmctl(id, IPC_SET, &status);
}

void tl_arena_give(const struct tl_arena_view *view, uid_t user) {
    give_segment(view->id, user);
    for (uint32_t segment = 0; segment < TL_SEGMENTS; segment++)
        if (view->segments[segment].start) give_segment(view->segments[segment].id, user);
}

bool tl_arena_has_guests(const struct tl_arena_view *view) {
    struct shmid_ds status;
    return view->id >= 0 && !shmctl(view->id, IPC_STAT, &status) && status.shm_nattch > 1;
}

/* A scribble stops guests just as well, and stays to be noticed. */
static void change_state(const struct tl_arena_view *view, uint32_t from, uint32_t to) {
    atomic_compare_exchange_strong(&view->arena->state, &from, to);
}

void tl_arena_set_recording(const struct tl_arena_view *view, bool is_recording) {
    if (is_recording)
        change_state(view, TL_ARENA_PREPARING, TL_ARENA_RECORDING);
    else
        change_state(view, TL_ARENA_RECORDING, TL_ARENA_PREPARING);
}

void tl_arena_stop(const struct tl_arena_view *view) {
    if (view->arena->state == TL_ARENA_RECORDING) view->arena->stopped_at = tl_clock_read(view->clock);
    change_state(view, TL_ARENA_PREPARING, TL_ARENA_STOPPED);
    change_state(view, TL_ARENA_RECORDING, TL_ARENA_STOPPED);
}

void tl_arena_destroy(const struct tl_arena_view *view) {
    tl_arena_stop(view);
    pthread_mutex_unlock(&view->arena->recorder_life);
    tl_arena_unmap(view);
}

void tl_arena_abandon(const struct tl_arena_view *view) {
    tl_arena_stop(view);
    /* The rings themselves stay, as they are on their threads' robust lists. */
    for (uint32_t piece = 0; piece < TL_RING_PIECES; piece++)
        if (view->pieces[piece])
            madvise(view->pieces[piece],
                    piece < TL_PIECE_MEDIUM ? offsetof(struct tl_ring_piece, rings) : tl_piece_size(piece),
                    MADV_REMOVE);
}

uint64_t tl_arena_fingerprint(const struct tl_arena_view *view) {
    struct tl_arena *arena = view->arena;
    uint32_t state = atomic_load(&arena->state);
    uint64_t seed = (uint64_t)atomic_load(tl_life_word(&arena->recorder_life)) << 1 |
                    (state >= TL_ARENA_PREPARING && state <= TL_ARENA_STOPPED);
    return tl_hash(seed, arena, offsetof(struct tl_arena, state));
}

uint32_t tl_arena_bell(const struct tl_arena_view *view) {
    atomic_fetch_add_explicit(&view->arena->heartbeat, 1, memory_order_relaxed);
    measure_rate(view);
    return atomic_load(&view->arena->bell);
}

void tl_arena_sleep(const struct tl_arena_view *view, uint32_t bell, long milliseconds) {
    atomic_store(&view->arena->recorder_sleeps, 1);
    tl_futex_wait(&view->arena->bell, bell, view->arena->has_silent_guests ? 1 : milliseconds);
    atomic_store(&view->arena->recorder_sleeps, 0);
}

void tl_arena_wake(const struct tl_arena_view *view) {
    atomic_fetch_add(&view->arena->bell, 1);
    tl_futex_wake(&view->arena->bell);
}

bool tl_ring_open(const struct tl_arena_view *view, uint32_t index, struct tl_ring_reader *reader) {
    if (!tl_arena_find(view, tl_buffer_piece(0, index))) return false;
    *reader = (struct tl_ring_reader){.view = view, .ring = tl_arena_ring(view, index), .index = index};
    /* Pairs with the release store in take_ring. */
    return atomic_load_explicit(&reader->ring->live, memory_order_acquire);
}

bool tl_ring_is_sound(const struct tl_ring_reader *reader) {
    const struct tl_ring *ring = reader->ring;
    size_t index = reader->index;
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
    if (buffer >= tl_buffer_count(reader->view, size_class) ||
        !tl_arena_find(reader->view, tl_buffer_piece(size_class, buffer)))
        return 0;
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
    give_back(reader->view, 0, reader->index);
}
