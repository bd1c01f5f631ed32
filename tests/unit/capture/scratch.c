#include "scratch.h"

#include <sys/mman.h>
#include <unistd.h>

struct scratch scratch_begin_with(enum tl_clock clock, bool compressed) {
    struct scratch scratch = {.fd = memfd_create("capture", 0), .compressor = tl_compressor_new()};
    scratch.writer = tl_writer_new(&(struct tl_writer_options){.fd = scratch.fd,
                                                               .compress = compressed ? tl_compress : NULL,
                                                               .compress_context = scratch.compressor,
                                                               .clock = clock});
    return scratch;
}

struct scratch scratch_begin(void) {
    return scratch_begin_with(TL_CLOCK_MONOTONIC, true);
}

struct tl_buffer scratch_bytes(struct scratch *scratch) {
    assert_int_equal(tl_writer_finish(scratch->writer), 0);
    struct tl_buffer bytes = {0};
    size_t size = tl_writer_size(scratch->writer);
    assert_int_equal(pread(scratch->fd, tl_buffer_reserve(&bytes, size), size, 0), size);
    bytes.size = size;
    tl_writer_free(scratch->writer);
    tl_compressor_free(scratch->compressor);
    close(scratch->fd);
    return bytes;
}

struct tl_capture *scratch_capture(struct scratch *scratch) {
    struct tl_buffer bytes = scratch_bytes(scratch);
    struct tl_capture *capture = open_bytes(bytes.bytes, bytes.size);
    tl_buffer_release(&bytes);
    return capture;
}

int try_bytes(const void *bytes, size_t size, struct tl_capture **capture, struct tl_error *error) {
    int fd = memfd_create("capture", 0);
    assert_int_equal(write(fd, bytes, size), size);
    return tl_capture_open_fd(fd, "sample", capture, error);
}

struct tl_capture *open_bytes(const void *bytes, size_t size) {
    struct tl_capture *capture = NULL;
    struct tl_error error;
    if (try_bytes(bytes, size, &capture, &error)) fail_msg("%s", error.message);
    return capture;
}

uint64_t random_below(uint64_t *seed, uint64_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint64_t)((__uint128_t)*seed * limit >> 64);
}
