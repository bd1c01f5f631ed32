#include "guest/agent/hooks/meters.h"

#include "core/base/clock.h"
#include "core/format/tick/meters.h"
#include "core/protocol/meters.h"
#include "core/ring/fixed_state.h"

enum { NEED_SYSTEM_CALLS = 1 << TL_BY_CPU | 1 << TL_BY_USER };

/* An allocator calls itself from within this much stack. A signal handler or another fiber is further off. */
enum { ALLOCATOR_REACH = 1024 };

/* A reading that took so many times as long as the quickest may have been off the CPU meanwhile. */
enum { SUSPECT_IN_QUICKEST = 2 };

uint32_t tl_meters_chosen;

/* What the thread has spent on reading meters, which they leave out. */
static __thread struct {
    uint64_t ticks, cpu_ns, quickest_ticks;
} reading __attribute__((tls_model("initial-exec")));

static __thread struct {
    uint64_t count;
    uint64_t sp; /* of the outermost allocating call that is under way, or 0 */
} allocations __attribute__((tls_model("initial-exec")));

/* A seccomp filter may kill the program for a system call of ours. */
static uint32_t readable_meters(void) {
    static atomic_bool told;
    if (!(tl_meters_chosen & NEED_SYSTEM_CALLS) || !tl_ring_is_confined()) return tl_meters_chosen;
    if (!told && !atomic_exchange(&told, true))
        tl_ring_write_record(TL_TAG(TL_SLOT_FAULT, TL_FAULT_CONFINED_METER), NULL, 0);
    return tl_meters_chosen & ~(uint32_t)NEED_SYSTEM_CALLS;
}

static uint64_t read_meter(enum tl_span_meter meter, uint64_t start) {
    switch (meter) {
    case TL_BY_CYCLES: return start - reading.ticks;
    case TL_BY_CPU: return tl_meter_clock(CLOCK_THREAD_CPUTIME_ID) - reading.cpu_ns;
    case TL_BY_USER: return tl_meter_user_time();
    default: return allocations.count;
    }
}

/* Takes our own CPU time out of the meters, for a reading that took `ticks` and in which the meter `cpu`
 * stood at `cpu_ns`. */
static void leave_out_cpu_time(const struct tl_arena_view *view, uint64_t ticks, uint64_t cpu_ns) {
    enum { SHIFT = TL_RATE_SHIFT / 2 };
    uint64_t rate = atomic_load_explicit(&view->arena->ticks_per_ns, memory_order_relaxed) >> SHIFT;
    if (rate && ticks < SUSPECT_IN_QUICKEST * reading.quickest_ticks)
        reading.cpu_ns += (ticks << SHIFT) / rate;
    else
        reading.cpu_ns = tl_meter_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
}

void tl_meters_record(uint64_t sp) {
    const struct tl_arena_view *view = tl_ring_arena();
    if (!view) return;
    uint64_t start = tl_ring_now(), earlier_ticks = reading.ticks;
    uint32_t meters = readable_meters();
    uint64_t readings[TL_SPAN_METERS] = {0};
    for (enum tl_span_meter meter = 0; meter < TL_SPAN_METERS; meter++)
        if (meters >> meter & 1) readings[meter] = read_meter(meter, start);
    tl_ring_send_record(&(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_METERS, meters),
                                               .size = sizeof readings,
                                               .words = {sp, start},
                                               .data = readings});
    if (!(meters & (1 << TL_BY_CYCLES | 1 << TL_BY_CPU))) return;
    uint64_t end = tl_ring_now(), ticks = end - TL_MIN(start, end);
    reading.ticks = earlier_ticks + ticks; /* those of a signal handler meanwhile are among them */
    if (!(meters >> TL_BY_CPU & 1)) return;
    leave_out_cpu_time(view, ticks, readings[TL_BY_CPU]);
    /* The first reading takes a ring, and so is no measure of the others. */
    if (earlier_ticks && (!reading.quickest_ticks || ticks < reading.quickest_ticks))
        reading.quickest_ticks = ticks;
}

void tl_meters_enter_allocator(uint64_t sp) {
    if (allocations.sp - sp < ALLOCATOR_REACH) return;
    allocations.count++;
    allocations.sp = sp;
}

bool tl_meters_allocator_ends_at(uint64_t sp) {
    return allocations.sp && sp >= allocations.sp;
}

void tl_meters_leave_allocator(void) {
    allocations.sp = 0;
}
