#include "base/intern.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdbool.h>

/* A key is kept as a varint for each number and each text's size, and then the texts. */
struct tl_intern_entry {
    uint64_t hash, value; /* a value of 0 marks a free entry */
    uint8_t *key;
};

struct lookup {
    const struct tl_key *key;
    uint64_t hash;
    size_t head_size;
    uint8_t head[10 * (TL_KEY_NUMBERS + TL_KEY_TEXTS)];
};

static void add_to_head(struct lookup *lookup, uint64_t number) {
    for (; number >= 0x80; number >>= 7) lookup->head[lookup->head_size++] = (uint8_t)(number | 0x80);
    lookup->head[lookup->head_size++] = (uint8_t)number;
}

static void prepare(struct lookup *lookup, const struct tl_key *key) {
    lookup->key = key;
    lookup->head_size = 0;
    for (size_t i = 0; i < TL_KEY_NUMBERS; i++) add_to_head(lookup, key->numbers[i]);
    for (size_t i = 0; i < TL_KEY_TEXTS; i++) add_to_head(lookup, key->texts[i].size);
    lookup->hash = tl_hash(0, key->numbers, sizeof key->numbers);
    for (size_t i = 0; i < TL_KEY_TEXTS; i++)
        if (key->texts[i].size) lookup->hash = tl_hash(lookup->hash, key->texts[i].data, key->texts[i].size);
}

static bool is_same(const uint8_t *kept, const struct lookup *lookup) {
    /* No head is the start of another, so this stops within the kept one. */
    for (size_t i = 0; i < lookup->head_size; i++)
        if (*kept++ != lookup->head[i]) return false;
    for (const struct tl_bytes *text = lookup->key->texts; text < lookup->key->texts + TL_KEY_TEXTS; text++) {
        if (text->size && memcmp(kept, text->data, text->size) != 0) return false;
        kept += text->size;
    }
    return true;
}

static uint8_t *copy_key(const struct lookup *lookup) {
    const struct tl_bytes *texts = lookup->key->texts;
    size_t size = lookup->head_size;
    for (size_t i = 0; i < TL_KEY_TEXTS; i++) size += texts[i].size;
    uint8_t *copy = tl_realloc(NULL, size, 1), *end = mempcpy(copy, lookup->head, lookup->head_size);
    for (size_t i = 0; i < TL_KEY_TEXTS; i++)
        if (texts[i].size) end = mempcpy(end, texts[i].data, texts[i].size);
    return copy;
}

/* The key's entry, or the free one that it would take. */
static struct tl_intern_entry *probe(const struct tl_intern *table, const struct lookup *lookup) {
    for (size_t at = lookup->hash;; at++) {
        struct tl_intern_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->value || (entry->hash == lookup->hash && is_same(entry->key, lookup))) return entry;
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
static struct tl_intern_entry *enter(struct tl_intern *table, const struct lookup *lookup, uint64_t value) {
    if (table->count * 4 >= table->capacity * 3) grow(table);
    struct tl_intern_entry *entry = probe(table, lookup);
    if (entry->value) return entry;
    *entry = (struct tl_intern_entry){lookup->hash, value, copy_key(lookup)};
    table->count++;
    return entry;
}

uint64_t tl_intern_get(const struct tl_intern *table, struct tl_key key) {
    if (!table->count) return 0;
    struct lookup lookup;
    prepare(&lookup, &key);
    return probe(table, &lookup)->value;
}

void tl_intern_set(struct tl_intern *table, struct tl_key key, uint64_t value) {
    struct lookup lookup;
    prepare(&lookup, &key);
    if (value) {
        enter(table, &lookup, value)->value = value;
    } else if (table->count) {
        const struct tl_intern_entry *entry = probe(table, &lookup);
        if (entry->value) remove_at(table, (size_t)(entry - table->entries));
    }
}

uint64_t tl_intern(struct tl_intern *table, struct tl_key key) {
    struct lookup lookup;
    prepare(&lookup, &key);
    return enter(table, &lookup, table->count + 1)->value;
}

void tl_intern_release(struct tl_intern *table) {
    for (size_t i = 0; i < table->capacity; i++) tl_free(table->entries[i].key);
    tl_free(table->entries);
    *table = (struct tl_intern){0};
}
