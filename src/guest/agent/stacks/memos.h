/* Recognises a stack without unwinding it. A walk's course depends only on where it starts and on the words
 * that it reads, so if those are as they were, the stack is the same. Any thread.
 */
#ifndef TL_GUEST_AGENT_STACKS_MEMOS_H
#define TL_GUEST_AGENT_STACKS_MEMOS_H

#include "core/base/compiler.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { TL_MEMO_WORDS = 126, TL_MEMO_SET_BITS = 8, TL_MEMO_WAYS = 4 };

struct tl_stack_word {
    uint64_t address, value;
};

struct tl_walk_memo {
    _Atomic uint32_t version; /* odd while it is written */
    _Atomic uint32_t stack, count, generation;
    _Atomic uint64_t start;
    uint64_t unused;
    struct {
        _Atomic uint64_t address, value;
    } words[TL_MEMO_WORDS];
};

/* Set the first two, and zero the rest and the sets. */
struct tl_memos {
    struct tl_walk_memo (*sets)[TL_MEMO_WAYS];
    size_t set_mask; /* one less than their number, which is a power of two */
    _Alignas(64) _Atomic uint8_t turns[1 << TL_MEMO_SET_BITS];
};

/* Where a walk starts: a return address on the stack. Memos of another generation do not count. */
struct tl_memo_key {
    const uint64_t *start;
    uint32_t generation;
};

static inline size_t tl_memo_set(struct tl_memo_key key) {
    return ((uintptr_t)key.start << 20 ^ *key.start) * 0x9e3779b97f4a7c15 >> (64 - TL_MEMO_SET_BITS);
}

/* Words are compared in the order of the walk, so none is read that a walk would not read. Each acquire load
 * pairs with a release store in tl_memo_add: whoever sees a later memo's field sees its version too. */
static inline uint32_t tl_memo_match(const struct tl_walk_memo *memo, struct tl_memo_key key) {
    uint32_t version = atomic_load_explicit(&memo->version, memory_order_acquire);
    if (memo->start != (uintptr_t)key.start || memo->generation != key.generation || version & 1) return 0;
    uint32_t stack = memo->stack;
    for (size_t i = 0, count = memo->count; i < count; i++) {
        uint64_t address = memo->words[i].address, value = memo->words[i].value;
        if (memo->version != version || *(const uint64_t *)address != value) return 0;
    }
    return stack;
}

/* The stack's number, or 0. */
static inline uint32_t tl_memo_find(const struct tl_memos *memos, struct tl_memo_key key) {
    const struct tl_walk_memo *set = memos->sets[tl_memo_set(key) & memos->set_mask];
    uint32_t stack = 0;
    for (size_t way = 0; way < TL_MEMO_WAYS && !stack; way++) stack = tl_memo_match(&set[way], key);
    return stack;
}

/* `count` is from 1 to TL_MEMO_WORDS. */
static inline void tl_memo_add(struct tl_memos *memos, struct tl_memo_key key,
                               const struct tl_stack_word *words, size_t count, uint32_t stack) {
    size_t set = tl_memo_set(key) & memos->set_mask;
    struct tl_walk_memo *memo = &memos->sets[set][atomic_fetch_add(&memos->turns[set], 1) % TL_MEMO_WAYS];
    uint32_t version = memo->version & ~1U;
    if (!atomic_compare_exchange_strong(&memo->version, &version, version + 1)) return;
    atomic_store_explicit(&memo->start, (uintptr_t)key.start, memory_order_release);
    atomic_store_explicit(&memo->generation, key.generation, memory_order_release);
    atomic_store_explicit(&memo->stack, stack, memory_order_release);
    atomic_store_explicit(&memo->count, (uint32_t)count, memory_order_release);
    for (size_t i = 0; i < count; i++) {
        atomic_store_explicit(&memo->words[i].address, words[i].address, memory_order_release);
        atomic_store_explicit(&memo->words[i].value, words[i].value, memory_order_release);
    }
    atomic_store_explicit(&memo->version, version + 2, memory_order_release);
}

#endif
