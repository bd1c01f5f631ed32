#include "guest/runtime_capture.h"

#include <string.h>

static void send(const struct tl_library *library, struct tl_raw_event *event) {
    tl_send(library, tl_routes(library), event);
}

static bool wants_method(void *library, tickline_runtime *runtime, const void *method) {
    return tl_method_number(library, runtime, method) != TL_NOT_CHOSEN;
}

static void send_edge(void *library, tickline_runtime *runtime, const void *method, uint32_t kind) {
    uint32_t number = tl_method_number(library, runtime, method);
    if (number != TL_NOT_CHOSEN)
        send(library, &(struct tl_raw_event){.tag = TL_TAG(kind, number), .sp = TL_METHOD_SP()});
}

static void method_entered(void *library, tickline_runtime *runtime, const void *method) {
    send_edge(library, runtime, method, TL_EVENT_METHOD_ENTER);
}

static void method_left(void *library, tickline_runtime *runtime, const void *method,
                        tickline_leave_reason how) {
    (void)how;
    send_edge(library, runtime, method, TL_EVENT_METHOD_LEAVE);
}

static void allocated(void *library, tickline_runtime *runtime, const void *object, const void *type,
                      size_t size) {
    const struct tl_own_site *site = tl_handle_site(library, runtime, type, TICKLINE_SITE_TYPE);
    send(library, &(struct tl_raw_event){.tag = TL_TAG(TL_RECORD_OBJECT, site ? site->number : 0),
                                         .words = {(uintptr_t)object, size}});
}

static void gc_event(void *library, tickline_runtime *runtime, tickline_gc_step step, unsigned generation) {
    (void)runtime;
    send(library, &(struct tl_raw_event){.tag = TL_TAG(TL_RECORD_GC_PHASE, 0), .words = {step, generation}});
}

static void heap_resized(void *library, tickline_runtime *runtime, uint64_t reserved, uint64_t used) {
    (void)runtime;
    send(library,
         &(struct tl_raw_event){.tag = TL_TAG(TL_RECORD_MANAGED_HEAP, 0), .words = {reserved, used}});
}

static void file_io(void *library, tickline_runtime *runtime, tickline_file_operation operation,
                    uint64_t bytes, const char *path, uint64_t start) {
    (void)runtime;
    send(library, &(struct tl_raw_event){.tag = TL_TAG(TL_RECORD_MANAGED_IO, operation == TICKLINE_FILE_READ),
                                         .size = path ? (uint32_t)strnlen(path, TICKLINE_MAX_DATA) : 0,
                                         .words = {bytes, start},
                                         .data = path});
}

static void thread_started(void *library, tickline_runtime *runtime, uint64_t id, const char *name) {
    (void)runtime;
    (void)id;
    if (name && *name)
        tickline_thread_name(name);
    else
        send(library, &(struct tl_raw_event){.tag = TL_TAG(TL_RECORD_MANAGED_THREAD, 0)});
}

static void code_compiled(void *library, tickline_runtime *runtime, const void *method, const void *code,
                          size_t size) {
    (void)library;
    tickline_jit_name(code, size, tickline_method_name(runtime, method));
}

const tickline_subscriber tl_capture_subscriber = {
    .wants_method = wants_method,
    .method_entered = method_entered,
    .method_left = method_left,
    .allocated = allocated,
    .gc_event = gc_event,
    .heap_resized = heap_resized,
    .file_io = file_io,
    .thread_started = thread_started,
    .code_compiled = code_compiled,
};
