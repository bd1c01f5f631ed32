/* IL2CPP loads no profiler by itself, so this one installs itself as the player's call of il2cpp_init
 * returns. It stands in for that function, whether the player is linked to it or, as Unity's are, asks dlsym.
 */
#include "guest/runtimes/adapter.h"

#include <dlfcn.h>
#include <string.h>
#include <tickline/il2cpp.h>

const struct tl_adapter tl_adapter = {"il2cpp", "il2cpp_class_get_name"};

static struct {
    void (*il2cpp_profiler_install)(void *profiler, tickline_il2cpp_shutdown_func *);
    void (*il2cpp_profiler_set_events)(int flags);
    void (*il2cpp_profiler_install_enter_leave)(tickline_il2cpp_method_func *, tickline_il2cpp_method_func *);
    void (*il2cpp_profiler_install_allocation)(tickline_il2cpp_allocation_func *);
    void (*il2cpp_profiler_install_gc)(tickline_il2cpp_gc_func *, tickline_il2cpp_resize_func *);
    void (*il2cpp_profiler_install_fileio)(tickline_il2cpp_fileio_func *);
    void (*il2cpp_profiler_install_thread)(tickline_il2cpp_thread_func *, tickline_il2cpp_thread_func *);
    const char *(*il2cpp_method_get_name)(const void *method);
    const void *(*il2cpp_method_get_declaring_type)(const void *method);
    const char *(*il2cpp_class_get_name)(const void *type);
    const char *(*il2cpp_class_get_namespace)(const void *type);
    const char *(*il2cpp_class_get_assemblyname)(const void *type);
    uint32_t (*il2cpp_object_get_size)(void *object);
} api;

static const struct tl_api_symbol imports[] = {
    TL_IMPORT(api, il2cpp_profiler_install),
    TL_IMPORT(api, il2cpp_profiler_set_events),
    TL_IMPORT(api, il2cpp_profiler_install_enter_leave),
    TL_IMPORT(api, il2cpp_profiler_install_allocation),
    TL_IMPORT(api, il2cpp_profiler_install_gc),
    TL_IMPORT(api, il2cpp_profiler_install_fileio),
    TL_IMPORT(api, il2cpp_profiler_install_thread),
    TL_IMPORT(api, il2cpp_method_get_name),
    TL_IMPORT(api, il2cpp_method_get_declaring_type),
    TL_IMPORT(api, il2cpp_class_get_name),
    TL_IMPORT(api, il2cpp_class_get_namespace),
    TL_IMPORT(api, il2cpp_class_get_assemblyname),
    TL_IMPORT(api, il2cpp_object_get_size),
};

static void describe_type(const void *type, tickline_description *description, void *data) {
    (void)data;
    const char *space = api.il2cpp_class_get_namespace(type);
    tl_adapter_describe(description, space, api.il2cpp_class_get_assemblyname(type), 0);
    tl_adapter_extend_name(description, "%s%s", space && *space ? "." : "", api.il2cpp_class_get_name(type));
}

static void describe_method(const void *method, tickline_description *description, void *data) {
    describe_type(api.il2cpp_method_get_declaring_type(method), description, data);
    tl_adapter_extend_name(description, ":%s", api.il2cpp_method_get_name(method));
}

static tickline_runtime runtime = {"il2cpp", describe_method, describe_type, NULL, NULL};

/* IL2CPP hands each of these the runtime above, as its profiler. */
static void entered(void *own, const void *method) {
    tickline_method_enter(own, method);
}

static void left(void *own, const void *method) {
    tickline_method_leave(own, method, TICKLINE_RETURNED);
}

static void allocated(void *own, void *object, void *type) {
    tickline_object_allocated(own, object, type, api.il2cpp_object_get_size(object));
}

static void collected(void *own, int event, int generation) {
    if (event >= TICKLINE_GC_START && event <= TICKLINE_GC_RESTARTED)
        tickline_gc_event(own, (tickline_gc_step)event, (unsigned)generation);
}

static void resized(void *own, int64_t size) {
    tickline_heap_resized(own, (uint64_t)size, 0);
}

static void transferred(void *own, int kind, int count) {
    tickline_file_io(own, (tickline_file_operation)kind, (uint64_t)TL_MAX(count, 0), NULL, 0);
}

static void thread_started(void *own, unsigned long id) {
    tickline_thread_started(own, id, NULL);
}

static void thread_ended(void *own, unsigned long id) {
    tickline_thread_ended(own, id);
}

static void shut_down(void *own) {
    tickline_runtime_shutdown(own);
}

static void attach(void *library) {
    if (!tl_adapter_import(library, imports, TL_COUNT(imports)) || !tl_adapter_attach()) return;
    api.il2cpp_profiler_install(&runtime, shut_down);
    api.il2cpp_profiler_install_enter_leave(entered, left);
    api.il2cpp_profiler_install_allocation(allocated);
    api.il2cpp_profiler_install_gc(collected, resized);
    api.il2cpp_profiler_install_fileio(transferred);
    api.il2cpp_profiler_install_thread(thread_started, thread_ended);
    api.il2cpp_profiler_set_events(TICKLINE_IL2CPP_ENTER_LEAVE | TICKLINE_IL2CPP_ALLOCATIONS |
                                   TICKLINE_IL2CPP_GC | TICKLINE_IL2CPP_FILEIO | TICKLINE_IL2CPP_THREADS);
}

static void *(*real_dlsym(void))(void *library, const char *name) {
    static void *_Atomic function;
    if (!function) function = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return function;
}

TL_ADAPTER_EXPORT int il2cpp_init(const char *domain);

static void *player_library;
static int (*player_init)(const char *domain);

static int init_and_attach(const char *domain) {
    int result = player_init(domain);
    static bool is_attached;
    if (!is_attached) attach(player_library);
    is_attached = true;
    return result;
}

/* Returns what stands in for the library's il2cpp_init, or NULL if it has none. */
static __attribute__((noinline)) void *find_init(void *library) {
    void *init = real_dlsym()(library, "il2cpp_init");
    if (init == (void *)il2cpp_init) {
        library = RTLD_NEXT;
        init = real_dlsym()(library, "il2cpp_init");
    }
    if (!init) return NULL;
    player_library = library;
    player_init = init;
    return init_and_attach;
}

int il2cpp_init(const char *domain) {
    return find_init(RTLD_NEXT) ? init_and_attach(domain) : 0;
}

/* The real dlsym searches from its caller, so it must be reached by a tail call: see CMakeLists.txt. */
TL_ADAPTER_EXPORT void *dlsym(void *library, const char *name) {
    if (!strcmp(name, "il2cpp_init")) return find_init(library);
    return real_dlsym()(library, name);
}
