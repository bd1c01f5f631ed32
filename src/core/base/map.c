#include "core/base/map.h"

#include "core/base/memory.h"

static size_t home_of(const struct tl_map *map, uint64_t key) {
    return (size_t)((key * 0x9e3779b97f4a7c15U) >> (__builtin_clzll(map->capacity) + 1));
}

static struct tl_map_entry *probe(const struct tl_map *map, uint64_t key) {
    size_t at = home_of(map, key);
    while (map->entries[at].value && map->entries[at].key != key) at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

uint64_t tl_map_get(const struct tl_map *map, uint64_t key) {
    return map->count ? probe(map, key)->value : 0;
}

static void grow(struct tl_map *map) {
    struct tl_map old = *map;
    size_t capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = tl_alloc(capacity, sizeof *map->entries);
    map->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value) *probe(map, old.entries[i].key) = old.entries[i];
    tl_free(old.entries);
}

/* Pulls later entries back over the hole, so that lookups need no tombstones. */
static void remove_at(struct tl_map *map, size_t hole) {
    size_t mask = map->capacity - 1;
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) < ((at - hole) & mask)) continue;
        map->entries[hole] = map->entries[at];
        hole = at;
    }
    map->entries[hole].value = 0;
    map->count--;
}

void tl_map_set(struct tl_map *map, uint64_t key, uint64_t value) {
    if (!value) {
        if (tl_map_get(map, key)) remove_at(map, (size_t)(probe(map, key) - map->entries));
        return;
    }
    if (map->count * 2 >= map->capacity) grow(map);
    struct tl_map_entry *entry = probe(map, key);
    map->count += !entry->value;
    *entry = (struct tl_map_entry){key, value};
}

void tl_map_release(struct tl_map *map) {
    tl_free(map->entries);
    *map = (struct tl_map){0};
}
