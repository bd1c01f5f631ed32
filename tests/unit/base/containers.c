#include "core/base/array.h"
#include "core/base/buffer.h"
#include "core/base/compiler.h"
#include "core/base/cursor.h"
#include "core/base/histogram.h"
#include "core/base/intern.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void a_map_agrees_with_an_array_through_sets_and_removals(void **state) {
    (void)state;
    enum { KEYS = 300 };
    uint64_t values[KEYS] = {0};
    struct tl_map map = {0};
    unsigned seed = 1;
    for (uint64_t round = 1; round < 5000; round++) {
        uint64_t changed = (uint64_t)rand_r(&seed) % KEYS;
        values[changed] = rand_r(&seed) % 2 ? round : 0;
        tl_map_set(&map, changed * changed << 20, values[changed]);
        size_t count = 0;
        for (uint64_t key = 0; key < KEYS; key++) {
            assert_int_equal(tl_map_get(&map, key * key << 20), values[key]);
            count += values[key] != 0;
        }
        assert_int_equal(map.count, count);
    }
    tl_map_release(&map);
}

/* Every way to cut a few letters into texts, with numbers that differ in one bit. */
static struct tl_key similar_key(unsigned index) {
    static const char letters[] = "aaaaaaaaaaaaaaaa";
    return (struct tl_key){{index / 27 % 2, 0, 0, (uint64_t)(index / 54) << 61},
                           {{letters, index % 3}, {letters, index / 3 % 3}, {0}, {letters, index / 9 % 3}}};
}

static void an_interning_table_agrees_with_an_array_through_sets_and_removals(void **state) {
    (void)state;
    enum { KEYS = 54 * 4 };
    uint64_t values[KEYS] = {0};
    struct tl_intern table = {0};
    unsigned seed = 1;
    for (uint64_t round = 1; round < 2000; round++) {
        unsigned changed = (unsigned)rand_r(&seed) % KEYS;
        values[changed] = rand_r(&seed) % 2 ? round : 0;
        tl_intern_set(&table, similar_key(changed), values[changed]);
        for (unsigned i = 0; i < KEYS; i++)
            assert_int_equal(tl_intern_get(&table, similar_key(i)), values[i]);
    }
    tl_intern_release(&table);
}

static void keys_are_told_apart_without_their_hashes(void **state) {
    (void)state;
    for (unsigned i = 0; i < 108; i++) {
        struct tl_key key = similar_key(i);
        struct tl_key_probe probe;
        tl_key_prepare(&probe, &key);
        uint8_t *kept = tl_key_copy(&probe, test_malloc(tl_key_size(&probe)));
        for (unsigned j = 0; j < 108; j++) {
            key = similar_key(j);
            tl_key_prepare(&probe, &key);
            assert_int_equal(tl_key_matches(&probe, kept), i == j);
        }
        key = similar_key(i);
        key.texts[0].data = "bb";
        tl_key_prepare(&probe, &key);
        assert_int_equal(tl_key_matches(&probe, kept), !key.texts[0].size);
        test_free(kept);
    }
}

static void extending_an_array_keeps_items_and_zeroes_the_rest(void **state) {
    (void)state;
    TL_ARRAY(int) array = {0};
    for (int i = 1; i <= 100; i++) TL_PUSH(&array, i);
    array.count = 10;
    TL_EXTEND(&array, 1000);
    int sum = 0;
    TL_EACH (item, &array) sum += *item;
    assert_int_equal(sum, 55);
    TL_RELEASE(&array);
}

static void varints_of_every_length_come_back(void **state) {
    (void)state;
    struct tl_buffer buffer = {0};
    for (unsigned shift = 0; shift < 64; shift++) tl_put_varint(&buffer, UINT64_MAX >> shift);
    struct tl_cursor cursor = tl_cursor_over(buffer.bytes, buffer.size);
    for (unsigned shift = 0; shift < 64; shift++)
        assert_int_equal(tl_take_varint(&cursor), UINT64_MAX >> shift);
    assert_true(!cursor.left && !cursor.failed);
    tl_buffer_release(&buffer);
}

static void a_cursor_fails_at_the_end_and_stays_failed(void **state) {
    (void)state;
    struct tl_cursor number = tl_cursor_over("\1\2\3", 3);
    assert_int_equal(tl_take_u32(&number), 0);
    assert_int_equal(tl_take_u8(&number), 0);
    struct tl_cursor text = tl_cursor_over("abc", 3);
    assert_string_equal(tl_take_c_string(&text), "");
    struct tl_cursor cut = tl_cursor_over("\x80", 1);
    tl_take_varint(&cut);
    struct tl_cursor endless = tl_cursor_over("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\1", 11);
    tl_take_varint(&endless);
    assert_true(number.failed && text.failed && cut.failed && endless.failed);
}

static void a_bucket_is_within_1_percent_of_its_values(void **state) {
    (void)state;
    for (uint64_t value = 0; value < UINT64_MAX / 2; value += 1 + value / 997)
        assert_in_range(tl_bucket_middle(tl_bucket_of(value)), value - value / 100, value + value / 100);
    assert_int_equal(tl_bucket_of(UINT64_MAX), TL_BUCKETS - 1);
}

static void a_percentile_is_the_value_of_its_rank(void **state) {
    (void)state;
    struct tl_histogram histogram = {0};
    assert_int_equal(tl_histogram_percentile(&histogram, 50), 0);
    for (uint64_t value = 1; value <= 100; value++) tl_histogram_add(&histogram, tl_bucket_of(value), 3);
    for (unsigned percent = 1; percent <= 100; percent++)
        assert_int_equal(tl_histogram_percentile(&histogram, percent), percent);
    tl_histogram_release(&histogram);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_through_sets_and_removals),
        cmocka_unit_test(an_interning_table_agrees_with_an_array_through_sets_and_removals),
        cmocka_unit_test(keys_are_told_apart_without_their_hashes),
        cmocka_unit_test(extending_an_array_keeps_items_and_zeroes_the_rest),
        cmocka_unit_test(varints_of_every_length_come_back),
        cmocka_unit_test(a_cursor_fails_at_the_end_and_stays_failed),
        cmocka_unit_test(a_bucket_is_within_1_percent_of_its_values),
        cmocka_unit_test(a_percentile_is_the_value_of_its_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
