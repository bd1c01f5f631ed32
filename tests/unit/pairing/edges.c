/* The encoder's fast path, against its plain one. */
#include "core/base/compiler.h"
#include "core/format/tick/span_chunk.h"
#include "core/format/tick/span_encoder.h"
#include "rig.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct sink {
    int fd;
    struct tl_writer *writer;
    struct tl_span_encoder *encoder;
};

static struct sink open_sink(void) {
    struct sink sink = {.fd = memfd_create("capture", 0)};
    sink.writer = tl_writer_new(&(struct tl_writer_options){.fd = sink.fd});
    sink.encoder = tl_span_encoder_new(sink.writer, 1);
    return sink;
}

/* Gives all that follows the header, which differs between any two captures. */
static struct tl_buffer close_sink(struct sink sink) {
    tl_span_encoder_close(sink.encoder);
    struct tl_buffer bytes = {0};
    size_t size = tl_writer_size(sink.writer) - sizeof(struct tl_file_header);
    bytes.size = (size_t)pread(sink.fd, tl_buffer_reserve(&bytes, size), size, sizeof(struct tl_file_header));
    tl_writer_free(sink.writer);
    close(sink.fd);
    return bytes;
}

static void compare_with(uint32_t sites) {
    struct sink fast = open_sink();
    struct sink plain = open_sink();
    unsigned seed = sites;
    uint64_t time = 0;
    size_t depth = 0;
    /* Enough to cross the end of a chunk, with recursion and pauses around it. */
    for (size_t done = 0; done < TL_CHUNK_OPS * 3 / 2 || depth;) {
        struct tl_span_edge edges[300];
        size_t count = 0;
        for (size_t wanted = rand_r(&seed) % TL_COUNT(edges); count < wanted; count++, done++) {
            bool begins = !depth || (done < TL_CHUNK_OPS * 3 / 2 && rand_r(&seed) % 2);
            time += rand_r(&seed) % 50;
            edges[count] = (struct tl_span_edge){time, begins ? 1 + rand_r(&seed) % sites : 0};
            depth += begins ? 1 : -1;
            if (begins)
                tl_span_begin(plain.encoder, edges[count].site, time);
            else
                tl_span_end(plain.encoder, time);
        }
        tl_span_edges(fast.encoder, edges, count);
        if (rand_r(&seed) % 16) continue;
        tl_span_pause(fast.encoder, TL_PAUSE_RING_FULL, time, time + 70);
        tl_span_pause(plain.encoder, TL_PAUSE_RING_FULL, time, time + 70);
    }
    struct tl_buffer expected = close_sink(plain);
    struct tl_buffer got = close_sink(fast);
    assert_true(expected.size > TL_CHUNK_OPS);
    assert_int_equal(got.size, expected.size);
    assert_int_equal(memcmp(got.bytes, expected.bytes, got.size), 0);
    tl_buffer_release(&expected);
    tl_buffer_release(&got);
}

static void edges_give_the_same_bytes_as_single_calls(void **state) {
    (void)state;
    compare_with(3);
    compare_with(500);
    compare_with(20000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(edges_give_the_same_bytes_as_single_calls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
