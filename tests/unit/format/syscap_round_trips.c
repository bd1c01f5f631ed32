/* What is written in Sysprof's format comes back. */
#include "core/format/syscap/frame.h"
#include "drawn.h"

/* For a fixed field, which the writer ends with a NUL. */
#define NAME(member)                                                                                         \
    (got ? assert_string_equal(got->member, want->member)                                                    \
         : tl_syscap_set_name(want->member, sizeof want->member, draw_text(sizeof want->member + 2)))

static void describe_items(struct tl_syscap_frame *want, const struct tl_syscap_frame *got, size_t size) {
    IS(count, draw_size(300)), IS(items.left, want->count * size);
    if (!got) want->items.at = draw_bytes(want->items.left, 0);
    if (got && got->count) assert_memory_equal(got->items.at, want->items.at, want->items.left);
}

// clang-format off
static void describe_frame(struct tl_syscap_frame *want, const struct tl_syscap_frame *got) {
    IS(type, want->type), NUMBER(cpu), NUMBER(pid), NUMBER(time);
    switch (want->type) {
    case TL_SYSCAP_SAMPLE:
    case TL_SYSCAP_TRACE: NUMBER(tid), IS(entering, below(2)), describe_items(want, got, 8); break;
    case TL_SYSCAP_MAP:
        IS(map.start, draw_bits(63)), IS(map.end, want->map.start + draw_bits(63)), NUMBER(map.offset);
        NUMBER(map.inode), TEXT(text);
        if (got) assert_string_equal(got->map.build_id, want->map.build_id);
        else want->map.build_id = below(2) ? "" : &"0123456789abcdef"[below(9)];
        break;
    case TL_SYSCAP_PROCESS: TEXT(text); break;
    case TL_SYSCAP_FORK: NUMBER(tid); break;
    case TL_SYSCAP_MARK: NUMBER(mark.duration), NAME(mark.group), NAME(mark.name), TEXT(text); break;
    case TL_SYSCAP_METADATA: NAME(key), TEXT(text); break;
    case TL_SYSCAP_LOG: IS(log.severity, below(TL_LOG_ERROR + 1)), NAME(log.domain), TEXT(text); break;
    case TL_SYSCAP_FILE: IS(file.is_last, below(2)), NAME(file.path), describe_items(want, got, 1); break;
    case TL_SYSCAP_ALLOCATION:
        NUMBER(allocation.address), IS(allocation.size, draw_bits(63)), NUMBER(tid), describe_items(want, got, 8);
        break;
    case TL_SYSCAP_OVERLAY: NUMBER(overlay.layer), TEXT(text), TEXT(overlay.destination); break;
    case TL_SYSCAP_DBUS: IS(dbus.bus, below(4)), IS(dbus.flags, draw_bits(14)), describe_items(want, got, 1); break;
    default: break;
    }
}
// clang-format on

/* It borrows from `out`. */
static struct tl_syscap_frame write_and_read(struct tl_buffer *out, const struct tl_syscap_frame *frame) {
    struct tl_syscap_frame got;
    out->size = 0;
    tl_syscap_put_frame(out, frame);
    assert_int_equal(tl_syscap_frame_size(out->bytes, false), out->size);
    assert_true(tl_syscap_decode((struct tl_bytes){out->bytes, out->size}, false, &got));
    return got;
}

static void frames_come_back(void **state) {
    (void)state;
    struct tl_buffer out = {0};
    for (int round = 0; round < ROUNDS; round++) {
        struct tl_syscap_frame want = {.type = TL_SYSCAP_TIMESTAMP + round % TL_SYSCAP_DBUS};
        describe_frame(&want, NULL);
        struct tl_syscap_frame got = write_and_read(&out, &want);
        describe_frame(&want, &got);
    }
    tl_buffer_release(&out);
}

static void describe_counter(struct tl_syscap_counter *want, const struct tl_syscap_counter *got) {
    NAME(category), NAME(name), NAME(description), IS(id, 1 + draw_bits(23)), NUMBER(initial.bits);
    IS(type, below(2) ? TL_COUNTER_REAL : TL_COUNTER_INTEGER);
}

static struct tl_syscap_frame write_and_read_items(struct tl_buffer *out, enum tl_syscap_type type,
                                                   size_t count, struct tl_buffer *items) {
    struct tl_syscap_frame frame = {type, .count = (uint32_t)count,
                                    .items = tl_cursor_over(items->bytes, items->size)};
    items->size = 0;
    frame = write_and_read(out, &frame);
    assert_int_equal(frame.count, count);
    return frame;
}

static void counters_and_their_readings_come_back(void **state) {
    (void)state;
    struct tl_buffer out = {0}, items = {0};
    for (int round = 0; round < ROUNDS / 10; round++) {
        struct tl_syscap_counter want[3 * TL_SYSCAP_GROUP_SLOTS] = {0};
        size_t count = draw_size(TL_COUNT(want)), slot = 0;
        for (struct tl_syscap_counter *one = want; one < want + count; one++) {
            describe_counter(one, NULL);
            struct tl_counter_record record = {
                .type = one->type, one->category, one->name, one->description, one->initial};
            tl_syscap_put_counter(&items, &record, one->id);
        }
        struct tl_syscap_frame frame = write_and_read_items(&out, TL_SYSCAP_COUNTERS, count, &items);
        for (size_t i = 0; i < count; i++) {
            struct tl_syscap_counter got = tl_syscap_counter(&frame, i);
            describe_counter(&want[i], &got);
            tl_syscap_put_reading(&items, i, got.id, got.initial);
        }
        size_t groups = (count + TL_SYSCAP_GROUP_SLOTS - 1) / TL_SYSCAP_GROUP_SLOTS;
        frame = write_and_read_items(&out, TL_SYSCAP_COUNTER_SET, groups, &items);
        struct tl_syscap_reading got;
        for (size_t i = 0; i < count; i++) {
            assert_true(tl_syscap_next_reading(&frame, &slot, &got));
            assert_true(got.id == want[i].id && got.value.bits == want[i].initial.bits);
        }
        assert_false(tl_syscap_next_reading(&frame, &slot, &got));
    }
    tl_buffer_release(&out), tl_buffer_release(&items);
}

static void describe_jit_name(struct tl_syscap_jit_name *want, const struct tl_syscap_jit_name *got) {
    NUMBER(address), TEXT(name);
}

static void jit_names_come_back(void **state) {
    (void)state;
    struct tl_buffer out = {0}, items = {0};
    for (int round = 0; round < ROUNDS / 10; round++) {
        struct tl_syscap_jit_name want[20];
        size_t count = draw_size(TL_COUNT(want));
        for (size_t i = 0; i < count; i++) {
            describe_jit_name(&want[i], NULL);
            tl_syscap_put_jit_name(&items, want[i]);
        }
        struct tl_syscap_frame frame = write_and_read_items(&out, TL_SYSCAP_JIT_MAP, count, &items);
        for (size_t i = 0; i < count; i++) {
            struct tl_syscap_jit_name got = tl_syscap_take_jit_name(&frame.items, false);
            describe_jit_name(&want[i], &got);
        }
    }
    tl_buffer_release(&out), tl_buffer_release(&items);
}

/* The date has whole seconds. */
static void describe_header(struct tl_syscap_header *want, const struct tl_syscap_header *got) {
    IS(big_endian, false), IS(start_unix_ns, draw_bits(33) * 1000000000), NUMBER(start), NUMBER(end);
}

static void headers_come_back(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS / 10; round++) {
        struct tl_syscap_header want = {0};
        struct tl_buffer out = {0};
        describe_header(&want, NULL);
        tl_syscap_put_header(&out, &want);
        struct tl_cursor in = tl_cursor_over(out.bytes, out.size);
        struct tl_syscap_header got = tl_syscap_take_header(&in);
        assert_false(in.left || in.failed);
        describe_header(&want, &got);
        tl_buffer_release(&out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_come_back),
        cmocka_unit_test(counters_and_their_readings_come_back),
        cmocka_unit_test(jit_names_come_back),
        cmocka_unit_test(headers_come_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
