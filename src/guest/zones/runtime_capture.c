#include "guest/zones/runtime_capture.h"

#include "guest/zones/send.h"

#include <string.h>

static void send(struct tl_raw_event *event) {
    tl_send(tl_started_library, tl_routes(tl_started_library), event);
}

static bool wants_method(void *data, tickline_runtime *runtime, const void *method) {
    (void)data;
    return tl_method_number(tl_started_library, runtime, method) != TL_NOT_CHOSEN;
}

static void send_edge(tickline_runtime *runtime, const void *method, uint32_t kind) {
    uint32_t number = tl_method_number(tl_started_library, runtime, method);
    if (number != TL_NOT_CHOSEN)
        send(&(struct tl_raw_event){.tag = TL_TAG(kind, number), .sp = TL_METHOD_SP()});
}

static void method_entered(void *data, tickline_runtime *runtime, const void *method) {
    (void)data;
    send_edge(runtime, method, TL_SLOT_METHOD_ENTER);
}

static void method_left(void *data, tickline_runtime *runtime, const void *method,
                        tickline_leave_reason how) {
    (void)data;
    (void)how;
    send_edge(runtime, method, TL_SLOT_METHOD_LEAVE);
}

static void allocated(void *data, tickline_runtime *runtime, const void *object, const void *type,
                      size_t size) {
    (void)data;
    const struct tl_own_site *site = tl_handle_site(tl_started_library, runtime, type, TICKLINE_SITE_TYPE);
    send(&(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_OBJECT, site ? site->number : 0),
                                .words = {(uintptr_t)object, size}});
}

static void gc_event(void *data, tickline_runtime *runtime, tickline_gc_step step, unsigned generation) {
    (void)data;
    (void)runtime;
    send(&(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_GC_PHASE, 0), .words = {step, generation}});
}

static void heap_resized(void *data, tickline_runtime *runtime, uint64_t reserved, uint64_t used) {
    (void)data;
    (void)runtime;
    send(&(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_MANAGED_HEAP, 0), .words = {reserved, used}});
}

static void file_io(void *data, tickline_runtime *runtime, tickline_file_operation operation, uint64_t bytes,
                    const char *path, uint64_t start) {
    (void)data;
    (void)runtime;
    send(&(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_MANAGED_IO, operation == TICKLINE_FILE_READ),
                                .size = path ? (uint32_t)strnlen(path, TICKLINE_MAX_DATA) : 0,
                                .words = {bytes, start},
                                .data = path});
}

static void thread_started(void *data, tickline_runtime *runtime, uint64_t id, const char *name) {
    (void)data;
    (void)runtime;
    (void)id;
    if (name && *name)
        tickline_thread_name(name);
    else
        send(&(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_MANAGED_THREAD, 0)});
}

static void code_compiled(void *data, tickline_runtime *runtime, const void *method, const void *code,
                          size_t size) {
    (void)data;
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
