#include "core/capture/compression.h"

#include "core/base/memory.h"

#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include <zstd.h>

enum { LEVEL = 1, NOISE_STRIDE = 2048 };

struct tl_compressor {
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
};

static void release(void *compressor) {
    ZSTD_freeCCtx(((struct tl_compressor *)compressor)->packer);
    ZSTD_freeDCtx(((struct tl_compressor *)compressor)->unpacker);
}

struct tl_compressor *tl_compressor_new(void) {
    struct tl_compressor *compressor = TL_NEW(struct tl_compressor);
    tl_release_with(compressor, release);
    return compressor;
}

void tl_compressor_free(struct tl_compressor *compressor) {
    if (compressor) release(compressor);
    tl_free(compressor);
}

/* Looks for matches only now and then, which is over twice as fast and loses little on data that hardly
 * repeats. */
static size_t compress_noise(ZSTD_CCtx *packer, void *out, size_t capacity, const void *in, size_t size) {
    ZSTD_CCtx_reset(packer, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_targetLength, NOISE_STRIDE);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_hashLog, 6);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_literalCompressionMode, 1); /* which a stride would switch off */
    return ZSTD_compress2(packer, out, capacity, in, size);
}

size_t tl_compress(void *compressor, void *out, size_t capacity, const void *in, size_t size, bool is_noise) {
    ZSTD_CCtx **packer = &((struct tl_compressor *)compressor)->packer;
    if (!*packer) *packer = ZSTD_createCCtx();
    if (!*packer) return 0;
    size_t result = is_noise ? compress_noise(*packer, out, capacity, in, size)
                             : ZSTD_compressCCtx(*packer, out, capacity, in, size, LEVEL);
    return ZSTD_isError(result) ? 0 : result;
}

size_t tl_decompress(void *compressor, void *out, size_t capacity, const void *in, size_t size) {
    ZSTD_DCtx **unpacker = &((struct tl_compressor *)compressor)->unpacker;
    if (!*unpacker) *unpacker = tl_must(ZSTD_createDCtx());
    size_t result = ZSTD_decompressDCtx(*unpacker, out, capacity, in, size);
    return ZSTD_isError(result) ? 0 : result;
}
