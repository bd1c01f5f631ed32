/* Scripted captures with waits. Times are microseconds. */
#ifndef TEST_WAIT_SCENE_H
#define TEST_WAIT_SCENE_H

#include "core/base/text.h"
#include "scratch.h"

#include <stdlib.h>
#include <string.h>

#define US(microseconds) ((uint64_t)(microseconds)*1000)
#define EVENT(KIND, thread, start, end, ...)                                                                 \
    tl_write_event(scene.scratch.writer, &(struct tl_event){TL_EVENT_##KIND, 1, thread, US(start),           \
                                                            US(end) - US(start), __VA_ARGS__})
#define WAIT(thread, start, end, KIND, ...)                                                                  \
    EVENT(WAIT, thread, start, end, .wait = {.kind = TL_WAIT_##KIND, __VA_ARGS__})
#define SWITCH(thread, start, end, REASON, in)                                                               \
    EVENT(SWITCH, thread, start, end, .off_cpu = {.reason = TL_SWITCH_##REASON, .stack = (in)})

enum { LIBC = 1, PROGRAM, THREADS = 4 };

static struct {
    struct scratch scratch;
    struct tl_capture *capture;
    uint32_t stacks;
} scene;

/* All threads are in process 1. */
static inline int begin_scene(void **state) {
    (void)state;
    scene = (__typeof__(scene)){.scratch = scratch_begin()};
    struct tl_writer *writer = scene.scratch.writer;
    tl_write_module(writer, &(struct tl_module_record){.id = LIBC, .name = "libc.so.6"});
    tl_write_module(writer, &(struct tl_module_record){.id = PROGRAM, .name = "app"});
    tl_write_process(writer, &(struct tl_process_record){.id = 1, .pid = 100});
    for (uint32_t id = 1; id <= THREADS; id++)
        tl_write_thread(writer, &(struct tl_thread_record){.id = id, .process = 1, .tid = 100 + id});
    return 0;
}

static inline const struct tl_capture *scene_capture(void) {
    if (!scene.capture) scene.capture = scratch_capture(&scene.scratch);
    return scene.capture;
}

static inline int end_scene(void **state) {
    (void)state;
    scene_capture();
    tl_capture_close(scene.capture);
    return 0;
}

/* Writes a stack such as "serve|!read": the outermost first. "!" marks libc's functions, "~" generated code,
 * and "?" first a stack that is cut. "@" and a number give an address. */
static inline uint32_t stack(const char *path) {
    uint32_t caller = 0, flags = *path == '?' ? TL_STACK_TRUNCATED : 0;
    char *copy = tl_strdup(path + (*path == '?')), *rest = copy;
    for (char *name; (name = strsep(&rest, "|")); caller = scene.stacks, flags = 0) {
        char *address = strchr(name, '@');
        if (address) *address++ = 0;
        struct tl_stack_frame_record frame = {.id = ++scene.stacks,
                                              .flags = *name == '~' ? TL_STACK_FRAME_JIT : 0,
                                              .module = *name == '!' ? LIBC : PROGRAM,
                                              .address = address ? strtoull(address, NULL, 16) : 0,
                                              .function = name + strspn(name, "!~")};
        frame.symbol = frame.function;
        tl_write_stack_frame(scene.scratch.writer, &frame);
        tl_write_stack(scene.scratch.writer, &(struct tl_stack_record){frame.id, caller, frame.id, flags});
    }
    tl_free(copy);
    return caller;
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, begin_scene, end_scene)

#endif
