/* Perf maps and jitdumps, which are read while they grow. */
#include "core/base/files.h"
#include "core/base/text.h"
#include "recorder/stacks/jit_files.h"
#include "recording.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* Each name must be found where it lies, unless another lies there too. */
static void look_up_names(const struct tl_jit *jit) {
    TL_EACH (name, &jit->names) {
        uint64_t last = name->address + name->size - 1;
        size_t rivals = 0;
        TL_EACH (other, &jit->names) rivals += other != name && last - other->address < other->size;
        const char *found = tl_jit_find(jit, last, UINT64_MAX);
        REQUIRE(rivals ? found != NULL : found == name->name);
        tl_jit_find(jit, name->address, name->earliest);
        tl_jit_find(jit, name->address, 0);
    }
}

static void follow(const char *path, bool is_dump, const uint8_t *bytes, size_t size) {
    struct recording recording = begin_recording();
    struct tl_jit *jit = TL_NEW(struct tl_jit);
    jit->pid = (uint32_t)getpid();
    write_file(path, bytes, size / 2);
    struct tl_growing_files *tails = tl_growing_files_new();
    struct tl_jit_file *file =
        is_dump ? tl_jit_file_dump(tails, jit, path) : tl_jit_file_perf_map(tails, jit);
    int fd = open(path, O_WRONLY | O_APPEND);
    bool is_read = tl_jit_file_read(file, recording.sink);
    unlink(path);
    REQUIRE(is_read == (size / 2 > 0) && !tl_write_all(fd, bytes + size / 2, size - size / 2));
    close(fd);
    tl_jit_file_close(file, recording.sink, true);
    tl_growing_files_free(tails);
    look_up_names(jit);
    tl_jit_free(jit);
    end_recording(&recording);
}

static void write_perf_map_seeds(void) {
    static const char *const maps[] = {"7f0000001000 40 a b\n7f0000001020 0x900\tc\n\n7f0000001000 40 d\n"};
    write_text_seeds(maps, TL_COUNT(maps));
}

static void run_perf_map(const uint8_t *bytes, size_t size) {
    char *path = tl_format("/tmp/perf-%d.map", getpid());
    follow(path, false, bytes, size);
    tl_free(path);
}

static void put_words(struct tl_buffer *out, const uint64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) tl_put_u64(out, words[i]);
}

#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

static void write_jitdump_seeds(void) {
    struct tl_buffer dump = {0};
    /* Magic and version, size and machine, pid, time, flags. */
    put_words(&dump, WORDS(PAIR(0x4a695444, 1), PAIR(40, 62), PAIR(0, 7), 1, 0));
    /* A load: kind and size, time, pid and tid, address twice, size, index, name, code. */
    put_words(&dump, WORDS(PAIR(0, 72), 5, PAIR(7, 7), 0x1000, 0x1000, 8, 1, 'f', 0xc3));
    /* A move: the same up to the old address, then the new one, size, index. */
    put_words(&dump, WORDS(PAIR(1, 64), 9, PAIR(7, 7), 0x2000, 0x1000, 0x2000, 8, 1));
    /* The close. */
    put_words(&dump, WORDS(PAIR(3, 16), 12));
    write_seed(dump.bytes, dump.size);
    tl_buffer_release(&dump);
}

static void run_jitdump(const uint8_t *bytes, size_t size) {
    char folder[PATH_MAX];
    char *path = tl_format("%s/jit-1.dump", getcwd(folder, sizeof folder));
    follow(path, true, bytes, size);
    tl_free(path);
}

const struct target perf_map_target = {"perf_map", write_perf_map_seeds, .run = run_perf_map};
const struct target jitdump_target = {"jitdump", write_jitdump_seeds, .run = run_jitdump};
