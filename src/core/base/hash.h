/* A hash chooses a place in a table. It is never an identity: intern.h has the table that compares keys. */
#ifndef TL_CORE_BASE_HASH_H
#define TL_CORE_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Pass an earlier result as `seed` to hash several pieces, else 0. Results differ between builds. */
uint64_t tl_hash(uint64_t seed, const void *bytes, size_t size);

#endif
