#include "guest/agent/calls/descriptors.h"

#include "core/base/syscall.h"
#include "core/protocol/plan.h"
#include "core/ring/call_records.h"
#include "core/ring/fixed_state.h"
#include "guest/agent/process/tables.h"

enum { SLOT_BITS = 16, FEW_SLOT_BITS = 11, COUNT_BITS = 22 };

/* A count of changes has those that have begun in its high half, and those under way in its low half. */
#define ONE_CHANGE (1ULL << 32)
#define LACKS_PATH (1ULL << TL_DESCRIPTOR_BITS)
#define CHECK_SHIFT (TL_DESCRIPTOR_BITS + 1)

/* Descriptors that share a slot evict each other. */
static struct slot {
    _Atomic uint64_t changes;
    _Atomic uint64_t entry; /* from the lowest bit: the number, LACKS_PATH, and a check */
} * slots;

static unsigned slot_bits;
static _Atomic uint64_t changes_to_all;

bool tl_descriptors_start(bool is_cramped) {
    slot_bits = is_cramped ? FEW_SLOT_BITS : SLOT_BITS;
    slots = tl_table_map(sizeof *slots << slot_bits);
    return slots;
}

static struct slot *slot_of(int fd) {
    return &slots[(unsigned)fd & ((1U << slot_bits) - 1)];
}

static _Atomic uint64_t *changes_of(int fd) {
    return fd == TL_EVERY_DESCRIPTOR ? &changes_to_all : &slot_of(fd)->changes;
}

void tl_descriptor_begin_change(int fd) {
    atomic_fetch_add(changes_of(fd), ONE_CHANGE + 1);
}

void tl_descriptor_end_change(int fd) {
    _Atomic uint64_t *changes = changes_of(fd);
    /* A signal at the wrong moment can have one change ended twice. */
    for (uint64_t seen = *changes;
         seen % ONE_CHANGE && !atomic_compare_exchange_weak(changes, &seen, seen - 1);)
        continue;
}

void tl_descriptor_forget(int fd) {
    atomic_fetch_add(changes_of(fd), ONE_CHANGE);
}

TL_ALWAYS_INLINE uint32_t stamp_of(int fd) {
    uint64_t changes = atomic_load(&changes_to_all) + atomic_load(&slot_of(fd)->changes);
    return changes % ONE_CHANGE ? 0 : (uint32_t)(changes / ONE_CHANGE) + 1;
}

uint32_t tl_descriptor_stamp(int fd) {
    return stamp_of(fd);
}

/* The high bits of an entry that is still true; 0 if none may be kept. */
TL_ALWAYS_INLINE uint64_t check_of(const struct tl_arena *arena, int fd) {
    uint32_t stamp = stamp_of(fd);
    /* A wrong path is worse than a slow program, but a wrong key is merely matched by no wake. */
    bool may_be_stale = arena->closes_unseen && arena->wraps & TL_WRAP_IO && !tl_ring_is_confined();
    if (!stamp || may_be_stale) return 0;
    uint64_t count = (stamp + arena->descriptor_epoch) % (1U << COUNT_BITS);
    return ((uint64_t)((unsigned)fd >> slot_bits) << COUNT_BITS | count) << CHECK_SHIFT | 1ULL << 63;
}

static bool holds(uint64_t entry, uint64_t check) {
    return check && entry >> CHECK_SHIFT == check >> CHECK_SHIFT;
}

/* A child of vfork has this memory, but descriptors of its own. */
static void remember(int fd, uint64_t check, struct tl_described described) {
    const struct tl_ring *ring = tl_ring_current();
    if (!check || !described.number || described.may_change || !ring || ring->lost || !tl_ring_begin_asking())
        return;
    if (TL_SYSCALL(getpid, 0) == tl_ring_fixed_state.process.pid)
        atomic_store(&slot_of(fd)->entry, check | (described.lacks_path ? LACKS_PATH : 0) | described.number);
    tl_ring_end_asking();
}

__attribute__((noinline)) static struct tl_described describe(struct tl_arena *arena, int fd, uint64_t check,
                                                              enum tl_curiosity curiosity) {
    struct tl_described described = tl_describe_descriptor(arena, fd, curiosity, false, 0);
    remember(fd, check, described);
    return described;
}

struct tl_described tl_descriptor_find(struct tl_arena *arena, int fd, enum tl_curiosity curiosity) {
    if (fd < 0) return (struct tl_described){0};
    uint64_t check = check_of(arena, fd), entry = atomic_load(&slot_of(fd)->entry);
    if (TL_UNLIKELY(!holds(entry, check))) return describe(arena, fd, check, curiosity);
    struct tl_described described = {(uint32_t)(entry % LACKS_PATH), .lacks_path = entry & LACKS_PATH};
    if (TL_LIKELY(!described.lacks_path || curiosity != TL_WANT_PATH)) return described;
    tl_descriptor_add_path(arena, fd, described.number);
    return (struct tl_described){.number = described.number};
}

uint32_t tl_descriptor_introduce(struct tl_arena *arena, int fd, uint32_t pair) {
    tl_descriptor_forget(fd);
    uint64_t check = check_of(arena, fd);
    struct tl_described described = tl_describe_descriptor(arena, fd, TL_WANT_PATH, true, pair);
    remember(fd, check, described);
    return described.number;
}

void tl_descriptor_duplicate(struct tl_arena *arena, int original, int copy) {
    tl_descriptor_forget(copy);
    uint64_t check = check_of(arena, copy), entry = atomic_load(&slot_of(original)->entry);
    if (!(arena->wraps & TL_WRAP_IO) && holds(entry, check_of(arena, original)) && !(entry & LACKS_PATH))
        remember(copy, check, (struct tl_described){.number = (uint32_t)(entry % LACKS_PATH)});
}

void tl_descriptor_add_path(struct tl_arena *arena, int fd, uint32_t number) {
    uint64_t check = check_of(arena, fd), entry = check | LACKS_PATH | number;
    if (check && atomic_compare_exchange_strong(&slot_of(fd)->entry, &entry, check | number))
        tl_describe_path(fd, number);
}
