/* Programs and libraries: their symbols, relocations and DWARF, and the planner's reading of their code. */
#include "code/arguments/recipes.h"
#include "code/symbols/lines.h"
#include "code/symbols/linkage.h"
#include "commands.h"
#include "core/base/text.h"
#include "target.h"

#include <unistd.h>

static void write_seeds(void) {
    static const char *const paths[] = {SAMPLE_LIBRARY, SAMPLE_PROGRAMS};
    for (size_t i = 0; i < TL_COUNT(paths); i++) {
        struct tl_buffer file = read_file(paths[i]);
        write_seed(file.bytes, file.size);
        tl_buffer_release(&file);
    }
}

struct place {
    struct tl_module *module;
    const struct tl_function *function;
};

static void require_recipe(void *context, const char *name, const struct tl_recipe *recipe) {
    (void)context;
    REQUIRE(*name && recipe->first.load_count <= TL_COUNT(recipe->first.offsets));
}

static void require_reason(void *context, const char *name, const char *reason) {
    (void)context;
    REQUIRE(*name && *reason);
}

static void find_values(struct place place) {
    static const char *const texts[] = {"f@ret",
                                        "f@arg1",
                                        "f@farg0",
                                        "f@[arg0+8]",
                                        "f@request->user->id",
                                        "f@this->sides",
                                        "f@request->owner.initials[1]"};
    static const struct tl_recipe_sink sink = {NULL, require_recipe, require_reason, require_reason};
    struct tl_call_layout layout;
    struct tl_callers callers = {0};
    tl_layout_read(&layout, place.module, place.function, false);
    tl_make_recipes(&layout, &callers, &(struct tl_expression){0}, &sink);
    for (size_t i = 0; i < TL_COUNT(texts); i++) {
        struct tl_expression expression;
        REQUIRE(!tl_expression_parse(texts[i], &expression, &(size_t){0}));
        tl_make_recipes(&layout, &callers, &expression, &sink);
        tl_expression_release(&expression);
    }
    tl_callers_release(&callers);
    tl_layout_release(&layout);
}

static void ask_about(struct place place) {
    const char *file = NULL;
    tl_module_source(place.module, place.function->start, &file, &(uint32_t){0});
    struct tl_source_line lines[TL_MAX_INLINING];
    size_t count = tl_module_lines(place.module, (place.function->start + place.function->end) / 2, lines);
    REQUIRE(count >= 1 && count <= TL_MAX_INLINING);
    for (size_t i = 0; i < count; i++) tl_free(lines[i].function), tl_free(lines[i].symbol);
    find_values(place);
}

static void run(const uint8_t *bytes, size_t size) {
    int fd = memory_file(bytes, size);
    char *path = tl_format("/proc/self/fd/%d", fd);
    struct tl_module *module = NULL;
    struct tl_error error = {""};
    if (tl_module_open(path, &module, &error)) {
        REQUIRE(*error.message);
    } else {
        TL_EACH (function, tl_module_functions(module)) ask_about((struct place){module, function});
        tl_module_exports(module, "_ZN6shapes7guardedEv", &(uint64_t){0}, 1);
        tl_module_close(module);
        run_and_check("list @ --json", fd);
    }
    tl_free(path);
    close(fd);
}

const struct target elf_target = {"elf", write_seeds, run, .mutate = mutate_in_place};
