/* The Boehm-Demers-Weiser collector. It has callbacks for collections and for its heap's size, but none for
 * allocations, so the program's calls for those are redirected. */
#include "core/base/compiler.h"
#include "guest/runtimes/adapter.h"
#include "guest/runtimes/redirect.h"

#include <dlfcn.h>
#include <string.h>
#include <tickline/runtime.h>

/* Its events have the numbers of tickline_gc_step. */
typedef void event_callback(int event);
typedef void resize_callback(size_t size);

const struct tl_adapter tl_adapter = {"boehm", "GC_gcollect"};

static tickline_runtime runtime = {.name = "boehm"};

static struct {
    /* These two take no lock, so a callback may call them. */
    size_t (*GC_get_heap_size)(void), (*GC_get_free_bytes)(void);
    void (*GC_set_on_collection_event)(event_callback *);
    event_callback *(*GC_get_on_collection_event)(void);
    void (*GC_set_on_heap_resize)(resize_callback *);
    resize_callback *(*GC_get_on_heap_resize)(void);
} api;

static bool stops_threads; /* else it was built without them */
static bool is_collecting; /* under the collector's lock */

/* The collector has room for one callback of each kind, so the program's own are kept here. */
static event_callback *_Atomic own_event_callback;
static resize_callback *_Atomic own_resize_callback;

static void report_size(void) {
    size_t size = api.GC_get_heap_size();
    size_t unused = api.GC_get_free_bytes();
    tickline_heap_resized(&runtime, size, size - TL_MIN(unused, size));
}

static void report_step(tickline_gc_step step) {
    if (step == TICKLINE_GC_END && !stops_threads) tickline_gc_event(&runtime, TICKLINE_GC_RESTARTED, 0);
    tickline_gc_event(&runtime, step, 0);
    if (step == TICKLINE_GC_START && !stops_threads) tickline_gc_event(&runtime, TICKLINE_GC_STOPPING, 0);
    if (step == TICKLINE_GC_END) report_size();
}

static void on_event(int event) {
    if (event == TICKLINE_GC_START || event == TICKLINE_GC_END) is_collecting = event == TICKLINE_GC_START;
    /* An incremental collection announces only its phases, of which the sweep is the last. */
    if (event == TICKLINE_GC_SWEEP_START && !is_collecting) report_step(TICKLINE_GC_START);
    if (event <= TICKLINE_GC_RESTARTED) report_step((tickline_gc_step)event);
    if (event == TICKLINE_GC_SWEEP_END && !is_collecting) report_step(TICKLINE_GC_END);
    event_callback *own = own_event_callback;
    if (own) own(event);
}

static void on_resize(size_t size) {
    report_size();
    resize_callback *own = own_resize_callback;
    if (own) own(size);
}

static void set_event_callback(event_callback *callback) {
    own_event_callback = callback;
}

static event_callback *get_event_callback(void) {
    return own_event_callback;
}

static void set_resize_callback(resize_callback *callback) {
    own_resize_callback = callback;
}

static resize_callback *get_resize_callback(void) {
    return own_resize_callback;
}

// clang-format off
/* The allocators: each with its type in a report, and its size in terms of the arguments `a` and `b`. None
 * has more than four. */
#define ALLOCATORS(X) \
    X(GC_malloc, "normal", a) \
    X(GC_malloc_ignore_off_page, "normal", a) \
    X(GC_debug_malloc, "normal", a) \
    X(GC_memalign, "normal", b) \
    X(GC_malloc_atomic, "atomic", a) \
    X(GC_malloc_atomic_ignore_off_page, "atomic", a) \
    X(GC_debug_malloc_atomic, "atomic", a) \
    X(GC_strdup, "atomic", strlen(object) + 1) \
    X(GC_strndup, "atomic", strlen(object) + 1) \
    X(GC_malloc_uncollectable, "uncollectable", a) \
    X(GC_malloc_atomic_uncollectable, "uncollectable", a) \
    X(GC_debug_malloc_uncollectable, "uncollectable", a) \
    X(GC_malloc_explicitly_typed, "typed", a) \
    X(GC_calloc_explicitly_typed, "typed", (a * b)) \
    X(GC_gcj_malloc, "typed", a) \
    X(GC_malloc_kind, "custom", a) \
    X(GC_generic_malloc, "custom", a) \
    X(GC_realloc, "resized", b) \
    X(GC_debug_realloc, "resized", b)

#define DEFINE_ALLOCATOR(name, type, size) \
    static void *(*original_##name)(size_t, size_t, size_t, size_t); \
    static void *counted_##name(size_t a, size_t b, size_t c, size_t d) { \
        void *object = original_##name(a, b, c, d); \
        if (object) tickline_object_allocated(&runtime, object, type, size); \
        return object; \
    }
#define REDIRECTION(name, type, size) {#name, (void *)counted_##name, (void **)&original_##name},
// clang-format on

ALLOCATORS(DEFINE_ALLOCATOR)

static int (*original_GC_posix_memalign)(void **object, size_t alignment, size_t size);
static void *(*original_GC_malloc_many)(size_t size);
static void (*original_GC_generic_malloc_many)(size_t size, int kind, void **batch);

static int counted_GC_posix_memalign(void **object, size_t alignment, size_t size) {
    int error = original_GC_posix_memalign(object, alignment, size);
    if (!error) tickline_object_allocated(&runtime, *object, "normal", size);
    return error;
}

/* Each object's first word leads to the next. */
static void *count_batch(void *batch, const char *type, size_t size) {
    for (void *object = batch; object; object = *(void **)object)
        tickline_object_allocated(&runtime, object, type, size);
    return batch;
}

static void *counted_GC_malloc_many(size_t size) {
    return count_batch(original_GC_malloc_many(size), "normal", size);
}

static void counted_GC_generic_malloc_many(size_t size, int kind, void **batch) {
    enum { ATOMIC_KIND, NORMAL_KIND };
    original_GC_generic_malloc_many(size, kind, batch);
    count_batch(*batch, kind == ATOMIC_KIND ? "atomic" : kind == NORMAL_KIND ? "normal" : "custom", size);
}

// clang-format off
static const struct tl_redirection allocators[] = {
    ALLOCATORS(REDIRECTION)
    REDIRECTION(GC_posix_memalign, , )
    REDIRECTION(GC_malloc_many, , )
    REDIRECTION(GC_generic_malloc_many, , )
};
// clang-format on

static void take_callbacks(void) {
    void *unused[4];
    const struct tl_redirection redirections[] = {
        {"GC_set_on_collection_event", (void *)set_event_callback, &unused[0]},
        {"GC_get_on_collection_event", (void *)get_event_callback, &unused[1]},
        {"GC_set_on_heap_resize", (void *)set_resize_callback, &unused[2]},
        {"GC_get_on_heap_resize", (void *)get_resize_callback, &unused[3]}};
    own_event_callback = api.GC_get_on_collection_event();
    own_resize_callback = api.GC_get_on_heap_resize();
    api.GC_set_on_collection_event(on_event);
    api.GC_set_on_heap_resize(on_resize);
    tl_redirect(redirections, TL_COUNT(redirections));
}

__attribute__((constructor)) static void start(void) {
    static const struct tl_api_symbol imports[] = {
        TL_IMPORT(api, GC_get_heap_size),           TL_IMPORT(api, GC_get_free_bytes),
        TL_IMPORT(api, GC_set_on_collection_event), TL_IMPORT(api, GC_get_on_collection_event),
        TL_IMPORT(api, GC_set_on_heap_resize),      TL_IMPORT(api, GC_get_on_heap_resize)};
    if (dlsym(RTLD_DEFAULT, tl_adapter.sign) && tl_adapter_import(RTLD_DEFAULT, imports, TL_COUNT(imports)) &&
        tl_adapter_attach()) {
        stops_threads = dlsym(RTLD_DEFAULT, "GC_register_my_thread");
        take_callbacks();
        tl_redirect(allocators, TL_COUNT(allocators));
        if (!original_GC_malloc)
            tl_adapter_warn("the collector is part of the executable, so its allocations cannot be seen");
    }
    dlerror();
}

__attribute__((destructor)) static void look_for_late_libraries(void) {
    if (original_GC_malloc && tl_redirect(allocators, TL_COUNT(allocators)))
        tl_adapter_warn("the allocations of libraries that dlopen loaded are missing");
}
