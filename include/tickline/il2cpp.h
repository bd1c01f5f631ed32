/* Subscribes to <tickline/runtime.h> in the style of IL2CPP's profiler interface, with its values: install a
 * profiler, and then call setters, which apply to the one installed last. Before the first they do nothing.
 * Any callback may be NULL. A profiler hears nothing but the shutdown until its events are set. */
#ifndef TICKLINE_IL2CPP_H
#define TICKLINE_IL2CPP_H

#include <tickline/runtime.h>

#ifdef TL_DISABLE
#pragma GCC system_header /* for the unused parameters */
#endif

enum {
    TICKLINE_IL2CPP_ALLOCATIONS = 1 << 7,
    TICKLINE_IL2CPP_GC = 1 << 8,
    TICKLINE_IL2CPP_THREADS = 1 << 9,
    TICKLINE_IL2CPP_ENTER_LEAVE = 1 << 12,
    TICKLINE_IL2CPP_FILEIO = 1 << 20
};

typedef void tickline_il2cpp_shutdown_func(void *profiler);
typedef void tickline_il2cpp_method_func(void *profiler, const void *method);
typedef void tickline_il2cpp_allocation_func(void *profiler, void *object, void *type);
/* `event` is a tickline_gc_step and `kind` a tickline_file_operation: they have IL2CPP's values. */
typedef void tickline_il2cpp_gc_func(void *profiler, int event, int generation);
typedef void tickline_il2cpp_resize_func(void *profiler, int64_t size);
typedef void tickline_il2cpp_fileio_func(void *profiler, int kind, int count);
typedef void tickline_il2cpp_thread_func(void *profiler, unsigned long id);

// clang-format off

/* Returns what tickline_subscribe does. */
TL_API_(int tickline_il2cpp_install(void *profiler, tickline_il2cpp_shutdown_func *shutdown), 1)
/* Flags other than those above are ignored. */
TL_API_(void tickline_il2cpp_set_events(int flags), )
TL_API_(void tickline_il2cpp_install_enter_leave(tickline_il2cpp_method_func *enter, tickline_il2cpp_method_func *leave), )
TL_API_(void tickline_il2cpp_install_allocation(tickline_il2cpp_allocation_func *allocation), )
TL_API_(void tickline_il2cpp_install_gc(tickline_il2cpp_gc_func *gc, tickline_il2cpp_resize_func *resize), )
TL_API_(void tickline_il2cpp_install_fileio(tickline_il2cpp_fileio_func *fileio), )
TL_API_(void tickline_il2cpp_install_thread(tickline_il2cpp_thread_func *start, tickline_il2cpp_thread_func *end), )

// clang-format on

#endif
