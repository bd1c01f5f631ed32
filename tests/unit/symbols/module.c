#include "samples.h"

#include "code/symbols/lines.h"

/* The size of the samples' shortest instructions, and what differs between the C libraries. */
#ifdef __aarch64__
enum { STEP = 4, MEMCPY_VERSIONS = 1, TRAMPOLINES = 0 };
#else
enum { STEP = 1, MEMCPY_VERSIONS = 2, TRAMPOLINES = 1 };
#endif

/* The function with this symbol, after `skipped` others with it; NULL if there is none. */
static const struct tl_function *find(struct tl_module *module, const char *symbol, int skipped) {
    const struct tl_functions *functions = tl_module_functions(module);
    TL_EACH (function, functions)
        for (uint32_t i = 0; i < function->symbol_count; i++)
            if (!strcmp(function->symbols[i], symbol) && !skipped--) return function;
    return NULL;
}

static struct tl_function named(struct tl_module *module, const char *symbol) {
    const struct tl_function *function = find(module, symbol, 0);
    assert_non_null(function);
    return function ? *function : (struct tl_function){0};
}

static void expect_text(char *text, const char *expected) {
    assert_string_equal(text, expected);
    tl_free(text);
}

static void kinds_of_file_are_told_apart(void **state) {
    (void)state;
    struct tl_module *pie = open_module(SAMPLES "sample_pie"), *fixed = open_module(SAMPLES "sample_fixed");
    struct tl_module *alone = open_module(SAMPLES "sample_static"), *library = open_module(SHAPES);
    assert_true(!pie->is_static && !pie->is_position_dependent && strlen(pie->build_id) == 40);
    assert_true(!fixed->is_static && fixed->is_position_dependent && !*fixed->build_id);
    assert_true(alone->is_static && !library->is_static && !tl_module_is_runtime(library));
    assert_string_equal(library->name, "libsample_shapes.so.1");
    assert_int_equal(tl_module_frame_state(alone, alone->entry + 8), TL_FRAME_OUTERMOST);
    uint64_t address;
    assert_int_equal(tl_module_exports(fixed, "labour", &address, 1), 1);
    assert_int_equal(address, named(fixed, "work").start);
    assert_int_equal(tl_module_exports(fixed, "puts", &address, 1), 0);
    tl_module_close(pie);
    tl_module_close(fixed);
    tl_module_close(alone);
    tl_module_close(library);
}

static void aliases_and_clones_join_their_function(void **state) {
    (void)state;
    struct tl_module *module = open_module(SAMPLES "sample_pie");
    struct tl_function work = named(module, "labour"), part = named(module, "work.part.0");
    assert_ptr_equal(work.symbols, named(module, "work").symbols);
    expect_text(tl_function_name(module, &work), "work");
    expect_text(tl_function_name(module, &part), "work");
    assert_true(part.is_part && part.original == work.original && named(module, "work.cold").is_cold);
    const struct tl_function *items = tl_module_functions(module)->items;
    assert_ptr_equal(&items[named(module, "twin.isra.0").original], find(module, "twin", 0));
    assert_ptr_equal(&items[named(module, "twin.constprop.0.isra.0").original], find(module, "twin", 1));
    assert_true(named(module, "picked").is_resolver && !work.is_resolver);
    tl_module_close(module);
}

static void symbols_without_a_size_get_bounds(void **state) {
    (void)state;
    struct tl_module *module = open_module(SAMPLES "sample_pie");
    struct tl_function unsized = named(module, "unsized"), bare = named(module, "bare");
    assert_int_equal(unsized.end - unsized.start, 3 * STEP);
    assert_int_equal(bare.end - bare.start, 2 * STEP);
    assert_null(tl_function_at(module, unsized.end));
    assert_null(tl_function_at(module, tl_module_section(module, ".plt")->address));
    assert_int_equal(tl_module_frame_state(module, unsized.start), TL_FRAME_NONE);
    assert_int_equal(tl_module_frame_state(module, unsized.start + STEP), TL_FRAME_LIVE);
    assert_int_equal(tl_module_frame_state(module, unsized.start + STEP + STEP), TL_FRAME_NONE);
    assert_int_equal(tl_module_frame_state(module, bare.start), TL_FRAME_UNKNOWN);
    tl_module_close(module);
}

static void expect_twin(const char *program, const char *ending, bool is_named) {
    char *path = tl_format("%s%s", program, ending);
    struct tl_module *whole = open_module(program), *module = open_module(path);
    struct tl_function twin = named(whole, "twin");
    const struct tl_function *found = tl_function_at(module, twin.start + 1);
    assert_true(found->start == twin.start && found->end == twin.end);
    char *nameless = tl_format("%s+0x%lx", tl_basename(path), twin.start);
    expect_text(tl_function_name(module, found), is_named ? "twin" : nameless);
    const char *file;
    uint32_t line;
    assert_int_equal(tl_module_source(module, twin.start, &file, &line), is_named);
    if (is_named) assert_true(file[0] == '/' && !strcmp(tl_basename(file), "first.c") && line == 7);
    tl_free(nameless);
    tl_free(path);
    tl_module_close(whole);
    tl_module_close(module);
}

static void only_the_right_debug_file_gives_names(void **state) {
    (void)state;
    const char *programs[] = {SAMPLES "sample_pie",
                              SAMPLES "sample_fixed"}; /* by build id, and by checksum */
    for (size_t i = 0; i < TL_COUNT(programs); i++) {
        expect_twin(programs[i], "", true);
        expect_twin(programs[i], ".linked", true);
        expect_twin(programs[i], ".stripped", false);
        expect_twin(programs[i], ".stale", false);
    }
}

static void strike_out(void *context, uint64_t address) {
    uint64_t *wanted = context;
    if (*wanted == address) *wanted = 0;
}

static void relocations_give_imports_and_pointers(void **state) {
    (void)state;
    const char *programs[] = {SAMPLES "sample_pie", SAMPLES "sample_relr"};
    for (size_t i = 0; i < TL_COUNT(programs); i++) {
        struct tl_module *module = open_module(programs[i]);
        uint64_t stored = named(module, "work.part.0").start, unused = named(module, "bare").start;
        tl_module_each_pointer(module, strike_out, &stored);
        tl_module_each_pointer(module, strike_out, &unused);
        assert_true(!stored && unused);
        bool imports_puts = false;
        uint64_t resolver = named(module, "pick").start;
        for (uint64_t slot = module->dynamic; slot < module->dynamic + 4096; slot += 8) {
            const struct tl_import *import = tl_module_import_at(module, slot);
            if (import && !import->symbol) strike_out(&resolver, import->resolver);
            imports_puts |= import && import->symbol && !strcmp(import->symbol, "puts");
        }
        assert_true(imports_puts);
        assert_int_equal(resolver, 0);
        tl_module_close(module);
    }
}

static void keep_pad(void *context, uint64_t owner, uint64_t pad) {
    *(struct tl_function *)context = (struct tl_function){.start = owner, .end = pad};
}

static void landing_pads_lie_in_their_function(void **state) {
    (void)state;
    struct tl_module *module = open_module(SHAPES);
    struct tl_function guarded = named(module, "_ZN6shapes7guardedEv"), pad = {0};
    tl_module_each_landing_pad(module, keep_pad, &pad);
    assert_int_equal(pad.start, guarded.start);
    assert_in_range(pad.end, guarded.start + 1, guarded.end - 1);
    assert_int_not_equal(named(module, "_ZN6shapes6SquareC1Ev").original,
                         named(module, "_ZN6shapes6SquareC2Ev").original);
    tl_module_close(module);
}

static void libc_agrees_with_the_loader(void **state) {
    (void)state;
    const struct link_map *map = loaded_libc();
    struct tl_module *libc = open_module(map->l_name);
    uint64_t addresses[4], end = 0;
    assert_true(tl_module_is_runtime(libc));
    assert_int_equal(tl_module_exports(libc, "getppid", addresses, 4), 1);
    assert_int_equal(addresses[0] + map->l_addr, (uintptr_t)dlsym(RTLD_DEFAULT, "getppid"));
    expect_text(tl_function_name(libc, tl_function_at(libc, addresses[0])), "getppid");
    assert_int_equal(tl_module_exports(libc, "memcpy", addresses, 4), MEMCPY_VERSIONS);
    assert_int_equal(tl_module_exports(libc, "stdout", addresses, 4), 0);
    size_t trampolines = 0;
    const struct tl_functions *functions = tl_module_functions(libc);
    TL_EACH (function, functions) {
        assert_true(end <= function->start && function->start < function->end);
        end = function->end;
        trampolines += function->is_signal_frame;
    }
    assert_int_equal(trampolines, TRAMPOLINES);
    tl_module_close(libc);
}

static void names_read_as_people_write_them(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"_ZN6shapes4sameIiEET_S1_.isra.0.cold", "shapes::same<int>"},
        {"_Z4nameB5cxx11v", "name"},
        {"_Z4loopv._omp_fn.1", "loop._omp_fn.1"},
        {"_ZN3app5parse17h0123456789abcdefE.llvm.123", "app::parse"},
        {"_ZN30_$LT$a..B$u20$as$u20$part..T$GT$1f", "_ZN30_$LT$a..B$u20$as$u20$part..T$GT$1f"},
        {"_RNvNtCs1234_3app4scan4next", "app::scan::next"},
        {"step.lto_priv.0", "step"},
        {"main.particle", "main.particle"},
        {"", ""},
    };
    for (size_t i = 0; i < TL_COUNT(cases); i++) expect_text(tl_symbol_name(cases[i][0]), cases[i][1]);
    expect_text(tl_symbol_signature("_ZN6shapes4sameIiEET_S1_.part.0"), "shapes::same<int>(int)");
    expect_text(tl_symbol_signature("work"), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kinds_of_file_are_told_apart),
        cmocka_unit_test(aliases_and_clones_join_their_function),
        cmocka_unit_test(symbols_without_a_size_get_bounds),
        cmocka_unit_test(only_the_right_debug_file_gives_names),
        cmocka_unit_test(relocations_give_imports_and_pointers),
        cmocka_unit_test(landing_pads_lie_in_their_function),
        cmocka_unit_test(libc_agrees_with_the_loader),
        cmocka_unit_test(names_read_as_people_write_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
