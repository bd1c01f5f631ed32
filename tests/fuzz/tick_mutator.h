/* Changes a .tick file inside its chunks and compressed blocks, and then mends the sizes, checksums and
 * index, which would otherwise stop nearly every change before it reached a decoder. */
#ifndef FUZZ_TICK_MUTATOR_H
#define FUZZ_TICK_MUTATOR_H

#include <stddef.h>
#include <stdint.h>

size_t mutate_tick(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);

#endif
