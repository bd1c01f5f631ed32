#include "guest/agent/samples/timer_sample.h"

#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "core/ring/pieces.h"
#include "core/unwind/native.h"

#include <sys/uio.h>

enum { CROWDED = TL_TIMER_SLOTS / 8, MAPPINGS_WAIT_MS = 50 };

static uint32_t own_image;
static atomic_bool has_new_code;

void tl_timer_sample_new_image(uint32_t image) {
    own_image = image;
    has_new_code = true;
}

void tl_timer_sample_new_code(void) {
    has_new_code = true;
}

size_t tl_copy_own_memory(void *to, uintptr_t from, size_t size) {
    struct iovec local = {to, size};
    struct iovec remote = {(void *)from, size};
    long copied = TL_SYSCALL(process_vm_readv, TL_SYSCALL(gettid, 0), (long)&local, 1, (long)&remote, 1, 0);
    return copied < 0 ? 0 : (size_t)copied;
}

/* Takes the lowest free slot, so that few pages are ever touched. TL_TIMER_SLOTS if there is none. */
static uint32_t claim_slot(struct tl_timer_samples *samples) {
    uint32_t index = 0;
    while (index < TL_TIMER_SLOTS &&
           !atomic_compare_exchange_strong(&samples->states[index], &(uint32_t){TL_TIMER_FREE},
                                           TL_TIMER_FILLING))
        index++;
    return index;
}

static void copy_state(struct tl_timer_slot *slot, const ucontext_t *context) {
    struct tl_timer_sample *sample = &slot->sample;
    struct tl_registers registers = {0};
    tl_registers_of_context(context, &registers);
    sample->pc = registers.pc;
    sample->known = registers.known;
    for (size_t i = 0; i < TL_TIMER_REGISTERS; i++) sample->registers[i] = registers.values[i];
    /* In an epilogue, the unwind rules still point at what has been popped. */
    sample->stack_address = registers.values[TL_NATIVE_SP] - TL_RED_ZONE;
    sample->stack_size = tl_copy_own_memory(slot->stack, sample->stack_address, sizeof slot->stack);
}

void tl_timer_sample_take(const struct tl_arena_view *view, const ucontext_t *context, uint64_t periods) {
    struct tl_timer_samples *samples = &view->arena->timers;
    uint32_t index = claim_slot(samples);
    struct tl_timer_slot *slot =
        index < TL_TIMER_SLOTS ? tl_arena_piece(view, TL_PIECE_TIMER_SLOT + index) : NULL;
    if (!slot) {
        if (index < TL_TIMER_SLOTS) atomic_store(&samples->states[index], TL_TIMER_FREE);
        atomic_fetch_add(&samples->lost, 1);
        return;
    }
    struct timespec now = {0};
    TL_SYSCALL(clock_gettime, CLOCK_MONOTONIC, (long)&now);
    bool new_code = atomic_exchange(&has_new_code, false);
    struct tl_timer_sample *sample = &slot->sample;
    sample->pid = (uint32_t)TL_SYSCALL(getpid, 0);
    sample->tid = (uint32_t)TL_SYSCALL(gettid, 0);
    sample->image = own_image;
    sample->new_code = new_code;
    sample->ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    sample->period_ns = periods * samples->period_ns;
    copy_state(slot, context);
    /* Publishes the slot. Pairs with the load in the recorder's take_samples. */
    atomic_store(&samples->states[index], TL_TIMER_FULL);
    if (!new_code && index < CROWDED) return;
    atomic_fetch_add(&samples->bell, 1);
    tl_futex_wake(&samples->bell);
    if (new_code) tl_futex_wait(&samples->states[index], TL_TIMER_FULL, MAPPINGS_WAIT_MS);
}
