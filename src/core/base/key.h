/* A key made of numbers and texts. Tables keep a copy of it and compare that. Nothing here allocates. */
#ifndef TL_CORE_BASE_KEY_H
#define TL_CORE_BASE_KEY_H

#include "core/base/bytes.h"

#include <stdbool.h>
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

/* A key that is ready to be looked up. The rest of this file is for tables. */
struct tl_key_probe {
    const struct tl_key *key;
    uint64_t hash;
    /* A kept key is this head, a varint for each number and each text's size, and then the texts. */
    size_t head_size;
    uint8_t head[10 * (TL_KEY_NUMBERS + TL_KEY_TEXTS)];
};

void tl_key_prepare(struct tl_key_probe *probe, const struct tl_key *key);
bool tl_key_matches(const struct tl_key_probe *probe, const uint8_t *kept);
/* `kept` needs room for tl_key_size bytes, and is returned. */
uint8_t *tl_key_copy(const struct tl_key_probe *probe, uint8_t *kept);
size_t tl_key_size(const struct tl_key_probe *probe);

#endif
