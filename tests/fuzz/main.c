/* One program holds every target, as each would take long to link. libFuzzer passes over options with two
 * dashes, so those are ours. run.sh gives them. With none, it lists the targets. */
#include "core/base/files.h"
#include "core/base/malloc_allocator.h"
#include "core/base/text.h"
#include "target.h"

#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);

#define X(name) extern const struct target name##_target;
EACH_TARGET
#undef X
#define X(name) &name##_target,
static const struct target *const targets[] = {EACH_TARGET};

static const struct target *target;
bool is_thorough;

void give_up(const char *file, int line, const char *condition) {
    /* Unlike stderr, this is not silenced. */
    __sanitizer_report_error_summary(tl_format("%s:%d: it is not true that %s", file, line, condition));
    abort();
}

struct tl_buffer read_descriptor(int fd) {
    enum { STEP = 1 << 14 };
    struct tl_buffer all = {0};
    for (ssize_t got; (got = pread(fd, tl_buffer_reserve(&all, STEP), STEP, (off_t)all.size)) > 0;)
        all.size += (size_t)got;
    return all;
}

struct tl_buffer read_file(const char *path) {
    int fd = open(path, O_RDONLY);
    REQUIRE(fd >= 0);
    struct tl_buffer all = read_descriptor(fd);
    close(fd);
    return all;
}

void write_file(const char *path, const void *bytes, size_t size) {
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);
    REQUIRE(fd >= 0 && !tl_write_all(fd, bytes, size));
    close(fd);
}

int memory_file(const void *bytes, size_t size) {
    int fd = memfd_create("fuzz", 0);
    REQUIRE(fd >= 0 && !tl_write_all(fd, bytes, size));
    return fd;
}

void write_seed(const void *bytes, size_t size) {
    static int count;
    char path[32];
    snprintf(path, sizeof path, "seeds/%d", ++count);
    write_file(path, bytes, size);
}

void write_text_seeds(const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) write_seed(texts[i], strlen(texts[i]));
}

void require_text(void *context, const char *text) {
    (void)context;
    REQUIRE(*text);
}

size_t mutate_in_place(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    enum { TRIES = 8, WIDEST = 8 };
    if (!size) return LLVMFuzzerMutate(bytes, size, capacity);
    /* Most zeros are padding. */
    size_t at = (size_t)rand_r(&seed) % size;
    for (int i = 0; i < TRIES && !bytes[at]; i++) at = (size_t)rand_r(&seed) % size;
    size_t width = 1 + (size_t)rand_r(&seed) % WIDEST;
    width = TL_MIN(width, size - at);
    LLVMFuzzerMutate(bytes + at, width, width);
    return size;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    bool wants_seeds = false;
    for (char **word = *argv + 1; word < *argv + *argc; word++) {
        wants_seeds |= strcmp(*word, "--write-seeds") == 0;
        is_thorough |= strcmp(*word, "--thorough") == 0;
        for (size_t i = 0; i < TL_COUNT(targets); i++)
            if (tl_starts_with(*word, "--") && strcmp(*word + 2, targets[i]->name) == 0) target = targets[i];
    }
    if (!target) {
        for (size_t i = 0; i < TL_COUNT(targets); i++) puts(targets[i]->name);
        exit(*argc > 1 ? 2 : 0);
    }
    if (wants_seeds) {
        target->write_seeds();
        exit(0);
    }
    if (target->prepare) target->prepare();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    target->run(bytes, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    if (target->mutate) return target->mutate(bytes, size, capacity, seed);
    return LLVMFuzzerMutate(bytes, size, capacity);
}

/* The fuzzer has the libraries' allocator, and the recorder's code. */
void (*_Atomic tl_on_out_of_memory)(void);
