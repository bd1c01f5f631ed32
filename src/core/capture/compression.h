/* zstd, in the shape of the format's callbacks. One thread at a time. */
#ifndef TL_CORE_CAPTURE_COMPRESSION_H
#define TL_CORE_CAPTURE_COMPRESSION_H

#include <stdbool.h>
#include <stddef.h>

struct tl_compressor;

struct tl_compressor *tl_compressor_new(void);
void tl_compressor_free(struct tl_compressor *compressor);

/* Both take a tl_compressor, and return the size of their output, or 0 for failure. */
size_t tl_compress(void *compressor, void *out, size_t capacity, const void *in, size_t size, bool is_noise);
size_t tl_decompress(void *compressor, void *out, size_t capacity, const void *in, size_t size);

#endif
