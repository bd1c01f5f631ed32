/* The exporter as a profiled program uses it: on an uncompressed capture, linked without zstd. */
#include "core/format/tick/span_encoder.h"
#include "core/prof_export/export.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { FRAME = 1, MADE, CHILD, ORIGIN = 1000, TID = 77, CHILDREN = 20000 /* more than are buffered */ };

/* A finished frame with one child, and then an unfinished one with many. */
static int make_capture(void **state) {
    int fd = memfd_create("capture", 0);
    struct tl_writer *writer = tl_writer_new(&(struct tl_writer_options){fd, .start = {ORIGIN, ORIGIN}});
    tl_write_thread(writer, &(struct tl_thread_record){1, .tid = TID});
    tl_write_site(writer, &(struct tl_site){FRAME, TL_SITE_ZONE, .name = "frame"});
    tl_write_site(writer, &(struct tl_site){MADE, TL_SITE_ZONE, .name = "made", .parent = FRAME});
    tl_write_site(writer, &(struct tl_site){CHILD, TL_SITE_ZONE, .name = "child"});
    struct tl_span_encoder *encoder = tl_span_encoder_new(writer, 1);
    tl_span_edges(encoder, (struct tl_span_edge[]){{1, MADE}, {2, CHILD}, {3, 0}, {4, 0}, {5, FRAME}}, 5);
    for (uint64_t time = 6; time < 6 + 2 * CHILDREN; time += 2)
        tl_span_edges(encoder, (struct tl_span_edge[]){{time, CHILD}, {time + 1, 0}}, 2);
    tl_span_abandon(encoder, 6 + 2 * CHILDREN);
    tl_span_encoder_close(encoder);
    int status = tl_writer_finish(writer);
    tl_writer_free(writer);
    return status ? status : tl_capture_open_fd(fd, "capture", (struct tl_capture **)state, NULL);
}

static int close_capture(void **state) {
    tl_capture_close(*state);
    return 0;
}

static bool next_switch(void *context, uint32_t tid, size_t index, struct tl_prof_switch *found) {
    (void)context;
    *found = (struct tl_prof_switch){ORIGIN + 2, ORIGIN + 3, 78, "rival"};
    return tid == TID && index == 0;
}

static struct tl_cursor take_sized(struct tl_cursor *in) {
    return tl_take_cursor(in, tl_take_u16(in));
}

static void assert_block(struct tl_cursor *in, uint64_t begin, uint32_t descriptor, const char *name) {
    struct tl_cursor bytes = take_sized(in);
    struct tl_prof_record record = tl_prof_take_record(&bytes);
    assert_int_equal(record.begin, ORIGIN + begin);
    assert_int_equal(record.descriptor, descriptor);
    assert_string_equal(record.name, name);
}

static void unfinished_frames_are_kept_by_default(void **state) {
    int fd = memfd_create("prof", 0);
    assert_int_equal(tl_export_easy(*state, fd, &(struct tl_easy_options){0}, NULL), 3 + CHILDREN);
    close(fd);
}

static void a_dump_has_finished_frames_and_the_given_switches(void **state) {
    int fd = memfd_create("prof", 0);
    struct tl_easy_options options = {.finished_frames_only = true, .next_switch = next_switch};
    assert_int_equal(tl_export_easy(*state, fd, &options, NULL), 3);
    uint8_t file[1024];
    struct tl_cursor in = tl_cursor_over(file, (size_t)pread(fd, file, sizeof file, 0));
    close(fd);

    assert_int_equal(tl_prof_take_header(&in).descriptors, 2);
    take_sized(&in);
    struct tl_cursor bytes = take_sized(&in);
    assert_string_equal(tl_prof_take_descriptor(&bytes).name, "child");
    assert_int_equal(tl_take_u64(&in), TID);
    take_sized(&in);
    assert_int_equal(tl_take_u32(&in), 1);
    bytes = take_sized(&in);
    assert_string_equal(tl_prof_take_switch(&bytes, TL_PROF_VERSION(2, 1, 0)).next_name, "rival");
    assert_int_equal(tl_take_u32(&in), 2);
    assert_block(&in, 2, 1, "");
    assert_block(&in, 1, 0, "made");
    assert_int_equal(tl_take_u32(&in), TL_PROF_SIGNATURE);
    assert_int_equal(in.left, 0);
}

/* Thread 2 has too many bytes of events for the index to keep, and 3 and 4 too many to keep together. */
static void each_thread_gets_its_own_events_however_many(void **state) {
    (void)state;
    static const uint8_t data[32000];
    static const uint64_t counts[] = {3, 1, 600, 300, 300, 0, 2}; /* by thread */
    int fd = memfd_create("capture", 0);
    struct tl_writer *writer = tl_writer_new(&(struct tl_writer_options){.fd = fd});
    for (uint32_t id = 1; id < TL_COUNT(counts); id++)
        tl_write_thread(writer, &(struct tl_thread_record){.id = id, .tid = id});
    tl_write_site(writer, &(struct tl_site){1, TL_SITE_LABEL, .name = "value"});
    for (uint64_t time = 0; time < counts[2]; time++)
        for (uint32_t id = 0; id < TL_COUNT(counts); id++)
            if (time < counts[id])
                tl_write_event(
                    writer, &(struct tl_event){TL_EVENT_VALUE, .thread = id, .time = time,
                                               .value = {1, .type = TL_VALUE_U8, .flags = TL_VALUE_IS_ARRAY,
                                                         .id = id, .data = {data, sizeof data}}});
    assert_int_equal(tl_writer_finish(writer), 0);
    tl_writer_free(writer);
    struct tl_capture *capture = NULL;
    assert_int_equal(tl_capture_open_fd(fd, "capture", &capture, NULL), 0);

    int out = memfd_create("prof", 0);
    assert_true(tl_export_easy(capture, out, &(struct tl_easy_options){0}, NULL) > 0);
    size_t size = (size_t)lseek(out, 0, SEEK_END);
    void *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, out, 0);
    struct tl_cursor in = tl_cursor_over(file, size);
    struct tl_prof_header header = tl_prof_take_header(&in);
    assert_int_equal(header.threads, TL_COUNT(counts));
    while (header.descriptors--) take_sized(&in);
    while (header.threads--) {
        uint64_t tid = tl_take_u64(&in);
        take_sized(&in);
        assert_true(tid < TL_COUNT(counts) && tl_take_u32(&in) == 0 && tl_take_u32(&in) == counts[tid]);
        for (uint64_t time = 0; time < counts[tid]; time++) {
            struct tl_cursor bytes = take_sized(&in);
            assert_true(bytes.left > sizeof data && tl_prof_take_record(&bytes).begin == time);
        }
    }
    munmap(file, size);
    close(out);
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unfinished_frames_are_kept_by_default),
        cmocka_unit_test(each_thread_gets_its_own_events_however_many),
        cmocka_unit_test(a_dump_has_finished_frames_and_the_given_switches),
    };
    return cmocka_run_group_tests(tests, make_capture, close_capture);
}
