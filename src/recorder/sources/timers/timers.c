#include "recorder/sources/timers/timers.h"

#include "core/base/array.h"
#include "core/base/syscall.h"
#include "core/base/text.h"
#include "core/ring/reader.h"
#include "recorder/system/proc.h"
#include "recorder/system/sandbox.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

/* A JIT maps code without telling the loader, so the mappings are read again this often. */
enum { LOOK_AGAIN_NS = 100000000 };

struct full_slot {
    struct tl_timer_sample sample; /* a copy, which the program cannot change */
    const uint8_t *stack;
    uint32_t index;
};

/* Earlier kernels send the signal from the tick, when the thread may be on its way into a system call. */
const char *tl_timers_obstacle(void) {
    struct utsname system = {0};
    uname(&system);
    if (strverscmp(system.release, strcmp(system.machine, "x86_64") ? "5.16" : "5.10") < 0)
        return "on a kernel this old, a timer's signal can make a system call fail";
    if (tl_sandbox_kills(TL_FOR_GUESTS) || tl_sandbox_kills(TL_FOR_TIMERS) ||
        tl_sandbox_kills(TL_FOR_COPYING))
        return "the seccomp filter forbids a call that CPU timers need";
    return NULL;
}

void tl_timers_open(struct tl_timers *timers, const struct tl_arena_view *view, uint64_t period_ns) {
    timers->view = view;
    timers->samples = &view->arena->timers;
    timers->samples->period_ns = period_ns;
}

static void look_at_code(struct tl_timers *timers, struct tl_sample_writer *sample_writer, uint32_t pid) {
    tl_sample_writer_look_at_code(sample_writer, pid);
    tl_map_set(&timers->looked_ns, pid, tl_monotonic_ns());
}

static uint64_t kernel_tick_ns(void) {
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

static void take_sample(struct tl_timers *timers, struct tl_sample_writer *sample_writer,
                        const struct full_slot *slot) {
    const struct tl_timer_sample *sample = &slot->sample;
    uint64_t image = tl_map_get(&timers->images, sample->pid);
    if (image && image != sample->image) tl_sample_writer_forget(sample_writer, sample->pid);
    tl_map_set(&timers->images, sample->pid, sample->image);
    if (sample->new_code || image != sample->image) look_at_code(timers, sample_writer, sample->pid);
    uint64_t period_ns = sample->period_ns ? sample->period_ns : kernel_tick_ns();
    struct tl_registers registers = {.pc = sample->pc, .known = sample->known};
    for (unsigned i = 0; i < TL_TIMER_REGISTERS; i++) registers.values[i] = sample->registers[i];
    struct tl_memory memory = {
        .stack = {slot->stack, TL_MIN(sample->stack_size, TL_TIMER_STACK_SIZE), sample->stack_address}};
    uint32_t stack = tl_stacks_add(sample_writer->stacks, &(struct tl_raw_stack){.pid = sample->pid,
                                                                                 .ns = sample->ns,
                                                                                 .registers = &registers,
                                                                                 .memory = &memory,
                                                                                 .period_ns = period_ns});
    tl_sample_writer_write(sample_writer, sample->pid, sample->tid,
                           (struct tl_event){.kind = TL_EVENT_SAMPLE,
                                             .time = sample->ns,
                                             .sample = {.stack = stack, .period = period_ns}});
}

static int by_time(const void *a, const void *b) {
    return TL_COMPARE(((const struct full_slot *)a)->sample.ns, ((const struct full_slot *)b)->sample.ns);
}

/* A short-lived process can end before any poll of /proc sees it, so its state is freed here. */
static void forget_ended(struct tl_timers *timers, struct tl_sample_writer *sample_writer) {
    tl_task_ids ended = {0};
    timers->swept_ns = tl_monotonic_ns();
    for (size_t i = 0; i < timers->looked_ns.capacity; i++) {
        struct tl_map_entry entry = timers->looked_ns.entries[i];
        if (entry.value && timers->swept_ns - entry.value > TL_NS_PER_S && kill((pid_t)entry.key, 0) &&
            errno == ESRCH)
            TL_PUSH(&ended, (uint32_t)entry.key);
    }
    TL_EACH (pid, &ended) {
        tl_sample_writer_forget(sample_writer, *pid);
        tl_map_set(&timers->images, *pid, 0);
        tl_map_set(&timers->looked_ns, *pid, 0);
    }
    TL_RELEASE(&ended);
}

void tl_timers_take_samples(struct tl_timers *timers, struct tl_sample_writer *sample_writer) {
    if (!timers->samples) return;
    tl_sink_lock(sample_writer->sink);
    struct tl_progress_record progress = {TL_SOURCE_SAMPLES,
                                          .until = tl_sink_ticks(sample_writer->sink, tl_monotonic_ns())};
    tl_sink_unlock(sample_writer->sink);
    _Atomic uint32_t *states = timers->samples->states;
    TL_ARRAY(struct full_slot) full = {0};
    for (uint32_t i = 0; i < TL_TIMER_SLOTS; i++) {
        if (atomic_load(&states[i]) != TL_TIMER_FULL) continue;
        const struct tl_timer_slot *slot = tl_arena_find(timers->view, TL_PIECE_TIMER_SLOT + i);
        if (slot) TL_PUSH(&full, (struct full_slot){slot->sample, slot->stack, i});
    }
    TL_SORT(&full, by_time);
    TL_EACH (slot, &full) {
        take_sample(timers, sample_writer, slot);
        atomic_store(&states[slot->index], TL_TIMER_FREE);
        if (slot->sample.new_code) tl_futex_wake(&states[slot->index]);
    }
    TL_EACH (slot, &full)
        if (tl_map_get(&timers->looked_ns, slot->sample.pid) + LOOK_AGAIN_NS < tl_monotonic_ns())
            look_at_code(timers, sample_writer, slot->sample.pid);
    TL_RELEASE(&full);
    tl_stacks_progress(sample_writer->stacks, progress);
    if (tl_monotonic_ns() - timers->swept_ns > TL_NS_PER_S) forget_ended(timers, sample_writer);
}

void tl_timers_close(struct tl_timers *timers, struct tl_sink *sink) {
    if (!timers->samples) return;
    uint32_t lost = atomic_load(&timers->samples->lost);
    char *loss = tl_format("%u samples were lost, as the recorder fell behind", lost);
    tl_sink_lock(sink);
    if (lost) tl_sink_warn(sink, loss);
    if (atomic_load(&timers->samples->threads_untimed))
        tl_sink_warn(sink,
                     "some threads went without samples: a timer cannot run under the program's own seccomp "
                     "filter, on a signal stack under 8 KiB, or past ulimit -i");
    tl_sink_unlock(sink);
    tl_free(loss);
    tl_map_release(&timers->images);
    tl_map_release(&timers->looked_ns);
}
