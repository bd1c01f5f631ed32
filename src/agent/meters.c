#include "agent/meters.h"

#include "base/clock.h"
#include "format/tick/meters.h"
#include "patch/meters.h"
#include "ring/confine.h"
#include "ring/fixed_state.h"

enum { NEED_SYSTEM_CALLS = 1 << TL_BY_CPU | 1 << TL_BY_USER };

/* An allocator calls itself from within this much stack. A signal handler or another fiber is further off. */
enum { ALLOCATOR_REACH = 1024 };

uint32_t tl_meters_chosen;

static __thread struct {
    uint64_t count;
    uint64_t sp; /* of the outermost allocating call that is under way, or 0 */
} allocations __attribute__((tls_model("initial-exec")));

/* A seccomp filter may kill the program for a system call of ours. */
static uint32_t readable_meters(void) {
    static atomic_bool told;
    if (!(tl_meters_chosen & NEED_SYSTEM_CALLS) || !tl_ring_is_confined()) return tl_meters_chosen;
    if (!told && !atomic_exchange(&told, true))
        tl_ring_write_record(TL_TAG(TL_RECORD_FAULT, TL_FAULT_CONFINED_METER), NULL, 0);
    return tl_meters_chosen & ~(uint32_t)NEED_SYSTEM_CALLS;
}

static uint64_t read_meter(enum tl_span_meter meter) {
    switch (meter) {
    case TL_BY_CYCLES: return tl_ring_now();
    case TL_BY_CPU: return tl_meter_clock(CLOCK_THREAD_CPUTIME_ID);
    case TL_BY_USER: return tl_meter_user_time();
    default: return allocations.count;
    }
}

void tl_meters_record(uint64_t sp, bool begins) {
    if (!tl_ring_arena()) return;
    uint64_t start = tl_ring_now();
    uint32_t meters = readable_meters();
    uint64_t readings[TL_SPAN_METERS] = {0};
    /* The finest meter is read nearest to the call, so that it leaves out the cost of the others. */
    for (unsigned i = 0; i < TL_SPAN_METERS; i++) {
        enum tl_span_meter meter = begins ? TL_SPAN_METERS - 1 - i : i;
        if (meters >> meter & 1) readings[meter] = read_meter(meter);
    }
    tl_ring_send_record(&(struct tl_raw_event){.tag = TL_TAG(TL_RECORD_METERS, meters),
                                               .size = sizeof readings,
                                               .words = {sp, start},
                                               .data = readings});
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
