/* The .dwo or .dwp file of a sound program. */
#include "code/symbols/lines.h"
#include "code/symbols/parameters.h"
#include "target.h"

static void write_seeds(void) {
    static const char *const paths[] = {SPLIT_FILES};
    for (size_t i = 0; i < TL_COUNT(paths); i++) {
        struct tl_buffer file = read_file(paths[i]);
        write_seed(file.bytes, file.size);
        tl_buffer_release(&file);
    }
}

static void prepare(void) {
    struct tl_buffer file = read_file(SPLIT_PROGRAM);
    write_file("program", file.bytes, file.size);
    tl_buffer_release(&file);
}

static void run(const uint8_t *bytes, size_t size) {
    write_file("program.dwp", bytes, size);
    struct tl_module *module = NULL;
    REQUIRE(!tl_module_open("program", &module, NULL));
    TL_EACH (function, tl_module_functions(module)) {
        struct tl_source_line lines[TL_MAX_INLINING];
        size_t count = tl_module_lines(module, (function->start + function->end) / 2, lines);
        REQUIRE(count >= 1 && count <= TL_MAX_INLINING);
        for (size_t i = 0; i < count; i++) tl_free(lines[i].function), tl_free(lines[i].symbol);
        struct tl_signature signature;
        tl_signature_read(module, function, &signature);
        tl_signature_release(&signature);
    }
    tl_module_close(module);
}

const struct target dwo_target = {"dwo", write_seeds, run, mutate_in_place, prepare};
