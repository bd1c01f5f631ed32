/* Each profiler in IL2CPP's style is one subscriber. */
#include "guest/zones/copy.h"
#include "guest/zones/start.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <tickline/il2cpp.h>

/* It is never freed, as the interface has no way to leave. */
struct tl_il2cpp_profiler {
    void *own;
    int id;
    tickline_il2cpp_shutdown_func *shutdown;
    tickline_il2cpp_method_func *_Atomic enter, *_Atomic leave;
    tickline_il2cpp_allocation_func *_Atomic allocation;
    tickline_il2cpp_gc_func *_Atomic gc;
    tickline_il2cpp_resize_func *_Atomic resize;
    tickline_il2cpp_fileio_func *_Atomic fileio;
    tickline_il2cpp_thread_func *_Atomic start, *_Atomic end;
};

#define FORWARD(callback, ...)                                                                               \
    const struct tl_il2cpp_profiler *profiler = data;                                                        \
    __typeof__(*profiler->callback) *call = profiler->callback;                                              \
    (void)runtime;                                                                                           \
    if (call) call(profiler->own, ##__VA_ARGS__)

static void method_entered(void *data, tickline_runtime *runtime, const void *method) {
    FORWARD(enter, method);
}

static void method_left(void *data, tickline_runtime *runtime, const void *method,
                        tickline_leave_reason how) {
    (void)how;
    FORWARD(leave, method);
}

static void allocated(void *data, tickline_runtime *runtime, const void *object, const void *type,
                      size_t size) {
    (void)size;
    FORWARD(allocation, (void *)object, (void *)type);
}

static void gc_event(void *data, tickline_runtime *runtime, tickline_gc_step step, unsigned generation) {
    FORWARD(gc, (int)step, (int)generation);
}

static void heap_resized(void *data, tickline_runtime *runtime, uint64_t reserved, uint64_t used) {
    (void)used;
    FORWARD(resize, (int64_t)reserved);
}

static void file_io(void *data, tickline_runtime *runtime, tickline_file_operation operation, uint64_t bytes,
                    const char *path, uint64_t start) {
    (void)path;
    (void)start;
    FORWARD(fileio, (int)operation, (int)TL_MIN(bytes, INT_MAX));
}

static void thread_started(void *data, tickline_runtime *runtime, uint64_t id, const char *name) {
    (void)name;
    FORWARD(start, id);
}

static void thread_ended(void *data, tickline_runtime *runtime, uint64_t id) {
    FORWARD(end, id);
}

static void shut_down(void *data, tickline_runtime *runtime) {
    FORWARD(shutdown);
}

int tickline_il2cpp_install(void *profiler, tickline_il2cpp_shutdown_func *shutdown) {
    struct tl_library *library = tl_library();
    if (!library) return -ENOMEM;
    library->last_il2cpp_profiler = NULL; /* after a failure, setters must not reach an earlier one */
    struct tl_il2cpp_profiler *added =
        mmap(NULL, sizeof *added, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (added == MAP_FAILED) return -ENOMEM;
    tl_copy_stay_loaded();
    added->own = profiler;
    added->shutdown = shutdown;
    added->id = tickline_subscribe(&(tickline_subscriber){.size = sizeof(tickline_subscriber),
                                                          .data = added,
                                                          .method_entered = method_entered,
                                                          .method_left = method_left,
                                                          .allocated = allocated,
                                                          .gc_event = gc_event,
                                                          .heap_resized = heap_resized,
                                                          .file_io = file_io,
                                                          .thread_started = thread_started,
                                                          .thread_ended = thread_ended,
                                                          .shutdown = shut_down});
    library->last_il2cpp_profiler = added;
    return added->id;
}

static struct tl_il2cpp_profiler *last_installed(void) {
    static struct tl_il2cpp_profiler unheard;
    const struct tl_library *library = tl_library();
    struct tl_il2cpp_profiler *last = library ? library->last_il2cpp_profiler : NULL;
    return last ? last : &unheard;
}

void tickline_il2cpp_set_events(int flags) {
    tickline_subscriber_set_mask(last_installed()->id,
                                 (flags & TICKLINE_IL2CPP_ENTER_LEAVE ? TICKLINE_METHODS : 0) |
                                     (flags & TICKLINE_IL2CPP_ALLOCATIONS ? TICKLINE_ALLOCATIONS : 0) |
                                     (flags & TICKLINE_IL2CPP_GC ? TICKLINE_COLLECTIONS : 0) |
                                     (flags & TICKLINE_IL2CPP_FILEIO ? TICKLINE_FILES : 0) |
                                     (flags & TICKLINE_IL2CPP_THREADS ? TICKLINE_THREADS : 0));
}

void tickline_il2cpp_install_enter_leave(tickline_il2cpp_method_func *enter,
                                         tickline_il2cpp_method_func *leave) {
    last_installed()->leave = leave;
    last_installed()->enter = enter;
}

void tickline_il2cpp_install_allocation(tickline_il2cpp_allocation_func *allocation) {
    last_installed()->allocation = allocation;
}

void tickline_il2cpp_install_gc(tickline_il2cpp_gc_func *gc, tickline_il2cpp_resize_func *resize) {
    last_installed()->gc = gc;
    last_installed()->resize = resize;
}

void tickline_il2cpp_install_fileio(tickline_il2cpp_fileio_func *fileio) {
    last_installed()->fileio = fileio;
}

void tickline_il2cpp_install_thread(tickline_il2cpp_thread_func *start, tickline_il2cpp_thread_func *end) {
    last_installed()->end = end;
    last_installed()->start = start;
}
