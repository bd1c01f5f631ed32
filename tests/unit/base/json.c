#include "core/base/json.h"
#include "core/base/decimal.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define WRITER(...) (&(struct tl_json){.out = &(struct tl_buffer){0}, __VA_ARGS__})
#define COMPACT_WRITER WRITER(.layout = TL_JSON_COMPACT)

static void expect(struct tl_json *json, const char *text) {
    assert_int_equal(tl_json_finish(json), 0);
    tl_put_u8(json->out, 0);
    assert_string_equal((char *)json->out->bytes, text);
    tl_buffer_release(json->out);
}

static void expect_misuse(struct tl_json *json) {
    assert_int_equal(tl_json_finish(json), -EINVAL);
    tl_buffer_release(json->out);
}

static struct tl_json *with_nesting(struct tl_json *json) {
    TL_ARRAY(int) numbers = {(int[]){1, 2}, 2, 2}, none = {0};
    TL_JSON_OBJECT (json, NULL) {
        TL_JSON_EACH_IF_ANY (json, "absent", number, &none) tl_json_null(json, "never");
        TL_JSON_EACH_IF_ANY (json, "a", number, &numbers) tl_json_integer(json, "n", *number);
        TL_JSON_EACH (json, "b", number, &none) tl_json_null(json, "never");
        tl_json_flag(json, "c", true);
    }
    return json;
}

static void each_layout_places_its_commas_and_lines(void **state) {
    (void)state;
    expect(with_nesting(COMPACT_WRITER), "{\"a\":[{\"n\":1},{\"n\":2}],\"b\":[],\"c\":true}");
    expect(with_nesting(WRITER(.layout = TL_JSON_RECORD_LINES)),
           "{\"a\":[\n{\"n\":1},\n{\"n\":2}\n],\"b\":[\n],\"c\":true}\n");
    expect(with_nesting(WRITER(.layout = TL_JSON_INDENTED)),
           "{\n  \"a\": [\n    {\n      \"n\": 1\n    },\n    {\n      \"n\": 2\n    }\n  ],\n"
           "  \"b\": [],\n  \"c\": true\n}\n");
}

static void return_from_within(struct tl_json *json) {
    TL_JSON_ARRAY (json, NULL)
        TL_JSON_OBJECT (json, NULL) return;
}

static void a_block_ends_however_it_is_left(void **state) {
    (void)state;
    struct tl_json *json = COMPACT_WRITER;
    TL_JSON_ARRAY (json, NULL) {
        return_from_within(json);
        TL_JSON_OBJECT (json, NULL) break;
        TL_JSON_ARRAY (json, NULL) continue;
        tl_json_text(json, NULL, NULL);
    }
    expect(json, "[[{}],{},[],null]");
}

static void an_object_can_be_extended(void **state) {
    (void)state;
    struct tl_buffer object = {0};
    tl_json_end(tl_json_extend_object(&(struct tl_json){.out = &object}));
    struct tl_json first = {.out = &object}, second = first;
    tl_json_count(tl_json_extend_object(&first), "a", 1);
    tl_json_end(&first);
    tl_json_count(tl_json_extend_object(&second), "b", 2);
    tl_json_end(&second);
    expect(&second, "{\"a\":1,\"b\":2}");
}

static void expect_text(enum tl_json_escapes escapes, const char *text, const char *spelled) {
    struct tl_json *json = WRITER(.escapes = escapes);
    TL_JSON_OBJECT (json, NULL) tl_json_text(json, text, text);
    char object[200];
    snprintf(object, sizeof object, "{\"%s\":\"%s\"}", spelled, spelled);
    expect(json, object);
}

static void keys_and_texts_are_escaped(void **state) {
    (void)state;
    for (enum tl_json_escapes escapes = 0; escapes <= TL_JSON_HTML; escapes++) {
        expect_text(escapes, "", "");
        expect_text(escapes, "a\"\\/\b\f\n\r\t\x01\x1f\x7f", "a\\\"\\\\/\\b\\f\\n\\r\\t\\u0001\\u001F\x7f");
        /* A stray byte, an overlong form, a surrogate, a code past the last, and a character cut short. */
        expect_text(escapes, "\xff \xc0\x80 \xed\xa0\x80", "\\\\xff \\\\xc0\\\\x80 \\\\xed\\\\xa0\\\\x80");
        expect_text(escapes, "\xf4\x90\x80\x80 \xe2\x82", "\\\\xf4\\\\x90\\\\x80\\\\x80 \\\\xe2\\\\x82");
    }
    expect_text(TL_JSON_UTF8, "</é€😀", "</é€😀");
    expect_text(TL_JSON_ASCII, "</é€😀", "</\\u00E9\\u20AC\\uD83D\\uDE00");
    expect_text(TL_JSON_HTML, "</é€😀", "\\u003C/\\u00E9\\u20AC\\uD83D\\uDE00");
}

static void texts_of_any_length_have_room(void **state) {
    (void)state;
    char plain[1000] = "", controls[sizeof plain] = "";
    for (size_t length = 1; length < sizeof plain; length++) {
        plain[length - 1] = 'a';
        controls[length - 1] = 1;
        struct tl_json *json = COMPACT_WRITER;
        TL_JSON_OBJECT (json, NULL) {
            tl_json_count(json, plain, UINT64_MAX);
            assert_true(json->out->size <= json->out->capacity);
            tl_json_text(json, controls, plain);
            assert_true(json->out->size <= json->out->capacity);
        }
        assert_int_equal(json->out->size,
                         strlen("{\"\":,\"\":\"\"}") + TL_MOST_DIGITS + length * strlen("a\\u0001a"));
        tl_buffer_release(json->out);
    }
}

static void integers_are_exact(void **state) {
    (void)state;
    struct tl_json *json = COMPACT_WRITER;
    TL_JSON_ARRAY (json, NULL) {
        tl_json_count(json, NULL, 0);
        tl_json_count(json, NULL, UINT64_MAX);
        tl_json_integer(json, NULL, INT64_MIN);
        tl_json_integer(json, NULL, INT64_MAX);
        tl_json_thousandths(json, NULL, 7);
        tl_json_thousandths(json, NULL, UINT64_MAX);
    }
    expect(json,
           "[0,18446744073709551615,-9223372036854775808,9223372036854775807,0.007,18446744073709551.615]");
}

static void counts_of_every_length_agree_with_printf(void **state) {
    (void)state;
    uint64_t power = 1;
    for (int digits = 1; digits <= TL_MOST_DIGITS; digits++, power *= 10)
        for (uint64_t count = power - 1; count <= power + 1; count++) {
            char text[TL_MOST_DIGITS + 1];
            snprintf(text, sizeof text, "%" PRIu64, count);
            struct tl_json *json = COMPACT_WRITER;
            tl_json_count(json, NULL, count);
            expect(json, text);
        }
}

static void reals_are_short_and_the_rest_are_strings(void **state) {
    (void)state;
    static const double numbers[] = {1,    -0.0,   0.1, 0.1 + 0.2, -1234.5,
                                     1e20, 1.5e-7, NAN, INFINITY,  -INFINITY};
    struct tl_json *json = COMPACT_WRITER;
    TL_JSON_ARRAY (json, NULL) {
        for (size_t i = 0; i < TL_COUNT(numbers); i++) tl_json_double(json, NULL, numbers[i]);
        tl_json_float(json, NULL, 0.1F);
        tl_json_float(json, NULL, FLT_MAX);
    }
    expect(json, "[1.0,-0.0,0.1,0.30000000000000004,-1234.5,1e+20,1.5e-07,\"NaN\",\"Infinity\",\"-Infinity\","
                 "0.1,3.4028235e+38]");
}

static void any_double_reads_back_the_same(void **state) {
    (void)state;
    uint64_t bits = 1;
    for (int round = 0; round < 20000; round++, bits = bits * 6364136223846793005U + 1442695040888963407U) {
        double number = 0;
        memcpy(&number, &bits, sizeof number);
        if (!isfinite(number)) continue;
        struct tl_json *json = COMPACT_WRITER;
        tl_json_double(json, NULL, number);
        tl_put_u8(json->out, 0);
        assert_true(strtod((char *)json->out->bytes, NULL) == number);
        tl_buffer_release(json->out);
    }
}

static void the_locale_changes_nothing(void **state) {
    setenv("LOCPATH", LOCALES, 1);
    if (!setlocale(LC_NUMERIC, "wide_point")) skip(); /* The machine lacks localedef or its character maps. */
    char text[16];
    snprintf(text, sizeof text, "%g", 0.5);
    assert_string_equal(text, "0\u066b5");
    reals_are_short_and_the_rest_are_strings(state);
    integers_are_exact(state);
    setlocale(LC_NUMERIC, "C");
}

static void misuse_is_an_error(void **state) {
    (void)state;
    expect_misuse(COMPACT_WRITER);
    expect_misuse(tl_json_begin_array(COMPACT_WRITER, NULL));
    struct tl_json *json = COMPACT_WRITER;
    TL_JSON_ARRAY (json, NULL) tl_json_null(json, "key");
    expect_misuse(json);
    json = COMPACT_WRITER;
    TL_JSON_OBJECT (json, NULL) tl_json_null(json, NULL);
    expect_misuse(json);
    json = with_nesting(COMPACT_WRITER);
    tl_json_null(json, NULL);
    expect_misuse(json);
    json = with_nesting(COMPACT_WRITER);
    tl_json_end(json);
    expect_misuse(json);
    json = WRITER(.layout = TL_JSON_INDENTED);
    for (int i = 0; i < 300; i++) tl_json_begin_array(json, NULL);
    for (int i = 0; i < 300; i++) tl_json_end(json);
    expect_misuse(json);
}

struct disk {
    size_t written, room;
};

/* Fails once, when it is full, and then has room again. */
static ssize_t write_to_disk(void *context, const char *bytes, size_t size) {
    (void)bytes;
    struct disk *disk = context;
    if (disk->written + size > disk->room) {
        disk->room = SIZE_MAX;
        errno = ENOSPC;
        return 0;
    }
    disk->written += size;
    return (ssize_t)size;
}

enum { MANY = 200000, SMALL_BUFFER = 1 << 18 };

static int write_many(struct disk *disk) {
    FILE *file = fopencookie(disk, "w", (cookie_io_functions_t){.write = write_to_disk});
    setvbuf(file, NULL, _IONBF, 0);
    struct tl_json json = TL_JSON_TO_FILE(file, TL_JSON_UTF8);
    TL_JSON_ARRAY (&json, NULL)
        for (int i = 0; i < MANY; i++) tl_json_count(&json, NULL, 7);
    assert_true(json.out->capacity <= SMALL_BUFFER);
    int result = tl_json_finish(&json);
    fclose(file);
    return result;
}

static void a_file_gets_the_text_in_pieces(void **state) {
    (void)state;
    struct disk disk = {.room = SIZE_MAX};
    assert_int_equal(write_many(&disk), 0);
    assert_int_equal(disk.written, strlen("[\n]\n") + MANY * strlen("\n  7,") - 1);
}

static void a_failed_write_sticks(void **state) {
    (void)state;
    struct disk disk = {.room = MANY};
    assert_int_equal(write_many(&disk), -ENOSPC);
    assert_in_range(disk.written, 1, MANY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_layout_places_its_commas_and_lines),
        cmocka_unit_test(a_block_ends_however_it_is_left),
        cmocka_unit_test(an_object_can_be_extended),
        cmocka_unit_test(keys_and_texts_are_escaped),
        cmocka_unit_test(texts_of_any_length_have_room),
        cmocka_unit_test(integers_are_exact),
        cmocka_unit_test(counts_of_every_length_agree_with_printf),
        cmocka_unit_test(reals_are_short_and_the_rest_are_strings),
        cmocka_unit_test(any_double_reads_back_the_same),
        cmocka_unit_test(the_locale_changes_nothing),
        cmocka_unit_test(misuse_is_an_error),
        cmocka_unit_test(a_file_gets_the_text_in_pieces),
        cmocka_unit_test(a_failed_write_sticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
