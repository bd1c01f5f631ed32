/* What a reader that needs just libc links instead of zstd and the importers: it reads only uncompressed
 * captures, and takes compressed chunks for damaged. */
#include "core/capture/compression.h"
#include "core/capture/import.h"

struct tl_compressor *tl_compressor_new(void) {
    return NULL;
}

void tl_compressor_free(struct tl_compressor *compressor) {
    (void)compressor;
}

size_t tl_decompress(void *compressor, void *out, size_t capacity, const void *in, size_t size) {
    (void)compressor, (void)out, (void)capacity, (void)in, (void)size;
    return 0;
}

int tl_import_if_foreign(int fd, const char *name, struct tl_error *error) {
    (void)name, (void)error;
    return fd;
}
