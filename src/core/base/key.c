#include "core/base/key.h"

#include "core/base/hash.h"

static void add_to_head(struct tl_key_probe *probe, uint64_t number) {
    for (; number >= 0x80; number >>= 7) probe->head[probe->head_size++] = (uint8_t)(number | 0x80);
    probe->head[probe->head_size++] = (uint8_t)number;
}

void tl_key_prepare(struct tl_key_probe *probe, const struct tl_key *key) {
    probe->key = key;
    probe->head_size = 0;
    for (size_t i = 0; i < TL_KEY_NUMBERS; i++) add_to_head(probe, key->numbers[i]);
    for (size_t i = 0; i < TL_KEY_TEXTS; i++) add_to_head(probe, key->texts[i].size);
    probe->hash = tl_hash(0, key->numbers, sizeof key->numbers);
    for (size_t i = 0; i < TL_KEY_TEXTS; i++)
        if (key->texts[i].size) probe->hash = tl_hash(probe->hash, key->texts[i].data, key->texts[i].size);
}

bool tl_key_matches(const struct tl_key_probe *probe, const uint8_t *kept) {
    /* No key's head is a prefix of another's, so this loop stops within the kept head. */
    for (size_t i = 0; i < probe->head_size; i++)
        if (*kept++ != probe->head[i]) return false;
    for (const struct tl_bytes *text = probe->key->texts; text < probe->key->texts + TL_KEY_TEXTS; text++) {
        if (text->size && memcmp(kept, text->data, text->size) != 0) return false;
        kept += text->size;
    }
    return true;
}

size_t tl_key_size(const struct tl_key_probe *probe) {
    size_t size = probe->head_size;
    for (size_t i = 0; i < TL_KEY_TEXTS; i++) size += probe->key->texts[i].size;
    return size;
}

uint8_t *tl_key_copy(const struct tl_key_probe *probe, uint8_t *kept) {
    const struct tl_bytes *texts = probe->key->texts;
    uint8_t *end = mempcpy(kept, probe->head, probe->head_size);
    for (size_t i = 0; i < TL_KEY_TEXTS; i++)
        if (texts[i].size) end = mempcpy(end, texts[i].data, texts[i].size);
    return kept;
}
