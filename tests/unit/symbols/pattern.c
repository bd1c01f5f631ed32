#include "samples.h"

#include <stdio.h>

static struct tl_module *modules[4];
static char warning[512];

static int open_modules(void **state) {
    (void)state;
    modules[0] = open_module(SAMPLES "sample_pie");
    modules[1] = open_module(SAMPLES "sample_pie.stripped");
    modules[2] = open_module(SHAPES);
    modules[3] = open_module(loaded_libc()->l_name);
    return 0;
}

static int close_modules(void **state) {
    (void)state;
    for (size_t i = 0; i < TL_COUNT(modules); i++) tl_module_close(modules[i]);
    return 0;
}

static void keep_warning(void *context, const char *text) {
    snprintf(context, sizeof warning, "%s", text);
}

/* How many functions are chosen. Leaves the last miss in `warning`. */
static size_t choose(const char *wanted, const char *unwanted) {
    struct tl_filter *filter = tl_filter_new();
    assert_int_equal(tl_filter_add(filter, wanted, false, NULL), 0);
    if (unwanted) assert_int_equal(tl_filter_add(filter, unwanted, true, NULL), 0);
    struct tl_matches matches = {0};
    for (size_t i = 0; i < TL_COUNT(modules); i++)
        tl_filter_match(filter, modules[i], i == 2 ? "/opt/plugin.so" : NULL, false, &matches);
    warning[0] = '\0';
    tl_filter_each_miss(filter, keep_warning, warning);
    tl_filter_free(filter);
    tl_free(matches.items);
    return matches.count;
}

static void patterns_choose_these_many(void **state) {
    (void)state;
    static const struct {
        const char *wanted, *unwanted;
        size_t count;
    } cases[] = {
        {"work", NULL, 2},
        {"labour", NULL, 2},
        {"work.part.0", NULL, 1},
        {"work", "*.part.*", 1},
        {"tw[a-z]?", NULL, 4},
        {"shapes::Square::Square", NULL, 2},
        {"_ZN6shapes7guardedEv", NULL, 1},
        {"shapes::same", NULL, 2},
        {"shapes::same<char*>", NULL, 1},
        {"shapes::Square::operator*", NULL, 1},
        {"*::operator[]", NULL, 1},
        {"shapes::Square::operator!", NULL, 1},
        {"libsample_shapes!*::operator!=", NULL, 1},
        {"shapes::*", "*Square*", 3},
        {"libsample_shapes.so.1.2!*guarded", NULL, 1},
        {"plugin!*guarded", NULL, 1},
        {"getppid", NULL, 1},
        {"libc!getppi?", NULL, 1},
        {"libc.so!getppid", NULL, 1},
    };
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        size_t count = choose(cases[i].wanted, cases[i].unwanted);
        if (count != cases[i].count || *warning)
            fail_msg("%s chose %zu. %s", cases[i].wanted, count, warning);
    }
}

static void stripped_code_is_chosen_by_its_address(void **state) {
    (void)state;
    char *name = tl_function_name(modules[1], tl_function_at(modules[1], modules[1]->entry));
    assert_int_equal(choose(name, NULL), 1);
    size_t all = tl_module_functions(modules[1])->count;
    assert_int_equal(choose("*.stripped!", name), all - 1);
    assert_int_equal(choose("sample_pie.stripped+0x*", NULL), all);
    assert_int_equal(choose("sample_*", NULL), 0);
    tl_free(name);
}

static void misses_are_explained(void **state) {
    (void)state;
    const char *cases[][3] = {
        {"shapes::gaurded", NULL, "matches no function; nearest: shapes::guarded"},
        {"guarded", NULL, "nearest: shapes::guarded"},
        {"getppi*", NULL, "which wildcards leave out; write 'libc.so.6!getppi*'"},
        {"libc!labour", NULL, "write 'sample_pie!labour'"},
        {"libsample_shaeps!", NULL,
         "no module named libsample_shaeps was loaded; nearest: libsample_shapes.so.1"},
        {"work", "labour", "'work' matches only functions that -x leaves out"},
        {"work.cold", NULL, "matches no function"},
    };
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        assert_int_equal(choose(cases[i][0], cases[i][1]), 0);
        if (!strstr(warning, cases[i][2])) fail_msg("%s gave: %s", cases[i][0], warning);
    }
}

static void malformed_patterns_are_refused(void **state) {
    (void)state;
    struct tl_filter *filter = tl_filter_new();
    const char *patterns[] = {"", "!work", "wor[k"};
    for (size_t i = 0; i < TL_COUNT(patterns); i++)
        assert_true(tl_filter_add(filter, patterns[i], false, NULL) < 0);
    assert_false(tl_filter_wants_any(filter));
    tl_filter_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_choose_these_many),
        cmocka_unit_test(stripped_code_is_chosen_by_its_address),
        cmocka_unit_test(misses_are_explained),
        cmocka_unit_test(malformed_patterns_are_refused),
    };
    return cmocka_run_group_tests(tests, open_modules, close_modules);
}
