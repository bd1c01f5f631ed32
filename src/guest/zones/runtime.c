/* Hands each of a runtime's reports to the subscribers. */
#include "guest/zones/runtime_capture.h"

#define TELL(event, callback, ...)                                                                           \
    TL_EACH_SUBSCRIBER(subscriber, event)                                                                    \
    if (subscriber->callback) subscriber->callback(subscriber->data, __VA_ARGS__)

TL_ALWAYS_INLINE bool is_capture_alone(const struct tl_library *library, uint32_t event) {
    return library &&
           !(atomic_load_explicit(&library->subscribers.others_mask, memory_order_relaxed) & event);
}

/* What the capture would do in the usual case: nobody else listens, the method is known, and there is one
 * place to go, with room. False if it has done nothing. */
TL_ALWAYS_INLINE bool record_quickly(const tickline_runtime *runtime, const void *method, uint32_t kind) {
    struct tl_library *library = tl_quick_library;
    if (TL_UNLIKELY(!is_capture_alone(library, TICKLINE_METHODS))) return false;
    unsigned route = atomic_load_explicit(&library->attach_control.active, memory_order_relaxed);
    if (TL_UNLIKELY(route != TL_TO_RECORDER && route != TL_TO_MEMORY)) return !route;
    const struct tl_handle *entry = tl_handle_find(&library->handles, runtime, method);
    uint32_t number = entry ? atomic_load_explicit(&entry->recorded, memory_order_relaxed) : 0;
    if (TL_UNLIKELY(number <= TL_NOT_CHOSEN)) return number;
    return tl_port_put(route == TL_TO_RECORDER ? &library->recorder : &library->memory, TL_TAG(kind, number),
                       TL_METHOD_SP());
}

static __attribute__((noinline)) void tell_of_enter(tickline_runtime *runtime, const void *method) {
    TELL(TICKLINE_METHODS, method_entered, runtime, method);
}

static __attribute__((noinline)) void tell_of_leave(tickline_runtime *runtime, const void *method,
                                                    tickline_leave_reason how) {
    TELL(TICKLINE_METHODS, method_left, runtime, method, how);
}

void tickline_method_enter(tickline_runtime *runtime, const void *method) {
    if (TL_UNLIKELY(!record_quickly(runtime, method, TL_SLOT_METHOD_ENTER))) tell_of_enter(runtime, method);
}

void tickline_method_leave(tickline_runtime *runtime, const void *method, tickline_leave_reason how) {
    if (TL_UNLIKELY(!record_quickly(runtime, method, TL_SLOT_METHOD_LEAVE)))
        tell_of_leave(runtime, method, how);
}

bool tickline_method_wanted(tickline_runtime *runtime, const void *method) {
    bool is_wanted = false;
    TL_EACH_SUBSCRIBER(subscriber, TICKLINE_METHODS)
    is_wanted |= !subscriber->wants_method || subscriber->wants_method(subscriber->data, runtime, method);
    return is_wanted;
}

void tickline_object_allocated(tickline_runtime *runtime, const void *object, const void *type, size_t size) {
    TELL(TICKLINE_ALLOCATIONS, allocated, runtime, object, type, size);
}

void tickline_gc_event(tickline_runtime *runtime, tickline_gc_step step, unsigned generation) {
    TELL(TICKLINE_COLLECTIONS, gc_event, runtime, step, generation);
}

void tickline_heap_resized(tickline_runtime *runtime, uint64_t reserved, uint64_t used) {
    TELL(TICKLINE_COLLECTIONS, heap_resized, runtime, reserved, used);
}

void tickline_file_io(tickline_runtime *runtime, tickline_file_operation operation, uint64_t bytes,
                      const char *path, uint64_t start) {
    TELL(TICKLINE_FILES, file_io, runtime, operation, bytes, path, start);
}

void tickline_thread_started(tickline_runtime *runtime, uint64_t id, const char *name) {
    TELL(TICKLINE_THREADS, thread_started, runtime, id, name);
}

void tickline_thread_ended(tickline_runtime *runtime, uint64_t id) {
    TELL(TICKLINE_THREADS, thread_ended, runtime, id);
}

void tickline_code_compiled(tickline_runtime *runtime, const void *method, const void *code, size_t size) {
    TELL(TICKLINE_COMPILATIONS, code_compiled, runtime, method, code, size);
}

void tickline_runtime_shutdown(tickline_runtime *runtime) {
    TELL(TL_SHUTDOWN, shutdown, runtime);
}
