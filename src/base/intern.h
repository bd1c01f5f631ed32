/*
 * A hash table from compound keys to non-zero 64-bit values. It copies its keys and compares them whole, so two
 * keys never share an entry, whatever their hashes. All zeros is an empty table. For a key of 64 bits, see map.h.
 */
#ifndef TL_BASE_INTERN_H
#define TL_BASE_INTERN_H

#include "base/bytes.h"

#include <stdint.h>
#include <string.h>

enum { TL_KEY_NUMBERS = 4, TL_KEY_TEXTS = 4 };

/* Leave out the parts that a table does not need: `(struct tl_key){{process, line}, {tl_key_text(name)}}`. */
struct tl_key {
    uint64_t numbers[TL_KEY_NUMBERS];
    struct tl_bytes texts[TL_KEY_TEXTS]; /* any bytes; lent for the call */
};

static inline struct tl_bytes tl_key_bytes(const void *bytes, size_t size) {
    return (struct tl_bytes){bytes, size};
}

static inline struct tl_bytes tl_key_text(const char *text) {
    return tl_key_bytes(text, strlen(text));
}

static inline struct tl_key tl_text_key(const char *text) {
    return (struct tl_key){.texts = {tl_key_text(text)}};
}

struct tl_intern {
    struct tl_intern_entry *entries;
    size_t count, capacity;
};

/* 0 if the key is absent. */
uint64_t tl_intern_get(const struct tl_intern *table, struct tl_key key);
/* A value of 0 removes the key. */
void tl_intern_set(struct tl_intern *table, struct tl_key key, uint64_t value);
/* Numbers the keys from 1, in the order in which they first come. For a table that nothing is removed from. */
uint64_t tl_intern(struct tl_intern *table, struct tl_key key);
void tl_intern_release(struct tl_intern *table);

#endif
