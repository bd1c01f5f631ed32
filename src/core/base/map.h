/* A hash table from 64-bit keys to non-zero 64-bit values. All zeros is an empty one. A key must be the
 * identity itself, never a hash of it: see intern.h. */
#ifndef TL_CORE_BASE_MAP_H
#define TL_CORE_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct tl_map_entry {
    uint64_t key, value; /* a value of 0 marks a free entry */
};

struct tl_map {
    struct tl_map_entry *entries;
    size_t count, capacity;
};

/* 0 if the key is absent. */
uint64_t tl_map_get(const struct tl_map *map, uint64_t key);
/* A value of 0 removes the key. */
void tl_map_set(struct tl_map *map, uint64_t key, uint64_t value);
void tl_map_release(struct tl_map *map);

#endif
