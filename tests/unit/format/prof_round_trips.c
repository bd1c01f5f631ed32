/* What is written in easy_profiler's file format and protocol comes back. */
#include "core/format/prof/file.h"
#include "core/format/prof/protocol.h"
#include "drawn.h"

#define VERSION TL_PROF_VERSION(2, 1, 0)

static void describe_header(struct tl_prof_header *want, const struct tl_prof_header *got) {
    IS(version, VERSION), NUMBER(pid), NUMBER(frequency), NUMBER(begin), NUMBER(end), NUMBER(record_bytes);
    NUMBER(descriptor_bytes), NUMBER(records), NUMBER(descriptors), NUMBER(threads), NUMBER(bookmarks);
}

static void describe_descriptor(struct tl_prof_descriptor *want, const struct tl_prof_descriptor *got) {
    NUMBER(id), NUMBER(line), IS(colour, 1 + draw_bits(31)), IS(type, below(TL_PROF_VALUE + 1)),
        NUMBER(status);
    TEXT(name), TEXT(file);
}

static void describe_record(struct tl_prof_record *want, const struct tl_prof_record *got, bool is_value) {
    NUMBER(begin), NUMBER(end), NUMBER(descriptor);
    if (is_value)
        NUMBER(value.type), IS(value.is_array, below(2)), NUMBER(value.id), BYTES(value);
    else
        TEXT(name);
}

static void describe_switch(struct tl_prof_switch *want, const struct tl_prof_switch *got) {
    NUMBER(begin), NUMBER(end), NUMBER(next_tid), TEXT(next_name);
}

static void describe_bookmark(struct tl_prof_bookmark *want, const struct tl_prof_bookmark *got) {
    NUMBER(ns), NUMBER(colour), TEXT(text);
}

struct parts {
    struct tl_prof_header header;
    struct tl_prof_descriptor descriptor;
    struct tl_prof_record block, value;
    struct tl_prof_switch wait;
    struct tl_prof_bookmark bookmark;
};

static void describe_parts(struct parts *want, const struct parts *got) {
    describe_header(&want->header, got ? &got->header : NULL);
    describe_descriptor(&want->descriptor, got ? &got->descriptor : NULL);
    describe_record(&want->block, got ? &got->block : NULL, false);
    describe_record(&want->value, got ? &got->value : NULL, true);
    describe_switch(&want->wait, got ? &got->wait : NULL);
    describe_bookmark(&want->bookmark, got ? &got->bookmark : NULL);
}

static void the_parts_of_a_file_come_back(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct parts want = {0}, got = {0};
        struct tl_buffer out = {0};
        describe_parts(&want, NULL);
        tl_prof_put_header(&out, &want.header);
        size_t sizes[5];
        sizes[0] = tl_prof_put_descriptor(&out, &want.descriptor);
        sizes[1] = tl_prof_put_record(&out, &want.block, false);
        sizes[2] = tl_prof_put_record(&out, &want.value, true);
        sizes[3] = tl_prof_put_switch(&out, &want.wait);
        sizes[4] = tl_prof_put_bookmark(&out, &want.bookmark);

        struct tl_cursor in = tl_cursor_over(out.bytes, out.size), records[TL_COUNT(sizes)];
        got.header = tl_prof_take_header(&in);
        for (size_t i = 0; i < TL_COUNT(sizes); i++) {
            assert_int_equal(tl_take_u16(&in), sizes[i]);
            records[i] = tl_take_cursor(&in, sizes[i]);
        }
        got.descriptor = tl_prof_take_descriptor(&records[0]);
        got.block = tl_prof_take_record(&records[1]);
        got.value = tl_prof_take_record(&records[2]);
        got.value.value = tl_prof_take_value(&records[2]);
        got.wait = tl_prof_take_switch(&records[3], VERSION);
        got.bookmark = tl_prof_take_bookmark(&records[4]);
        for (size_t i = 0; i < TL_COUNT(sizes); i++) assert_false(records[i].left || records[i].failed);
        assert_false(in.left || in.failed);
        describe_parts(&want, &got);
        tl_buffer_release(&out);
    }
}

static void describe_message(struct tl_prof_message *want, const struct tl_prof_message *got) {
    IS(type, below(TL_PROF_FRAME_TIMES + 3));
    switch (want->type) {
    case TL_PROF_CAPTURE:
    case TL_PROF_DESCRIPTORS: NUMBER(size); break;
    case TL_PROF_GREETING:
        NUMBER(greeting.enabled), NUMBER(greeting.tracing), NUMBER(greeting.low_priority);
        break;
    case TL_PROF_SET_STATUS: NUMBER(set_status.descriptor), NUMBER(set_status.status); break;
    case TL_PROF_SET_TRACING:
    case TL_PROF_SET_LOW_PRIORITY: NUMBER(flag); break;
    case TL_PROF_FRAME_TIMES: NUMBER(frame_times.max_us), NUMBER(frame_times.mean_us); break;
    default: break;
    }
}

static void a_message_comes_back_once_it_is_whole(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct tl_prof_message want = {0}, got = {0};
        uint8_t *bytes = draw_bytes(TL_PROF_MAX_MESSAGE, 0);
        describe_message(&want, NULL);
        size_t size = tl_prof_encode_message(&want, bytes);
        for (size_t known = 0; known <= TL_PROF_MAX_MESSAGE; known++)
            assert_int_equal(tl_prof_parse_message(bytes, known, &got), known < size ? 0 : size);
        describe_message(&want, &got);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_of_a_file_come_back),
        cmocka_unit_test(a_message_comes_back_once_it_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
