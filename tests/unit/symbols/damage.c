/* Damaged files give an error or less information. The sanitizers make these tests far sharper. */
#include "samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_SIZE = 1 << 18, ROUNDS = 1500 };

struct copy {
    uint8_t bytes[MAX_SIZE];
    size_t size;
    int descriptor;
    char path[64];
};

static struct copy *copy_of(const char *path) {
    struct copy *copy = TL_NEW(struct copy);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    copy->size = fread(copy->bytes, 1, MAX_SIZE, file);
    assert_true(feof(file));
    fclose(file);
    copy->descriptor = memfd_create("damaged", 0);
    snprintf(copy->path, sizeof copy->path, "/proc/self/fd/%d", copy->descriptor);
    return copy;
}

static void store(const struct copy *copy, size_t size) {
    assert_int_equal(pwrite(copy->descriptor, copy->bytes, size, 0), size);
    assert_int_equal(ftruncate(copy->descriptor, (off_t)size), 0);
}

static void discard(struct copy *copy) {
    close(copy->descriptor);
    tl_free(copy);
}

static void ignore_pointer(void *context, uint64_t address) {
    tl_module_import_at(context, address);
}

static void ignore_pad(void *context, uint64_t owner, uint64_t pad) {
    tl_module_frame_state(context, owner + pad);
}

static void ask_everything(struct tl_module *module) {
    const struct tl_functions *functions = tl_module_functions(module);
    uint64_t end = 0, address;
    TL_EACH (function, functions) {
        size_t available;
        const char *file;
        uint32_t line;
        assert_non_null(tl_module_bytes(module, function->start, &available));
        assert_true(end <= function->start && function->start < function->end);
        assert_true(function->end - function->start <= available && function->original < functions->count);
        end = function->end;
        tl_free(tl_function_name(module, function));
        tl_module_frame_state(module, function->end - 1);
        tl_module_source(module, function->start, &file, &line);
    }
    tl_module_each_pointer(module, ignore_pointer, module);
    tl_module_each_landing_pad(module, ignore_pad, module);
    tl_module_exports(module, "_ZN6shapes7guardedEv", &address, 1);
    tl_module_import_at(module, module->dynamic);
}

static bool survives(const struct copy *copy) {
    struct tl_module *module;
    struct tl_error error;
    if (tl_module_open(copy->path, &module, &error)) {
        assert_non_null(strstr(error.message, copy->path));
        return false;
    }
    ask_everything(module);
    tl_module_close(module);
    return true;
}

static void mutate(const char *path) {
    struct copy *copy = copy_of(path), *original = copy_of(path);
    unsigned short seed[3] = {1, 2, 3};
    size_t opened = 0;
    for (int round = 0; round < ROUNDS; round++) {
        memcpy(copy->bytes, original->bytes, copy->size);
        for (int changes = 1 + round % 24; changes;) {
            /* Most of the file is padding, so aim at or just after bytes that are in use. */
            size_t at = (size_t)nrand48(seed) % copy->size;
            if (!copy->bytes[at]) continue;
            copy->bytes[at + (nrand48(seed) % 4 ? 0 : nrand48(seed) % 8)] = (uint8_t)nrand48(seed);
            changes--;
        }
        store(copy, copy->size);
        opened += survives(copy);
    }
    assert_in_range(opened, ROUNDS / 2, ROUNDS - 1);
    discard(copy);
    discard(original);
}

static void changed_bytes_never_crash(void **state) {
    (void)state;
    mutate(SAMPLES "sample_relr");
    mutate(SAMPLES "sample_fixed.linked");
    mutate(SHAPES);
}

static void cut_files_open_once_their_segments_are_whole(void **state) {
    (void)state;
    struct copy *copy = copy_of(SHAPES);
    bool opened = false;
    for (size_t size = 0; size < copy->size; size += 37) {
        store(copy, size);
        bool opens = survives(copy);
        assert_true(opens >= opened && (size > 4096 || !opens));
        opened = opens;
    }
    assert_true(opened);
    discard(copy);
}

static void overlapping_segments_are_refused(void **state) {
    (void)state;
    struct copy *copy = copy_of(SHAPES);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)copy->bytes;
    Elf64_Phdr *segments = (Elf64_Phdr *)(copy->bytes + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++) segments[i].p_vaddr = 0;
    store(copy, copy->size);
    assert_false(survives(copy));
    discard(copy);
}

static void an_overwritten_file_lends_no_names(void **state) {
    (void)state;
    struct copy *copy = copy_of(SAMPLES "sample_pie");
    store(copy, copy->size);
    struct tl_module *module = open_module(copy->path);
    store(copy, copy->size + 1);
    ask_everything(module);
    assert_int_equal(tl_function_at(module, module->entry)->symbol_count, 0);
    store(copy, 0);
    ask_everything(module);
    tl_module_close(module);
    discard(copy);
}

static void other_files_are_refused_with_the_cause(void **state) {
    (void)state;
    const char *cases[][2] = {{SAMPLES "missing", "No such file"},
                              {SAMPLES, "not a regular file"},
                              {SAMPLES "cmake_install.cmake", "not an ELF file"}};
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        struct tl_module *module;
        struct tl_error error;
        assert_true(tl_module_open(cases[i][0], &module, &error) < 0);
        assert_non_null(strstr(error.message, cases[i][1]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changed_bytes_never_crash),
        cmocka_unit_test(cut_files_open_once_their_segments_are_whole),
        cmocka_unit_test(overlapping_segments_are_refused),
        cmocka_unit_test(an_overwritten_file_lends_no_names),
        cmocka_unit_test(other_files_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
