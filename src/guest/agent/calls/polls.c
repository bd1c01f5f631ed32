#include "guest/agent/calls/polls.h"

#include "core/ring/call_records.h"
#include "core/ring/fixed_state.h"
#include "guest/agent/calls/descriptors.h"
#include "guest/agent/stacks/walk.h"

/* A poll that has waited ends for its first descriptor, so few are ready. */
enum { MOST_READY = 4, WORD_BITS = 64 };

void tl_tell_ready(uint64_t which, uint32_t events) {
    tl_ring_send_record(&(struct tl_raw_event){TL_TAG((uint32_t)TL_SLOT_READY, 0), .words = {which, events}});
}

static void tell_of(struct tl_arena *arena, int fd, uint32_t events) {
    tl_tell_ready(tl_descriptor_find(arena, fd, TL_WANT_IDENTITY).number, events);
}

void tl_tell_ready_of_poll(struct tl_arena *arena, const struct pollfd *entries, uint32_t count, long ready) {
    long left = TL_MIN(ready, MOST_READY);
    for (const struct pollfd *entry = entries; left && entry < entries + count; entry++) {
        if (!entry->revents) continue;
        tell_of(arena, entry->fd, (uint16_t)entry->revents);
        left--;
    }
}

/* The kernel stops at the size of the process's table of descriptors, so a program may give a count far
 * beyond its sets. Each new page is therefore tested, and UINT64_MAX stands for one that cannot be read. */
static uint64_t word_of(const uint64_t *set, uint32_t first) {
    uint64_t word = 0;
    bool is_safe = !first || (uintptr_t)&set[first / WORD_BITS] % TL_MIN_PAGE_SIZE >= sizeof word;
    if (!set) return 0;
    if (is_safe) return set[first / WORD_BITS];
    return tl_stack_peek(&word, (uintptr_t)&set[first / WORD_BITS], sizeof word) ? word : UINT64_MAX;
}

void tl_tell_ready_of_select(struct tl_arena *arena, const uint64_t *reading, const uint64_t *writing,
                             uint32_t count, long ready) {
    long left = TL_MIN(ready, MOST_READY);
    for (uint32_t first = 0; left && first < count; first += WORD_BITS) {
        uint64_t readable = word_of(reading, first), writable = word_of(writing, first);
        if (readable == UINT64_MAX || writable == UINT64_MAX) return;
        for (uint64_t bits = readable | writable; bits && left; bits &= bits - 1, left--)
            tell_of(arena, (int)first + __builtin_ctzll(bits), readable & bits & -bits ? POLLIN : POLLOUT);
    }
}

/* The kernel lists events in the order in which they came. */
void tl_tell_ready_of_epoll(const struct epoll_event *events) {
    tl_tell_ready(events->data.u64, events->events);
}

void tl_tell_interest(struct tl_arena *arena, const long *arguments) {
    struct epoll_event event;
    if ((int)arguments[1] == EPOLL_CTL_DEL || !tl_stack_peek(&event, (uint64_t)arguments[3], sizeof event))
        return;
    uint64_t epoll = tl_descriptor_find(arena, (int)arguments[0], TL_WANT_IDENTITY).number;
    uint64_t target = tl_descriptor_find(arena, (int)arguments[2], TL_WANT_IDENTITY).number;
    tl_ring_send_record(&(struct tl_raw_event){TL_TAG((uint32_t)TL_SLOT_INTEREST, 0),
                                               .words = {target << 32 | epoll, event.data.u64}});
}
