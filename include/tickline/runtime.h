/* Events of a virtual machine or engine: methods, allocations, collections, files, threads and compiled code.
 * A runtime reports them, and any number of subscribers hear them. The capture is one of those.
 *
 * Any thread may call anything here, also from a callback, but not from a signal handler. Reporting takes no
 * lock and never calls malloc, except to name a handle for the first time. */
#ifndef TICKLINE_RUNTIME_H
#define TICKLINE_RUNTIME_H

#include <tickline/api.h>

#ifdef TL_DISABLE
#pragma GCC system_header /* for the unused parameters */
#endif

/* The bits of a mask. */
enum {
    TICKLINE_METHODS = 1,
    TICKLINE_ALLOCATIONS = 2,
    TICKLINE_COLLECTIONS = 4, /* and the heap's size */
    TICKLINE_FILES = 8,
    TICKLINE_THREADS = 16,
    TICKLINE_COMPILATIONS = 32,
    TICKLINE_ALL_EVENTS = 63
};

typedef enum tickline_leave_reason {
    TICKLINE_RETURNED,
    TICKLINE_THREW,
    TICKLINE_TAIL_CALLED
} tickline_leave_reason;

/* One thread reports both ends of a phase. The program's pause lasts from STOPPING to RESTARTED, so a
 * collector that runs on the program's own thread reports those two as well as START and END. */
typedef enum tickline_gc_step {
    TICKLINE_GC_START,
    TICKLINE_GC_MARK_START,
    TICKLINE_GC_MARK_END,
    TICKLINE_GC_SWEEP_START,
    TICKLINE_GC_SWEEP_END,
    TICKLINE_GC_END,
    TICKLINE_GC_STOPPING,
    TICKLINE_GC_STOPPED,
    TICKLINE_GC_RESTARTING,
    TICKLINE_GC_RESTARTED
} tickline_gc_step;

typedef enum tickline_file_operation { TICKLINE_FILE_WRITE, TICKLINE_FILE_READ } tickline_file_operation;

/* What a handle stands for. It starts empty. Handles that are described alike are counted as one. The library
 * lends it; new fields go last. */
typedef struct tickline_description {
    char name[TICKLINE_MAX_NAME + 1];
    char file[TICKLINE_MAX_NAME + 1]; /* the source file, or the assembly; may stay empty */
    uint32_t line;
} tickline_description;

typedef void (*tickline_describer)(const void *handle, tickline_description *description, void *data);

/* Identifies one runtime. It must not move or go away. Methods and types are handles: any values but NULL, of
 * the runtime's choice. The first subscriber to need a handle's name has it described, on the thread that
 * reports it. Programs hold this struct themselves, so it will never change. */
typedef struct tickline_runtime {
    const char *name;
    /* NULL if the handles are their names, as C strings. */
    tickline_describer describe_method, describe_type;
    void *data;
    void *state; /* private to the library; starts as NULL */
} tickline_runtime;

/* Any callback may be NULL. Each gets `data` first, and runs on the thread that reports. */
typedef struct tickline_subscriber {
    size_t size; /* sizeof(tickline_subscriber); new fields go last */
    void *data;
    uint32_t mask; /* the mask that it starts with */
    /* Advice to the runtime; it may still hear of other methods. NULL wants them all. */
    bool (*wants_method)(void *data, tickline_runtime *runtime, const void *method);
    void (*method_entered)(void *data, tickline_runtime *runtime, const void *method);
    void (*method_left)(void *data, tickline_runtime *runtime, const void *method, tickline_leave_reason how);
    void (*allocated)(void *data, tickline_runtime *runtime, const void *object, const void *type,
                      size_t size);
    void (*gc_event)(void *data, tickline_runtime *runtime, tickline_gc_step step, unsigned generation);
    void (*heap_resized)(void *data, tickline_runtime *runtime, uint64_t reserved, uint64_t used);
    void (*file_io)(void *data, tickline_runtime *runtime, tickline_file_operation operation, uint64_t bytes,
                    const char *path, uint64_t start);
    void (*thread_started)(void *data, tickline_runtime *runtime, uint64_t id, const char *name);
    void (*thread_ended)(void *data, tickline_runtime *runtime, uint64_t id);
    void (*code_compiled)(void *data, tickline_runtime *runtime, const void *method, const void *code,
                          size_t size);
    void (*shutdown)(void *data, tickline_runtime *runtime); /* called whatever the mask is */
} tickline_subscriber;

// clang-format off

/* ---- For a runtime ---- */

/* Whether anyone listens to any of these events. Reporting without asking first is right too, but slower. */
#ifdef TL_DISABLE
#define TL_RUNTIME_WANTS(events) ((void)(events), false)
#else
#define TL_RUNTIME_WANTS(events) (__builtin_expect((*tickline_runtime_mask_ & (events)) != 0, 0))
#endif

/* Whether anyone wants this method's calls. `tickline record` answers by its -f and -x, and itself ignores the rest. */
TL_API_(bool tickline_method_wanted(tickline_runtime *runtime, const void *method), false)
TL_API_(void tickline_method_enter(tickline_runtime *runtime, const void *method), )
/* Ends this thread's innermost call of the method. In a capture, calls within it that were never left are unfinished,
 * and a leave with no enter is counted. Report a tail call as a leave and then an enter. */
TL_API_(void tickline_method_leave(tickline_runtime *runtime, const void *method, tickline_leave_reason how), )
TL_API_(void tickline_object_allocated(tickline_runtime *runtime, const void *object, const void *type, size_t size), )
TL_API_(void tickline_gc_event(tickline_runtime *runtime, tickline_gc_step step, unsigned generation), )
/* In bytes; `used` is 0 if it is not known. */
TL_API_(void tickline_heap_resized(tickline_runtime *runtime, uint64_t reserved, uint64_t used), )
/* Call this once the operation is done. `path` may be NULL. `start` is what tickline_now gave before it, or
 * 0. */
TL_API_(void tickline_file_io(tickline_runtime *runtime, tickline_file_operation operation, uint64_t bytes,
                              const char *path, uint64_t start), )
/* Call this on the thread itself, and again if it gets a new name. `id` is the runtime's own; `name` may be
 * NULL. */
TL_API_(void tickline_thread_started(tickline_runtime *runtime, uint64_t id, const char *name), )
TL_API_(void tickline_thread_ended(tickline_runtime *runtime, uint64_t id), )
TL_API_(void tickline_code_compiled(tickline_runtime *runtime, const void *method, const void *code, size_t size), )
TL_API_(void tickline_runtime_shutdown(tickline_runtime *runtime), )
/* The handle, of a method or a type, is about to stand for something else: it will be described anew. */
TL_API_(void tickline_runtime_forget(tickline_runtime *runtime, const void *handle), )

/* ---- For a subscriber ---- */

/* Copies the subscriber. Subscribers are called in the order in which they subscribed. Returns its id, above
 * 0; -EINVAL; -ENOMEM; or -E2BIG if it sets a field that this library lacks. */
TL_API_(int tickline_subscribe(const tickline_subscriber *subscriber), 1)
/* Returns 0, or -ENOENT for an unknown id. */
TL_API_(int tickline_subscriber_set_mask(int id, uint32_t mask), 0)
/* Returns 0 or -ENOENT. It waits for the callbacks that other threads are in, so `data` may then be freed.
 * From within a callback it does not wait. */
TL_API_(int tickline_unsubscribe(int id), 0)
/* The handle's name, which is valid for ever; "?" if it has none. Call these while the handle is valid, as it
 * is in a callback. */
TL_API_(const char *tickline_method_name(tickline_runtime *runtime, const void *method), "?")
TL_API_(const char *tickline_type_name(tickline_runtime *runtime, const void *type), "?")

// clang-format on

#ifndef TL_DISABLE
#ifdef __cplusplus
extern "C" {
#endif
/* Points to the union of all masks. */
extern __attribute__((visibility("default"))) const volatile uint32_t *tickline_runtime_mask_;
#ifdef __cplusplus
}
#endif
#endif

#endif
