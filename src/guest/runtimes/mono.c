/* Mono, from 5.6 on, calls this when it is given --profile=tickline. */
#include "guest/runtimes/adapter.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

const struct tl_adapter tl_adapter = {"mono", "mono_jit_init"};

enum { INSTRUMENT_ENTER = 2, INSTRUMENT_LEAVE = 8, INSTRUMENT_TAIL_CALL = 32, INSTRUMENT_EXCEPTION = 64 };

enum {
    GC_START = 0,
    GC_END = 5,
    GC_PRE_STOP_WORLD = 6,
    GC_POST_STOP_WORLD = 7,
    GC_PRE_START_WORLD = 8,
    GC_POST_START_WORLD = 9,
    GC_POST_START_WORLD_UNLOCKED = 11
};

static struct {
    void *(*mono_profiler_create)(void *profiler);
    int (*mono_profiler_enable_allocations)(void);
    void *(*mono_method_get_class)(const void *method);
    const char *(*mono_method_get_name)(const void *method);
    void *(*mono_method_signature)(const void *method);
    char *(*mono_signature_get_desc)(void *signature, int with_namespaces);
    void *(*mono_class_get_methods)(const void *type, void **place);
    void *(*mono_class_get_type)(const void *type);
    void *(*mono_class_get_image)(const void *type);
    char *(*mono_type_get_name)(void *type);
    const char *(*mono_image_get_name)(void *image);
    const char *(*mono_image_get_filename)(void *image);
    uint32_t (*mono_method_get_token)(const void *method);
    void *(*mono_object_get_class)(void *object);
    unsigned (*mono_object_get_size)(void *object);
    void *(*mono_jit_info_get_code_start)(void *info);
    int (*mono_jit_info_get_code_size)(void *info);
    int64_t (*mono_gc_get_heap_size)(void);
    void (*mono_free)(void *memory);
} api;

static bool has_patterns;

static void describe_type(const void *type, tickline_description *description, void *data) {
    (void)data;
    char *name = api.mono_type_get_name(api.mono_class_get_type(type));
    tl_adapter_describe(description, name, api.mono_image_get_filename(api.mono_class_get_image(type)), 0);
    api.mono_free(name);
}

/* Mono's own wrappers, and methods made at run time, are in no assembly's table. */
static bool is_declared(const void *method) {
    return api.mono_method_get_token(method);
}

static bool is_overloaded(const void *method) {
    const char *name = api.mono_method_get_name(method);
    int namesakes = 0;
    void *place = NULL;
    for (void *other;
         namesakes < 2 && (other = api.mono_class_get_methods(api.mono_method_get_class(method), &place));)
        namesakes += !strcmp(name, api.mono_method_get_name(other));
    return namesakes > 1;
}

static void describe_method(const void *method, tickline_description *description, void *data) {
    describe_type(api.mono_method_get_class(method), description, data);
    tl_adapter_extend_name(description, ":%s", api.mono_method_get_name(method));
    void *signature = is_declared(method) && is_overloaded(method) ? api.mono_method_signature(method) : NULL;
    if (!signature) return;
    char *parameters = api.mono_signature_get_desc(signature, false);
    tl_adapter_extend_name(description, "(%s)", parameters);
    api.mono_free(parameters);
}

static tickline_runtime runtime = {"mono", describe_method, describe_type, NULL, NULL};

static bool is_class_library(const void *method) {
    const char *name = api.mono_image_get_name(api.mono_class_get_image(api.mono_method_get_class(method)));
    return !strcmp(name, "mscorlib") || !strcmp(name, "System") ||
           !strncmp(name, "System.", strlen("System.")) || !strncmp(name, "Mono.", strlen("Mono."));
}

/* Mono asks as it compiles a method, and leaves no trace in one that is not wanted. */
static int choose(void *profiler, void *method) {
    (void)profiler;
    if (!is_declared(method) || (!has_patterns && is_class_library(method)) ||
        !tickline_method_wanted(&runtime, method))
        return 0;
    return INSTRUMENT_ENTER | INSTRUMENT_LEAVE | INSTRUMENT_TAIL_CALL | INSTRUMENT_EXCEPTION;
}

/* Each of these gets one more argument, which it does not need. */
static void entered(void *profiler, void *method) {
    (void)profiler;
    tickline_method_enter(&runtime, method);
}

static void returned(void *profiler, void *method) {
    (void)profiler;
    tickline_method_leave(&runtime, method, TICKLINE_RETURNED);
}

static void tail_called(void *profiler, void *method) {
    (void)profiler;
    tickline_method_leave(&runtime, method, TICKLINE_TAIL_CALLED);
}

static void threw(void *profiler, void *method) {
    (void)profiler;
    tickline_method_leave(&runtime, method, TICKLINE_THREW);
}

static void allocated(void *profiler, void *object) {
    (void)profiler;
    tickline_object_allocated(&runtime, object, api.mono_object_get_class(object),
                              api.mono_object_get_size(object));
}

/* Asking how much is in use would take the collector's lock. */
static void report_heap(void *profiler) {
    (void)profiler;
    tickline_heap_resized(&runtime, (uint64_t)api.mono_gc_get_heap_size(), 0);
}

static void collected(void *profiler, int event, uint32_t generation) {
    switch (event) {
    case GC_START: tickline_gc_event(&runtime, TICKLINE_GC_START, generation); break;
    case GC_END: tickline_gc_event(&runtime, TICKLINE_GC_END, generation); break;
    case GC_PRE_STOP_WORLD: tickline_gc_event(&runtime, TICKLINE_GC_STOPPING, generation); break;
    case GC_POST_STOP_WORLD: tickline_gc_event(&runtime, TICKLINE_GC_STOPPED, generation); break;
    case GC_PRE_START_WORLD: tickline_gc_event(&runtime, TICKLINE_GC_RESTARTING, generation); break;
    case GC_POST_START_WORLD: tickline_gc_event(&runtime, TICKLINE_GC_RESTARTED, generation); break;
    case GC_POST_START_WORLD_UNLOCKED: report_heap(profiler); break;
    default: break;
    }
}

static void compiled(void *profiler, void *method, void *info) {
    (void)profiler;
    tickline_code_compiled(&runtime, method, api.mono_jit_info_get_code_start(info),
                           (size_t)api.mono_jit_info_get_code_size(info));
}

static void freed(void *profiler, void *method) {
    (void)profiler;
    tickline_runtime_forget(&runtime, method);
}

static void thread_started(void *profiler, uintptr_t id) {
    (void)profiler;
    tickline_thread_started(&runtime, id, NULL);
}

/* A name that another thread gives reaches the capture through the kernel. */
static void thread_named(void *profiler, uintptr_t id, const char *name) {
    (void)profiler;
    if (id == (uintptr_t)pthread_self()) tickline_thread_started(&runtime, id, name);
}

static void thread_stopped(void *profiler, uintptr_t id) {
    (void)profiler;
    tickline_thread_ended(&runtime, id);
}

static void shut_down(void *profiler) {
    (void)profiler;
    tickline_runtime_shutdown(&runtime);
}

static const struct {
    const char *setter;
    void *callback;
} callbacks[] = {
    {"mono_profiler_set_call_instrumentation_filter_callback", choose},
    {"mono_profiler_set_method_enter_callback", entered},
    {"mono_profiler_set_method_leave_callback", returned},
    {"mono_profiler_set_method_tail_call_callback", tail_called},
    {"mono_profiler_set_method_exception_leave_callback", threw},
    {"mono_profiler_set_method_free_callback", freed},
    {"mono_profiler_set_gc_allocation_callback", allocated},
    {"mono_profiler_set_gc_event_callback", collected},
    {"mono_profiler_set_jit_done_callback", compiled},
    {"mono_profiler_set_thread_started_callback", thread_started},
    {"mono_profiler_set_thread_name_callback", thread_named},
    {"mono_profiler_set_thread_stopped_callback", thread_stopped},
    {"mono_profiler_set_runtime_initialized_callback", report_heap},
    {"mono_profiler_set_runtime_shutdown_begin_callback", report_heap},
    {"mono_profiler_set_runtime_shutdown_end_callback", shut_down},
};

static const struct tl_api_symbol imports[] = {
    TL_IMPORT(api, mono_profiler_create),
    TL_IMPORT(api, mono_profiler_enable_allocations),
    TL_IMPORT(api, mono_method_get_class),
    TL_IMPORT(api, mono_method_get_name),
    TL_IMPORT(api, mono_method_get_token),
    TL_IMPORT(api, mono_method_signature),
    TL_IMPORT(api, mono_signature_get_desc),
    TL_IMPORT(api, mono_class_get_methods),
    TL_IMPORT(api, mono_class_get_type),
    TL_IMPORT(api, mono_class_get_image),
    TL_IMPORT(api, mono_type_get_name),
    TL_IMPORT(api, mono_image_get_name),
    TL_IMPORT(api, mono_image_get_filename),
    TL_IMPORT(api, mono_object_get_class),
    TL_IMPORT(api, mono_object_get_size),
    TL_IMPORT(api, mono_jit_info_get_code_start),
    TL_IMPORT(api, mono_jit_info_get_code_size),
    TL_IMPORT(api, mono_gc_get_heap_size),
    TL_IMPORT(api, mono_free),
};

TL_ADAPTER_EXPORT void mono_profiler_init_tickline(const char *options);
void mono_profiler_init_tickline(const char *options) {
    (void)options;
    void (*setters[TL_COUNT(callbacks)])(void *handle, void *callback);
    if (!tl_adapter_import(RTLD_DEFAULT, imports, TL_COUNT(imports))) return;
    for (size_t i = 0; i < TL_COUNT(callbacks); i++)
        if (!tl_adapter_import(RTLD_DEFAULT,
                               &(struct tl_api_symbol){callbacks[i].setter, (void *)&setters[i]}, 1))
            return;
    if (!tl_adapter_attach()) return;
    has_patterns = tl_adapter_has_patterns();
    void *handle = api.mono_profiler_create(NULL);
    api.mono_profiler_enable_allocations();
    for (size_t i = 0; i < TL_COUNT(callbacks); i++) setters[i](handle, callbacks[i].callback);
}
