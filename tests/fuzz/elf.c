/* Programs and libraries: their symbols, relocations and DWARF, and the planner's reading of their code. */
#include "base/text.h"
#include "commands.h"
#include "symbols/lines.h"
#include "symbols/linkage.h"
#include "symbols/parameters.h"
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

static void find_parameter(void *context, const char *name) {
    static const char *const fields[] = {"", "->sides", "->user->id", "->owner.level"};
    const struct place *place = context;
    for (size_t i = 0; i < TL_COUNT(fields); i++) {
        char *path = tl_format("%s%s", name, fields[i]);
        struct tl_recipe recipe = {0};
        struct tl_error error = {""};
        bool failed = tl_parameter_recipe(place->module, place->function, path, i % 2 == 0, &recipe, &error);
        REQUIRE(failed ? *error.message : recipe.load_count <= TL_MAX_LOADS);
        tl_free(path);
    }
}

static void ask_about(struct place place) {
    const char *file = NULL;
    tl_module_source(place.module, place.function->start, &file, &(uint32_t){0});
    struct tl_source_line lines[TL_MAX_INLINING];
    size_t count = tl_module_lines(place.module, (place.function->start + place.function->end) / 2, lines);
    REQUIRE(count >= 1 && count <= TL_MAX_INLINING);
    for (size_t i = 0; i < count; i++) tl_free(lines[i].function), tl_free(lines[i].symbol);
    tl_each_parameter(place.module, place.function, find_parameter, &place);
    find_parameter(&place, "ret");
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
