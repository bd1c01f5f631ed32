/* What the fuzz targets share. Each runs in a directory of its own, and may leave files there. */
#ifndef FUZZ_TARGET_H
#define FUZZ_TARGET_H

#include "core/base/buffer.h"
#include "core/base/compiler.h"

#include <stdbool.h>

/* Each defines one, as NAME_target, and is listed in CMakeLists.txt. */
struct target {
    const char *name;
    /* Calls write_seed for each input to start from. */
    void (*write_seeds)(void);
    void (*run)(const uint8_t *bytes, size_t size);
    /* Optional. Changes the input in place, and returns its new size. */
    size_t (*mutate)(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
    /* Optional. Called once, before the first run. */
    void (*prepare)(void);
};

/* Set by --thorough: an input goes through all that a target can do, rather than the part that it chooses. */
extern bool is_thorough;

/* Ends the run as a crash would. */
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
_Noreturn void give_up(const char *file, int line, const char *condition);

void write_seed(const void *bytes, size_t size);
void write_text_seeds(const char *const *texts, size_t count);

struct tl_buffer read_descriptor(int fd);
struct tl_buffer read_file(const char *path);
void write_file(const char *path, const void *bytes, size_t size);
/* A file in memory that holds these bytes. */
int memory_file(const void *bytes, size_t size);

/* For a callback that is given warnings. */
void require_text(void *context, const char *text);

/* Changes a few bytes and moves none, for formats that are full of offsets. */
size_t mutate_in_place(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
/* libFuzzer's own changes. */
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

#endif
