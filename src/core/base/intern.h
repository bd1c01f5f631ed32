/*
 * A hash table from compound keys to non-zero 64-bit values. It copies its keys and compares them whole, so
 * two keys never share an entry, whatever their hashes. All zeros is an empty table. For a key of 64 bits,
 * see map.h.
 */
#ifndef TL_CORE_BASE_INTERN_H
#define TL_CORE_BASE_INTERN_H

#include "core/base/key.h"

struct tl_intern {
    struct tl_intern_entry *entries;
    size_t count, capacity;
};

/* 0 if the key is absent. */
uint64_t tl_intern_get(const struct tl_intern *table, struct tl_key key);
/* A value of 0 removes the key. */
void tl_intern_set(struct tl_intern *table, struct tl_key key, uint64_t value);
/* Numbers the keys from 1, in the order in which they first come. For a table that nothing is removed from.
 */
uint64_t tl_intern(struct tl_intern *table, struct tl_key key);
void tl_intern_release(struct tl_intern *table);

#endif
