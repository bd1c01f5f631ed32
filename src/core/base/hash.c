#include "core/base/hash.h"

#ifdef TL_ZONES_ONLY
#include "core/base/crc32c.h"

/* libtickline alone must build with nothing but a C compiler. */
uint64_t tl_hash(uint64_t seed, const void *bytes, size_t size) {
    uint64_t mixed = (seed + tl_crc32c(bytes, size) + size) * 0x9e3779b97f4a7c15U;
    return mixed ^ mixed >> 32;
}
#else
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tl_hash(uint64_t seed, const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}
#endif
