#include "recorder/inject/resume_points.h"

#include "core/base/compiler.h"
#include "core/protocol/injection.h"

#include <errno.h>

enum {
    SCANNED_BYTES = 256 << 10,
    MOST_STACKS = 4,
    MOST_NUDGES = 40,
    MOST_NUDGES_IN_HANDLER = 6,
    NUDGE_US = 10,
};

/* Returns the stack pointer that a signal has left behind on another stack, or 0. */
static uint64_t scan_stack(const struct tl_tracee *tracee, const struct tl_held_thread *thread,
                           const struct tl_resume_search *search, uint64_t sp, unsigned *kinds) {
    static uint64_t words[SCANNED_BYTES / sizeof(uint64_t)];
    uint64_t other_sp = 0;
    sp &= -sizeof *words;
    /* glibc puts the control block at the top of a thread's stack. */
    size_t size =
        tl_tracee_read_some(tracee, sp, words, TL_MIN(thread->state.thread_pointer - sp, sizeof words));
    size_t count = size / sizeof *words;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = sp + i * sizeof *words;
        struct tl_signal_frame frame;
        if (tl_wrap_mark(address, words[i]) - search->agent_start < search->agent_size)
            *kinds |= TL_RESUME_WRAPPER;
        if (tl_cut_call_lies_at(words + i, count - i, address, &frame.pc) &&
            search->matches(search->context, frame.pc))
            *kinds |= TL_RESUME_INTERRUPTED;
        if (!tl_cpu_signal_frame(words + i, count - i, address, &frame)) continue;
        if (frame.sp - sp >= size) other_sp = frame.sp;
        if (search->matches(search->context, frame.pc))
            *kinds |=
                frame.signal_mask == thread->state.signal_mask ? TL_RESUME_DOUBTFUL : TL_RESUME_INTERRUPTED;
    }
    return other_sp;
}

unsigned tl_resume_points_find(const struct tl_tracee *tracee, const struct tl_held_thread *thread,
                               const struct tl_resume_search *search) {
    if (!thread->tid) return 0;
    bool matches = !thread->is_finishing && search->matches(search->context, tl_cpu_pc(&thread->state));
    unsigned kinds = matches ? TL_RESUME_PC : 0;
    uint64_t sp = tl_cpu_sp(&thread->state);
    for (int i = 0; sp && i < MOST_STACKS; i++) sp = scan_stack(tracee, thread, search, sp, &kinds);
    return kinds;
}

int tl_resume_points_clear(struct tl_tracee *tracee, const struct tl_resume_search *search, unsigned kinds) {
    for (size_t i = 0; i < tracee->threads.count; i++) {
        for (long nudges = 0;; nudges++) {
            unsigned found = tl_resume_points_find(tracee, &tracee->threads.items[i], search) & kinds;
            if (!found) break;
            if (nudges >= (found == TL_RESUME_PC ? MOST_NUDGES : MOST_NUDGES_IN_HANDLER)) return -EAGAIN;
            int result = tl_tracee_nudge(tracee, i, NUDGE_US * (1 + nudges));
            if (result) return result;
        }
    }
    return 0;
}
