#include "core/base/crc32c.h"

#include "core/base/cpu.h"

#include <string.h>

TL_USES_CRC uint32_t tl_crc32c(const void *bytes, size_t size) {
    const uint8_t *at = bytes;
    uint64_t crc = UINT32_MAX;
    for (uint64_t word; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        crc = tl_crc32c_word(crc, word);
    }
    for (; size; size--) crc = tl_crc32c_byte((uint32_t)crc, *at++);
    return ~(uint32_t)crc;
}
