#include "core/base/intern.h"

#include "core/base/memory.h"

struct tl_intern_entry {
    uint64_t hash, value; /* a value of 0 marks a free entry */
    uint8_t *key;
};

/* The key's entry, or the free one that it would take. */
static struct tl_intern_entry *find(const struct tl_intern *table, const struct tl_key_probe *probe) {
    for (size_t at = probe->hash;; at++) {
        struct tl_intern_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->value || (entry->hash == probe->hash && tl_key_matches(probe, entry->key))) return entry;
    }
}

static void grow(struct tl_intern *table) {
    size_t capacity = table->capacity ? table->capacity * 2 : 16;
    struct tl_intern_entry *entries = tl_alloc(capacity, sizeof *entries);
    for (size_t i = 0; i < table->capacity; i++) {
        if (!table->entries[i].value) continue;
        size_t at = table->entries[i].hash;
        while (entries[at & (capacity - 1)].value) at++;
        entries[at & (capacity - 1)] = table->entries[i];
    }
    tl_free(table->entries);
    table->entries = entries;
    table->capacity = capacity;
}

/* Pulls later entries back over the hole, so that lookups need no tombstones. */
static void remove_at(struct tl_intern *table, size_t hole) {
    size_t mask = table->capacity - 1;
    tl_free(table->entries[hole].key);
    for (size_t at = (hole + 1) & mask; table->entries[at].value; at = (at + 1) & mask) {
        if (((at - table->entries[at].hash) & mask) < ((at - hole) & mask)) continue;
        table->entries[hole] = table->entries[at];
        hole = at;
    }
    table->entries[hole] = (struct tl_intern_entry){0};
    table->count--;
}

/* The key's entry, which gets `value` if it is new. */
static struct tl_intern_entry *enter(struct tl_intern *table, const struct tl_key_probe *probe,
                                     uint64_t value) {
    if (table->count * 4 >= table->capacity * 3) grow(table);
    struct tl_intern_entry *entry = find(table, probe);
    if (entry->value) return entry;
    *entry = (struct tl_intern_entry){probe->hash, value,
                                      tl_key_copy(probe, tl_realloc(NULL, tl_key_size(probe), 1))};
    table->count++;
    return entry;
}

uint64_t tl_intern_get(const struct tl_intern *table, struct tl_key key) {
    if (!table->count) return 0;
    struct tl_key_probe probe;
    tl_key_prepare(&probe, &key);
    return find(table, &probe)->value;
}

void tl_intern_set(struct tl_intern *table, struct tl_key key, uint64_t value) {
    struct tl_key_probe probe;
    tl_key_prepare(&probe, &key);
    if (value) {
        enter(table, &probe, value)->value = value;
    } else if (table->count) {
        const struct tl_intern_entry *entry = find(table, &probe);
        if (entry->value) remove_at(table, (size_t)(entry - table->entries));
    }
}

uint64_t tl_intern(struct tl_intern *table, struct tl_key key) {
    struct tl_key_probe probe;
    tl_key_prepare(&probe, &key);
    return enter(table, &probe, table->count + 1)->value;
}

void tl_intern_release(struct tl_intern *table) {
    for (size_t i = 0; i < table->capacity; i++) tl_free(table->entries[i].key);
    tl_free(table->entries);
    *table = (struct tl_intern){0};
}
