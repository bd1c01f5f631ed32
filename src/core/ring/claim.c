#include "core/ring/claim.h"

#include "core/base/syscall.h"
#include "core/ring/clock.h"
#include "core/ring/pieces.h"

#include <linux/rseq.h>
#include <sys/prctl.h>

/* glibc has this from 2.35 on, and then registers every thread for rseq. */
extern const ptrdiff_t glibc_rseq_offset __asm__("__rseq_offset")
    __attribute__((weak, visibility("default")));

static char *thread_pointer(void) {
    return __builtin_thread_pointer();
}

void tl_claim_prepare(bool uses_robust_lists) {
    char *head = NULL;
    size_t size = 0;
    tl_ring_state->robust_list_offset = 0;
    if (uses_robust_lists && TL_SYSCALL(get_robust_list, 0, (long)&head, (long)&size) == 0 && head)
        tl_ring_state->robust_list_offset = head - thread_pointer();
    TL_SYSCALL(prctl, PR_GET_NAME, (long)tl_ring_state->program_name);
}

void *tl_claim_rseq_cs(void) {
    if (!&glibc_rseq_offset) return NULL;
    struct rseq *area = (struct rseq *)(thread_pointer() + glibc_rseq_offset);
    return (int32_t)area->cpu_id >= 0 ? &area->rseq_cs : NULL;
}

/* Takes the lowest free buffer, so that few pieces are ever mapped; -1 if none. Once a piece cannot be
 * mapped, only those that are will do. */
static int take_buffer(const struct tl_arena_view *view, uint32_t size_class) {
    uint32_t count = tl_buffer_count(view, size_class);
    bool may_map = true;
    for (uint32_t first = 0; first < count; first += 64) {
        _Atomic uint64_t *word = &view->arena->taken[size_class][first / 64];
        for (uint64_t vacant = ~atomic_load(word); vacant; vacant &= vacant - 1) {
            uint32_t index = first + (uint32_t)__builtin_ctzll(vacant);
            if (index >= count) return -1;
            uint32_t piece = tl_buffer_piece(size_class, index);
            may_map = may_map && tl_arena_piece(view, piece);
            uint64_t bit = vacant & -vacant;
            if (view->pieces[piece] && !(atomic_fetch_or(word, bit) & bit)) return (int)index;
        }
    }
    return -1;
}

static void use_buffer(const struct tl_arena_view *view, struct tl_ring *ring, uint32_t size_class,
                       int index) {
    ring->buffer[size_class] = (uint32_t)index;
    ring->first_byte[size_class] = atomic_load_explicit(&ring->head, memory_order_relaxed);
    ring->slots = tl_arena_buffer(view, size_class, (uint32_t)index);
    ring->mask = tl_buffer_size(size_class) - 1;
    /* Pairs with the acquire load in tl_ring_peek. */
    atomic_store_explicit(&ring->size_class, size_class, memory_order_release);
}

bool tl_claim_larger_buffer(const struct tl_arena_view *view, struct tl_ring *ring) {
    uint32_t size_class = atomic_load_explicit(&ring->size_class, memory_order_relaxed) + 1;
    int index = size_class < TL_SIZE_CLASSES ? take_buffer(view, size_class) : -1;
    if (index >= 0) use_buffer(view, ring, size_class, index);
    return index >= 0;
}

static struct robust_list_head *robust_list(void) {
    return (struct robust_list_head *)(thread_pointer() + tl_ring_state->robust_list_offset);
}

static void **list_entry(struct tl_ring *ring) {
    return (void **)&ring->life.__data.__list.__next;
}

/* A child made by a raw system call has a copy of its parent's list, which the kernel knows nothing of. Start
 * afresh, as the C library's fork does. */
static void disown_parents_list(struct tl_ring *parents_ring) {
    struct robust_list_head *head = robust_list();
    if (!tl_ring_state->robust_list_offset || (void **)head->list.next != list_entry(parents_ring)) return;
    head->list.next = &head->list;
    TL_SYSCALL(set_robust_list, (long)head, sizeof *head);
}

/* Does what locking a robust mutex does, without entering the C library, which may be hooked or interposed.
 * The list is doubly linked through pointers to each entry's `next`, whose lowest bit is a flag. */
static void watch_thread(struct tl_ring *ring) {
    uint32_t tid = (uint32_t)TL_SYSCALL(gettid, 0);
    atomic_store(&ring->tid, tid);
    if (!tl_ring_state->robust_list_offset) return;
    struct robust_list_head *head = robust_list();
    void **first = (void **)((uintptr_t)head->list.next & ~(uintptr_t)1);
    void **entry = list_entry(ring);
    if (!first || (char *)entry + head->futex_offset != (char *)tl_life_word(&ring->life)) return;
    atomic_store(tl_life_word(&ring->life), tid);
    entry[0] = head->list.next;
    entry[-1] = head;
    first[-1] = entry;
    head->list.next = (struct robust_list *)entry;
}

/* Gives the process its number in the recording: after attaching, and again in each forked child. */
static uint64_t start_image(struct tl_arena *arena) {
    struct tl_ring_process *process = &tl_ring_state->process;
    if (!atomic_exchange(&process->starting, 1)) {
        process->image = atomic_fetch_add(&arena->images, 1) + 1;
        process->pid = (uint32_t)TL_SYSCALL(getpid, 0);
        tl_ring_new_epoch();
    }
    while (!atomic_load(&process->epoch)) tl_ring_wait(&process->starting, 1, 1);
    return atomic_load(&process->epoch);
}

static struct tl_ring *take_ring(const struct tl_arena_view *view) {
    int index = take_buffer(view, 0);
    if (index < 0) return NULL;
    struct tl_ring *ring = tl_arena_ring(view, (uint32_t)index);
    use_buffer(view, ring, 0, index);
    tl_ring_check_counter();
    ring->taken_at = tl_ring_now();
    ring->image = tl_ring_state->process.image;
    ring->pid = tl_ring_state->process.pid;
    atomic_store(&ring->tid, (uint32_t)TL_SYSCALL(gettid, 0));
    if (!tl_ring_is_confined()) {
        ring->parent_pid = (uint32_t)TL_SYSCALL(getppid, 0);
        TL_SYSCALL(prctl, PR_GET_NAME, (long)ring->thread_name);
    }
    __builtin_memcpy(ring->program_name, tl_ring_state->program_name, TL_NAME_SIZE);
    /* Pairs with the acquire load in tl_ring_open. */
    atomic_store_explicit(&ring->live, tl_ring_seal(ring), memory_order_release);
    atomic_fetch_add(&view->arena->rings_claimed, 1);
    return ring;
}

struct tl_ring *tl_claim_ring(const struct tl_arena_view *view) {
    struct tl_ring_thread *thread = tl_ring_this_thread();
    uint64_t epoch = atomic_load(&tl_ring_state->process.epoch);
    bool has_ring =
        epoch && thread->ring_epoch == epoch && thread->ring->generation == thread->ring_generation;
    if (tl_ring_forbids(TL_CALLS_IDS)) return has_ring ? thread->ring : NULL;
    if (!epoch) epoch = start_image(view->arena);
    if (!has_ring) {
        struct tl_ring *ring = take_ring(view);
        if (!ring) return NULL;
        if (thread->watched && thread->ring_epoch != epoch) disown_parents_list(thread->ring);
        thread->epoch = UINT64_MAX;
        thread->ring = ring;
        thread->ring_epoch = epoch;
        thread->ring_generation = ring->generation;
        thread->watched = false;
    }
    /* A vfork child borrows its parent's thread, and must leave the watching to it. */
    if (!thread->watched && TL_SYSCALL(getpid, 0) == tl_ring_state->process.pid) {
        watch_thread(thread->ring);
        thread->watched = true;
    }
    return thread->ring;
}
