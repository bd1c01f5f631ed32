/* usage: starved SCENE [FILE]. Plays the scene again and again, each time in a child in which one allocation
 * fails, and then all from that one on. The scene must give an error or the right result, and work
 * afterwards. Prints how many of the plays gave errors. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tickline/capture.h>
#include <tickline/listen.h>
#include <tickline/profiler.h>
#include <tickline/tickline.h>
#include <unistd.h>

#define CHECK(condition)                                                                                     \
    ((condition) ? (void)0 : (dprintf(2, "line %d: %s\n", __LINE__, #condition), abort()))

enum { NEVER_FAILED = 10, GAVE_ERROR, MANAGED };

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static long allowed = -1, live;
static bool keeps_failing, has_failed;
static const char *input;

static bool fails(void) {
    bool now = allowed == 0 || (has_failed && keeps_failing && allowed == -2);
    if (allowed >= 0) allowed = allowed ? allowed - 1 : -2;
    has_failed |= now;
    if (now) errno = ENOMEM;
    return now;
}

static void *counted(void *block) {
    live += block != NULL;
    return block;
}

void *malloc(size_t size) {
    return fails() ? NULL : counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size) {
    return fails() ? NULL : counted(__libc_calloc(count, size));
}

void *aligned_alloc(size_t alignment, size_t size) {
    return fails() ? NULL : counted(__libc_memalign(alignment, size));
}

void *realloc(void *block, size_t size) {
    return !block ? malloc(size) : fails() ? NULL : __libc_realloc(block, size);
}

void free(void *block) {
    live -= block != NULL;
    __libc_free(block);
}

static int entries(const char *path) {
    int count = 0;
    DIR *folder = opendir(path);
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

/* Each scene returns a figure that is right, or a negative errno. */

static long dump(void) {
    return tickline_dump("out");
}

static long dump_easy(void) {
    tickline_set_enabled(true);
    TL_INSTANT("instant");
    int64_t records = tickline_dump_easy("out");
    return records > 0 ? 0 : records;
}

static long copy(void) {
    tickline_reader *reader = NULL;
    tickline_cursor *cursor = NULL;
    tickline_writer *writer = NULL;
    long count = 0, result = tickline_reader_open(input, NULL, &reader);
    if (!result) result = tickline_cursor_open(reader, NULL, &cursor);
    if (!result) result = tickline_writer_open("out", NULL, &writer);
    for (const tickline_record *record; !result && (record = tickline_cursor_next(cursor)); count++)
        if (record->kind < TICKLINE_RECORD_FORK) result = tickline_writer_add(writer, record);
    if (!result && !tickline_reader_is_complete(reader)) result = -ENOMEM;
    if (!result) result = tickline_writer_finish(writer);
    CHECK(!result || !strcmp(tickline_capture_error(), "out of memory"));
    tickline_writer_close(writer);
    tickline_cursor_close(cursor);
    tickline_reader_close(reader);
    return result ? result : count;
}

__attribute__((noipa)) long inner(long number) {
    return number * number + getpid();
}

__attribute__((noipa)) long outer(long number) {
    return inner(number) + inner(number + 1);
}

static long profile(void) {
    static FILE *out;
    if (!out && (out = fopen("/dev/null", "w"))) setvbuf(out, NULL, _IONBF, 0);
    tickline_profiler *profiler = tickline_profiler_new();
    tickline_meter *meter = tickline_meter_new_cycles();
    long result = profiler && meter && out ? tickline_profiler_instrument(profiler, outer, meter) : -ENOMEM;
    if (!result) result = tickline_profiler_instrument_matching(profiler, "inner", meter, NULL, NULL);
    CHECK(outer(3) == 25 + 2L * getpid());
    tickline_report *report = result == 1 ? tickline_profiler_report(profiler) : NULL;
    if (result == 1) result = report ? 0 : -ENOMEM;
    for (int format = 0; !result && format <= TICKLINE_REPORT_XML; format++)
        result = tickline_report_print(report, format, out);
    if (!result) result = (long)tickline_profiler_call_count(profiler, 0, inner);
    tickline_report_free(report);
    tickline_profiler_free(profiler);
    tickline_meter_free(meter);
    return result;
}

static int play(long (*scene)(void), long expected, long turn) {
    unlink("out");
    int files = entries("."), descriptors = entries("/proc/self/fd");
    long before = live;
    allowed = turn / 2;
    keeps_failing = turn % 2;
    long result = scene();
    allowed = -1;
    CHECK(result == expected || result == -ENOMEM);
    CHECK(entries(".") == files + (result >= 0 && scene != profile));
    /* The profiler keeps what it knows of the modules, and has its stream; the reader keeps its message. */
    CHECK(entries("/proc/self/fd") <= descriptors + (scene == profile));
    CHECK(scene == profile || live <= before + 1);
    CHECK(scene() == expected);
    return !has_failed ? NEVER_FAILED : result < 0 ? GAVE_ERROR : MANAGED;
}

static int in_child(long (*scene)(void), long expected, long turn) {
    int status = 0;
    if (!fork()) {
        tickline_set_enabled(true);
        for (int i = 0; i < 3000; i++) {
            TL_ZONE("zone");
            TL_COUNTER("counter", i);
        }
        _exit(play(scene, expected, turn));
    }
    wait(&status);
    if (WIFEXITED(status) && WEXITSTATUS(status) >= NEVER_FAILED) return WEXITSTATUS(status);
    printf("turn %ld ended with status %#x\n", turn, status);
    exit(1);
}

int main(int argc, char **argv) {
    input = argv[argc - 1];
    long (*scene)(void) = !strcmp(argv[1], "dump")        ? dump
                          : !strcmp(argv[1], "dump_easy") ? dump_easy
                          : !strcmp(argv[1], "copy")      ? copy
                                                          : profile;
    long expected = scene == copy ? copy() : scene == profile ? 2 : 0, errors = 0;
    /* The profiler makes thousands of allocations, most of them alike, and each play takes a tenth of a
     * second. */
    long stride = getenv("TICKLINE_SOAK") || scene != profile ? 0 : 16;
    for (long turn = 0, outcome = 0; outcome != NEVER_FAILED; turn += 1 + (stride ? turn / stride : 0)) {
        outcome = in_child(scene, expected, turn);
        errors += outcome == GAVE_ERROR;
    }
    printf("%ld\n", errors);
}
