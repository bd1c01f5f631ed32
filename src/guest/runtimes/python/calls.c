#include "guest/runtimes/python/calls.h"

#include "guest/runtimes/adapter.h"
#include "guest/runtimes/dispatch_cost.h"
#include "guest/runtimes/python/greenlets.h"
#include "guest/runtimes/python/open_calls.h"
#include "guest/runtimes/resumed.h"

#include <stdatomic.h>
#include <stdio.h>

/* What is kept with a code object: its own address, with these in the low bits. */
enum { IS_WANTED = 1, CAN_YIELD = 2, MARK_BITS = 3 };
enum { RESUME_OPCODE = 151 }; /* in 3.11 */

static ssize_t mark_slot;
static PyObject *disable, *start_thread, *last_call;
static bool heard_last_call;
static uint64_t followed_threads = 1;
static uint32_t dispatches;

static long number_attribute(PyObject *object, const char *name) {
    PyObject *value = tl_python.attribute(object, name);
    long number = value ? tl_python.number(value) : -1;
    tl_python.release(value);
    tl_python.clear_error();
    return number;
}

static void copy_attribute(PyObject *object, const char *name, char text[TICKLINE_MAX_NAME + 1]) {
    PyObject *value = tl_python.attribute(object, name);
    PyObject *bytes = value ? tl_python.encode(value, "utf-8", "surrogateescape") : NULL;
    if (bytes) snprintf(text, TICKLINE_MAX_NAME + 1, "%s", tl_python.bytes(bytes));
    tl_python.release(bytes);
    tl_python.release(value);
    tl_python.clear_error();
}

static void describe(const void *method, tickline_description *description, void *data) {
    (void)data;
    PyObject *code = (PyObject *)method;
    copy_attribute(code, tl_python.minor_version >= 11 ? "co_qualname" : "co_name", description->name);
    copy_attribute(code, "co_filename", description->file);
    description->line = (uint32_t)number_attribute(code, "co_firstlineno");
}

tickline_runtime tl_python_runtime = {.name = "python", .describe_method = describe};
static tickline_runtime resumed = TL_RESUMED_RUNTIME("python", &tl_python_runtime);

static void forget(void *mark) {
    const void *code = (const void *)((uintptr_t)mark & ~(uintptr_t)MARK_BITS);
    if (!code) return;
    tickline_runtime_forget(&tl_python_runtime, code);
    tickline_runtime_forget(&resumed, code);
}

static uintptr_t mark_of(PyObject *code) {
    void *kept = NULL;
    tl_python.get_slot(code, mark_slot, &kept);
    if (kept) return (uintptr_t)kept;
    tl_greenlets_look_for_module();
    uintptr_t mark = (uintptr_t)code;
    if (tickline_method_wanted(&tl_python_runtime, code)) mark |= IS_WANTED;
    if (number_attribute(code, "co_flags") & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR))
        mark |= CAN_YIELD;
    if (tl_python.set_slot(code, mark_slot, (void *)mark)) tl_python.clear_error();
    return mark;
}

static void push(PyObject *code, bool is_resumed) {
    tl_open_calls_enter(is_resumed ? &resumed : &tl_python_runtime, code);
}

static void enter(PyObject *code, bool is_resumed) {
    tl_greenlets_follow_thread();
    push(code, is_resumed);
}

void tl_python_resume(PyObject *code) {
    if (mark_of(code) & IS_WANTED) push(code, true);
}

bool tl_python_calls_start(void) {
    static atomic_bool has_started;
    if (atomic_exchange(&has_started, true)) {
        tl_adapter_warn("calls are missing from interpreters other than a process's first");
        return false;
    }
    if (!tl_open_calls_start()) return false;
    mark_slot = tl_python.new_slot(forget);
    return mark_slot >= 0;
}

/* ---- Before 3.12: one callback for every call on a thread ---- */

static bool has_run_before(PyObject *frame, PyObject *code) {
    long offset = number_attribute(frame, "f_lasti");
    if (tl_python.minor_version < 11 || offset < 0) return offset >= 0;
    PyObject *instructions = tl_python.attribute(code, "co_code");
    const uint8_t *last = instructions ? (const uint8_t *)tl_python.bytes(instructions) + offset : NULL;
    bool starts = last && last[0] == RESUME_OPCODE && last[1] == 0;
    tl_python.release(instructions);
    tl_python.clear_error();
    return !starts;
}

static int on_profile_event(PyObject *data, PyObject *frame, int what, PyObject *argument) {
    tl_dispatch_count(&dispatches);
    /* The new thread's state exists by now, and it cannot run before this thread lets it. */
    if (what == PyTrace_C_RETURN && argument == start_thread) {
        tl_python.set_profile(tl_python.newest_thread(tl_python.interpreter()), on_profile_event, data);
        followed_threads++;
    }
    if (what != PyTrace_CALL && what != PyTrace_RETURN) return 0;
    PyObject *code = tl_python.code_of(frame);
    heard_last_call |= code == last_call;
    uintptr_t mark = code == last_call ? 0 : mark_of(code);
    if (mark & IS_WANTED && what == PyTrace_CALL)
        enter(code, mark & CAN_YIELD && has_run_before(frame, code));
    if (mark & IS_WANTED && what == PyTrace_RETURN)
        tl_open_calls_leave(code, argument ? TICKLINE_RETURNED : TICKLINE_THREW);
    tl_python.release(code);
    return 0;
}

PyObject *tl_python_profile(PyObject *module, PyObject *const *arguments, ssize_t count) {
    (void)module;
    if (count != 2) return NULL;
    start_thread = tl_python_return(arguments[0]);
    last_call = tl_python_return(arguments[1]);
    if (tl_python.set_profile(tl_python.thread(), on_profile_event, NULL)) return NULL;
    return tl_python_return(tl_python.none);
}

/* Thread states are numbered from 1, and a new one is the only way to learn how far that has got. */
static uint64_t count_threads_ever(void) {
    PyThreadState *probe = tl_python.new_thread(tl_python.interpreter());
    if (!probe) return 0;
    uint64_t number = tl_python.thread_number(probe);
    tl_python.delete_thread(probe);
    return number - 1;
}

PyObject *tl_python_check_profile(PyObject *module, PyObject *const *arguments, ssize_t count) {
    (void)module;
    (void)arguments;
    (void)count;
    if (!heard_last_call)
        tl_adapter_warn("the program set a profile function of its own, so its later calls are missing");
    else if (count_threads_ever() > followed_threads)
        tl_adapter_warn(
            "calls are missing from threads that C code started; from 3.12 on they are recorded too");
    return tl_python_return(tl_python.none);
}

/* ---- From 3.12 on: a callback for each kind of event, which is given the code object first ---- */

PyObject *tl_python_monitor(PyObject *module, PyObject *const *arguments, ssize_t count) {
    (void)module;
    if (count != 1) return NULL;
    disable = tl_python_return(arguments[0]);
    return tl_python_return(tl_python.none);
}

/* The interpreter takes the event out of a function for which it is answered with DISABLE. */
#define DEFINE_CALLBACK(name, report, detail, answer_if_unwanted)                                            \
    PyObject *name(PyObject *module, PyObject *const *arguments, ssize_t count) {                            \
        (void)module;                                                                                        \
        tl_dispatch_count(&dispatches);                                                                      \
        bool wanted = count && mark_of(arguments[0]) & IS_WANTED;                                            \
        if (wanted) report(arguments[0], detail);                                                            \
        return tl_python_return(wanted ? tl_python.none : (answer_if_unwanted));                             \
    }

DEFINE_CALLBACK(tl_python_on_start, enter, false, disable)
DEFINE_CALLBACK(tl_python_on_resume, enter, true, disable)
DEFINE_CALLBACK(tl_python_on_return, tl_open_calls_leave, TICKLINE_RETURNED, disable)
/* These two cannot be disabled. */
DEFINE_CALLBACK(tl_python_on_throw, enter, true, tl_python.none)
DEFINE_CALLBACK(tl_python_on_unwind, tl_open_calls_leave, TICKLINE_THREW, tl_python.none)
