#include "guest/agent/io/descriptors.h"

#include "core/base/decimal.h"
#include "core/base/syscall.h"
#include "core/ring/fixed_state.h"
#include "guest/agent/process/tables.h"
#include "guest/patch/bare.h"

#include <fcntl.h>

enum { SLOTS = 4096 };

/* A stamp counts the changes that have begun in its high half, and those under way in its low half. */
#define ONE_CHANGE (1ULL << 32)

/* Descriptors that share a slot evict each other. */
static struct slot {
    _Atomic uint64_t changes;
    _Atomic uint32_t version; /* odd while the rest is being written */
    _Atomic uint32_t size;
    _Atomic uint64_t key; /* the descriptor's stamp when it was named, and in the low half 1 more than it */
    _Atomic uint64_t words[TL_SHORT_PATH_WORDS];
} * slots;

static _Atomic uint64_t changes_to_all;

bool tl_descriptors_start(void) {
    slots = tl_table_map(SLOTS * sizeof *slots);
    return slots;
}

static struct slot *slot_of(int fd) {
    return &slots[(unsigned)fd % SLOTS];
}

static uint64_t stamp_of(int fd) {
    return atomic_load(&changes_to_all) + atomic_load(&slot_of(fd)->changes);
}

static bool is_settled(uint64_t stamp) {
    return stamp % ONE_CHANGE == 0;
}

static _Atomic uint64_t *changes_of(int fd) {
    return fd == TL_EVERY_DESCRIPTOR ? &changes_to_all : &slot_of(fd)->changes;
}

void tl_descriptor_begin_change(int fd) {
    atomic_fetch_add(changes_of(fd), ONE_CHANGE + 1);
}

void tl_descriptor_end_change(int fd) {
    atomic_fetch_sub(changes_of(fd), 1);
}

size_t tl_descriptor_read_link(int fd, void *text, size_t room) {
    if (fd < 0 || tl_ring_is_confined()) return 0;
    char link[40];
    *tl_spell_decimal(tl_append(link, "/proc/thread-self/fd/"), (uint64_t)fd) = '\0';
    long size = TL_SYSCALL(readlinkat, AT_FDCWD, (long)link, (long)text, (long)room);
    return size < 0 ? 0 : (size_t)size;
}

static bool recall(const struct slot *slot, uint64_t key, struct tl_descriptor_name *name) {
    uint32_t version = atomic_load(&slot->version);
    if (version % 2 || atomic_load(&slot->key) != key) return false;
    name->size = atomic_load(&slot->size);
    for (size_t i = 0; i * sizeof(uint64_t) < name->size; i++) name->words[i] = atomic_load(&slot->words[i]);
    return atomic_load(&slot->version) == version;
}

static void remember(struct slot *slot, uint64_t key, const struct tl_descriptor_name *name) {
    uint32_t version = atomic_load(&slot->version);
    if (version % 2 || !atomic_compare_exchange_strong(&slot->version, &version, version + 1)) return;
    /* Each pairs with its load in recall, which therefore sees the odd version too. */
    atomic_store_explicit(&slot->key, key, memory_order_release);
    atomic_store_explicit(&slot->size, name->size, memory_order_release);
    for (size_t i = 0; i * sizeof(uint64_t) < name->size; i++)
        atomic_store_explicit(&slot->words[i], name->words[i], memory_order_release);
    atomic_store(&slot->version, version + 2);
}

static void ask(int fd, struct tl_descriptor_name *name) {
    for (size_t i = 0; i < TL_SHORT_PATH_WORDS; i++) name->words[i] = 0;
    name->size = (uint32_t)tl_descriptor_read_link(fd, name->words, sizeof name->words);
}

void tl_descriptor_name(int fd, struct tl_descriptor_name *name, bool closes_unseen) {
    name->stamp = stamp_of(fd);
    uint64_t key = name->stamp + (uint32_t)fd + 1;
    bool may_be_stale = closes_unseen && !tl_ring_is_confined();
    if (fd >= 0 && is_settled(name->stamp) && !may_be_stale && recall(slot_of(fd), key, name)) return;
    ask(fd, name);
    if (may_be_stale) return;
    /* A child of vfork has this memory, but descriptors of its own. */
    if (name->size && is_settled(name->stamp) && TL_SYSCALL(getpid, 0) == tl_ring_fixed_state.process.pid)
        remember(slot_of(fd), key, name);
}

/* This is not inline, so that its stack is not held while the thread is blocked. */
__attribute__((noinline)) static bool has_name(int fd, const struct tl_descriptor_name *name) {
    struct tl_descriptor_name now;
    ask(fd, &now);
    bool same = now.size == name->size;
    for (size_t i = 0; same && i * sizeof(uint64_t) < now.size; i++) same = now.words[i] == name->words[i];
    return same;
}

bool tl_descriptor_still_is(int fd, const struct tl_descriptor_name *name) {
    return (is_settled(name->stamp) && stamp_of(fd) == name->stamp) || has_name(fd, name);
}
