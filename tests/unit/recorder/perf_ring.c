/* Reading the kernel's records from a ring: sound ones, malformed ones, duplicates and overflows. */
#include "kernel_records.h"

#include "core/unwind/native.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/sysmacros.h>

#include <cmocka.h>

enum { RING_SIZE = 16 << 10, SWITCH_SIZE = 32, SIZE_OFFSET = offsetof(struct perf_event_header, size) };

static struct kernel kernel;
static struct tl_perf_ring ring;
static tl_perf_records records;

static int set_up(void **state) {
    (void)state;
    kernel = (struct kernel){.pid = 10, .tid = 11, .ns = 100, .event_id = 1};
    ring = new_ring(RING_SIZE, TL_CARRIES_SAMPLES | TL_CARRIES_SWITCHES, 0);
    return 0;
}

static void forget_records(void) {
    TL_EACH (record, &records) tl_perf_record_release(record);
    TL_RELEASE(&records);
}

static int tear_down(void **state) {
    (void)state;
    forget_records();
    free_ring(&ring);
    tl_buffer_release(&kernel.out);
    return 0;
}

/* Publishes what the kernel has written, and reads the ring. Returns how many records that gave. */
static size_t read_until(uint64_t horizon_ns, bool has_duplicates) {
    forget_records();
    append_to_ring(&ring, kernel.out.bytes, kernel.out.size);
    kernel.out.size = 0;
    tl_perf_ring_read(&ring, horizon_ns, has_duplicates, &records);
    return records.count;
}

static size_t read_all(void) {
    return read_until(UINT64_MAX, false);
}

static const struct tl_perf_record *only_record(enum tl_perf_record_kind kind) {
    assert_int_equal(read_all(), 1);
    assert_int_equal(records.items->kind, kind);
    assert_int_equal(records.items->ns, kernel.ns);
    return records.items;
}

static void a_sample_is_whole_wherever_the_ring_wraps(void **state) {
    (void)state;
    for (size_t before_end = 0; before_end < 512; before_end += 8) {
        ring.control->data_head = ring.control->data_tail = 3 * RING_SIZE - before_end;
        put_sample(&kernel, PERF_SAMPLE_REGS_ABI_64, 0x7000, "some stack");
        const struct tl_perf_record *sample = only_record(TL_PERF_SAMPLE);
        const struct tl_stack_copy *copy = sample->snapshot;
        assert_true(sample->pid == 10 && sample->tid == 11);
        assert_true(copy->registers.pc == 0x7000 && copy->registers.values[TL_NATIVE_SP] == 0x7000);
        assert_true(copy->kernel_count == 2 && copy->kernel[0] == 0xa && copy->kernel[1] == 0xb);
        assert_int_equal(copy->stack.size, strlen("some stack"));
        assert_memory_equal(copy->stack.bytes, "some stack", copy->stack.size);
        assert_int_equal(ring.control->data_tail, ring.control->data_head);
    }
}

static void samples_of_kernel_threads_and_32_bit_code_have_no_user_stack(void **state) {
    (void)state;
    put_sample(&kernel, PERF_SAMPLE_REGS_ABI_NONE, 0, "");
    const struct tl_stack_copy *copy = only_record(TL_PERF_SAMPLE)->snapshot;
    assert_true(!copy->registers.known && !copy->stack.size && copy->kernel_count == 2);
    put_sample(&kernel, PERF_SAMPLE_REGS_ABI_32, 0x7000, "some stack");
    copy = only_record(TL_PERF_SAMPLE)->snapshot;
    assert_true(copy->registers.pc == 0x7000 && !copy->stack.size);
    kernel.pid = kernel.tid = 0;
    put_sample(&kernel, PERF_SAMPLE_REGS_ABI_NONE, 0, "");
    assert_int_equal(read_all(), 0);
}

static void every_other_type_has_its_fields(void **state) {
    (void)state;
    put_switch(&kernel, 0);
    assert_int_equal(only_record(TL_PERF_RESUMED)->tid, 11);
    put_switch(&kernel, PERF_RECORD_MISC_SWITCH_OUT);
    only_record(TL_PERF_BLOCKED);
    put_switch(&kernel, PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    only_record(TL_PERF_PREEMPTED);
    put_task(&kernel, PERF_RECORD_FORK, 20, 21);
    const struct tl_perf_record *fork = only_record(TL_PERF_FORK);
    assert_true(fork->pid == 20 && fork->tid == 21 && fork->parent.pid == 10 && fork->parent.tid == 11);
    put_task(&kernel, PERF_RECORD_EXIT, 20, 21);
    assert_int_equal(only_record(TL_PERF_EXIT)->tid, 21);
    put_name(&kernel, PERF_RECORD_MISC_COMM_EXEC, "server");
    assert_string_equal(only_record(TL_PERF_EXEC)->name, "server");
    put_name(&kernel, 0, "worker");
    assert_string_equal(only_record(TL_PERF_NAME)->name, "worker");
    put_loss(&kernel, 42);
    assert_int_equal(only_record(TL_PERF_LOSS)->lost_samples, 42);
    put_throttle(&kernel);
    only_record(TL_PERF_THROTTLE);
    put_map(&kernel, &(struct tl_mapping){0x1000, 0x2000, 0x3000, makedev(8, 1), 99, "/lib/a.so"});
    const struct tl_mapping *map = only_record(TL_PERF_MAP)->mapping;
    assert_true(map->address == 0x1000 && map->size == 0x2000 && map->file_offset == 0x3000);
    assert_true(map->device == makedev(8, 1) && map->inode == 99);
    assert_string_equal(map->path, "/lib/a.so");
}

static void records_from_the_horizon_on_stay_in_the_ring(void **state) {
    (void)state;
    for (kernel.ns = 100; kernel.ns < 105; kernel.ns++) put_switch(&kernel, 0);
    assert_int_equal(read_until(102, false), 2);
    assert_int_equal(read_all(), 3);
    assert_int_equal(records.items->ns, 102);
}

static void set_size(size_t size) {
    memcpy(kernel.out.bytes + SIZE_OFFSET, &(uint16_t){(uint16_t)size}, sizeof(uint16_t));
}

static void a_sample_that_is_cut_or_overstates_a_length_has_no_stack(void **state) {
    (void)state;
    put_sample(&kernel, PERF_SAMPLE_REGS_ABI_64, 0x7000, "some stack");
    size_t whole = kernel.out.size;
    kernel.out.size = 0;
    for (size_t size = SWITCH_SIZE; size < whole; size += 8) {
        put_sample(&kernel, PERF_SAMPLE_REGS_ABI_64, 0x7000, "some stack");
        set_size(kernel.out.size = size);
        assert_null(only_record(TL_PERF_SAMPLE)->snapshot);
    }
    /* The lengths of the chain, of the room for the stack, and of the stack. The first overflows. */
    const size_t offsets[] = {SWITCH_SIZE, whole - 80, whole - 8};
    const uint64_t lengths[] = {(1ULL << 61) + 3, 72, 65};
    for (size_t i = 0; i < TL_COUNT(offsets); i++) {
        put_sample(&kernel, PERF_SAMPLE_REGS_ABI_64, 0x7000, "some stack");
        memcpy(kernel.out.bytes + offsets[i], &lengths[i], sizeof *lengths);
        assert_null(only_record(TL_PERF_SAMPLE)->snapshot);
    }
}

static void a_path_without_an_end_is_passed_over(void **state) {
    (void)state;
    put_map(&kernel, &(struct tl_mapping){.path = "/seven!"});
    ((char *)memchr(kernel.out.bytes, '!', kernel.out.size))[1] = '!';
    put_switch(&kernel, 0);
    only_record(TL_PERF_RESUMED);
}

static void an_impossible_size_loses_what_follows_and_leaves_a_gap(void **state) {
    (void)state;
    const size_t sizes[] = {0, SWITCH_SIZE - 8, 2 * SWITCH_SIZE + 8, UINT16_MAX};
    for (size_t i = 0; i < TL_COUNT(sizes); i++) {
        put_switch(&kernel, 0);
        only_record(TL_PERF_RESUMED);
        put_switch(&kernel, 0);
        put_switch(&kernel, 0);
        set_size(sizes[i]);
        assert_int_equal(only_record(TL_PERF_GAP)->gap.carries, ring.carries);
    }
}

static void a_full_ring_has_a_gap_after_its_last_record(void **state) {
    (void)state;
    enum { FITTING = RING_SIZE / SWITCH_SIZE };
    for (kernel.ns = 1; kernel.ns <= FITTING; kernel.ns++) put_switch(&kernel, 0);
    assert_int_equal(read_until(11, false), 10);
    put_switch(&kernel, 0);
    assert_int_equal(read_all(), FITTING - 10 + 3);
    const struct tl_perf_record *gap = &records.items[FITTING - 10];
    assert_true(gap->kind == TL_PERF_GAP && gap->ns == FITTING && gap->gap.end_ns > FITTING);
}

static bool is_kept(uint64_t event_id) {
    kernel.event_id = event_id;
    put_switch(&kernel, 0);
    return read_until(UINT64_MAX, true);
}

static void a_thread_with_two_events_is_counted_once(void **state) {
    (void)state;
    for (int i = 0; i < 3; i++) assert_true(is_kept(1) && !is_kept(2));
    /* Only the second delivers from here on. */
    assert_true(is_kept(2) && is_kept(2) && !is_kept(1));
    tl_perf_ring_forget_thread(&ring, kernel.tid);
    assert_true(is_kept(3));
    kernel.tid++;
    assert_true(is_kept(4));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_sample_is_whole_wherever_the_ring_wraps),
        TEST(samples_of_kernel_threads_and_32_bit_code_have_no_user_stack),
        TEST(every_other_type_has_its_fields),
        TEST(records_from_the_horizon_on_stay_in_the_ring),
        TEST(a_sample_that_is_cut_or_overstates_a_length_has_no_stack),
        TEST(a_path_without_an_end_is_passed_over),
        TEST(an_impossible_size_loses_what_follows_and_leaves_a_gap),
        TEST(a_full_ring_has_a_gap_after_its_last_record),
        TEST(a_thread_with_two_events_is_counted_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
