/* The three kinds of file that commands read. */
#include "commands.h"
#include "core/base/crc32c.h"
#include "core/capture/import.h"
#include "sample.h"
#include "target.h"
#include "tick_mutator.h"

#include <glob.h>
#include <unistd.h>

/* For diff to compare with. */
static void write_sample(void) {
    struct tl_buffer sample = sample_bytes(SAMPLE_PLAIN);
    write_file("sample", sample.bytes, sample.size);
    tl_buffer_release(&sample);
}

static void write_exported_seed(int fd, const char *command) {
    REQUIRE(!run_command(command, fd));
    struct tl_buffer exported = read_file("exported");
    if (strstr(command, "--to tick")) clear_capture_id(&exported);
    write_seed(exported.bytes, exported.size);
    tl_buffer_release(&exported);
    close(fd);
}

static int sample_file(void) {
    struct tl_buffer sample = sample_bytes(SAMPLE_PLAIN);
    int fd = memory_file(sample.bytes, sample.size);
    tl_buffer_release(&sample);
    return fd;
}

/* The starts of files that the other profilers wrote. */
static void write_foreign_seeds(const char *pattern) {
    enum { LONGEST = 12000 };
    glob_t found;
    REQUIRE(!glob(pattern, 0, NULL, &found));
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct tl_buffer file = read_file(found.gl_pathv[i]);
        write_seed(file.bytes, TL_MIN(file.size, (size_t)LONGEST));
        tl_buffer_release(&file);
    }
    globfree(&found);
}

static void write_tick_seeds(void) {
    for (enum sample sample = 0; sample < SAMPLES; sample++) {
        struct tl_buffer file = sample_bytes(sample);
        write_seed(file.bytes, file.size);
        tl_buffer_release(&file);
    }
    /* Only a conversion has source frames. */
    struct tl_buffer foreign = read_file(CAPTURES "writer-2026.syscap");
    write_exported_seed(memory_file(foreign.bytes, TL_MIN(foreign.size, (size_t)4000)),
                        "export @ -o exported --to tick");
    tl_buffer_release(&foreign);
}

/* The first byte of the capture's id chooses the command, so that an input is still a file to try by hand. */
static void run_tick(const uint8_t *bytes, size_t size) {
    size_t id = offsetof(struct tl_file_header, id);
    int fd = memory_file(bytes, size);
    run_commands(fd, size > id ? bytes[id] : 0);
    close(fd);
}

static void run_foreign(const struct tl_importer *importer, const uint8_t *bytes, size_t size) {
    if (!importer->recognises(tl_cursor_over(bytes, size))) return;
    int foreign = memory_file(bytes, size), converted = memory_file(NULL, 0);
    struct tl_error error = {""};
    if (tl_import(importer, foreign, "input", converted, &error)) {
        REQUIRE(*error.message);
    } else {
        struct tl_capture *capture = NULL;
        REQUIRE(!tl_capture_open_fd(dup(converted), "converted", &capture, NULL));
        require_sound_chunks(capture);
        tl_capture_close(capture);
        run_commands(converted, tl_crc32c(bytes, size));
    }
    close(foreign);
    close(converted);
}

static void write_prof_seeds(void) {
    write_exported_seed(sample_file(), "export @ -o exported --to easy");
    write_foreign_seeds(CAPTURES "*.prof");
}

static void run_prof(const uint8_t *bytes, size_t size) {
    run_foreign(&tl_prof_importer, bytes, size);
}

static void write_syscap_seeds(void) {
    write_exported_seed(sample_file(), "export @ -o exported --to sysprof");
    write_foreign_seeds(CAPTURES "*.syscap");
}

static void run_syscap(const uint8_t *bytes, size_t size) {
    run_foreign(&tl_syscap_importer, bytes, size);
}

const struct target tick_target = {"tick", write_tick_seeds, run_tick, mutate_tick, write_sample};
const struct target prof_target = {"prof", write_prof_seeds, run_prof, .prepare = write_sample};
const struct target syscap_target = {"syscap", write_syscap_seeds, run_syscap, .prepare = write_sample};
