#include "guest/runtimes/python/calls.h"

#include "guest/runtimes/adapter.h"
#include "guest/runtimes/dispatch_cost.h"
#include "guest/runtimes/python/code.h"
#include "guest/runtimes/python/greenlets.h"
#include "guest/runtimes/python/open_calls.h"

#include <stdatomic.h>

enum { RESUME_OPCODE = 151 }; /* in 3.11 */

static PyObject *disable, *start_thread, *last_call;
static bool heard_last_call;
static uint64_t followed_threads = 1;
static uint32_t dispatches;

/* New code may have imported the greenlet module. */
static uintptr_t mark_of(PyObject *code) {
    uintptr_t mark = tl_code_mark(code);
    if (mark) return mark;
    tl_greenlets_look_for_module();
    return tl_code_add_mark(code);
}

static void enter(PyObject *code, bool is_resumed) {
    tl_greenlets_follow_thread();
    tl_open_calls_enter(is_resumed ? &tl_python_resumed : &tl_python_runtime, code);
}

bool tl_python_calls_start(void) {
    static atomic_bool has_started;
    if (atomic_exchange(&has_started, true)) {
        tl_adapter_warn("calls are missing from interpreters other than a process's first");
        return false;
    }
    return tl_open_calls_start() && tl_code_marks_start();
}

/* ---- Before 3.12: one callback for every call on a thread ---- */

static bool has_run_before(PyObject *frame, PyObject *code) {
    long offset = tl_python_number_attribute(frame, "f_lasti");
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
    if (mark & TL_CODE_IS_WANTED && what == PyTrace_CALL)
        enter(code, mark & TL_CODE_CAN_YIELD && has_run_before(frame, code));
    if (mark & TL_CODE_IS_WANTED && what == PyTrace_RETURN)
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
        bool wanted = count && mark_of(arguments[0]) & TL_CODE_IS_WANTED;                                    \
        if (wanted) report(arguments[0], detail);                                                            \
        return tl_python_return(wanted ? tl_python.none : (answer_if_unwanted));                             \
    }

DEFINE_CALLBACK(tl_python_on_start, enter, false, disable)
DEFINE_CALLBACK(tl_python_on_resume, enter, true, disable)
DEFINE_CALLBACK(tl_python_on_return, tl_open_calls_leave, TICKLINE_RETURNED, disable)
/* These two cannot be disabled. */
DEFINE_CALLBACK(tl_python_on_throw, enter, true, tl_python.none)
DEFINE_CALLBACK(tl_python_on_unwind, tl_open_calls_leave, TICKLINE_THREW, tl_python.none)
