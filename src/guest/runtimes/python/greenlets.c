#include "guest/runtimes/python/greenlets.h"

#include "core/base/compiler.h"
#include "guest/runtimes/python/code.h"
#include "guest/runtimes/python/open_calls.h"

static PyObject *set_trace, *get_trace;
static __thread bool is_followed __attribute__((tls_model("initial-exec")));
static __thread bool is_passing_on __attribute__((tls_model("initial-exec")));

/* Enters a call again that was left when its greenlet was. */
static void resume(PyObject *code) {
    uintptr_t mark = tl_code_mark(code);
    if (!mark) {
        tl_greenlets_look_for_module();
        mark = tl_code_add_mark(code);
    }
    if (mark & TL_CODE_IS_WANTED) tl_open_calls_enter(&tl_python_resumed, code);
}

/* Outermost first. The frames are linked the other way, and the thread's stack may be small. */
static void resume_from(PyObject *frame) {
    enum { BATCH = 128 };
    PyObject *codes[BATCH];
    size_t count = 0;
    for (tl_python.retain(frame); frame && count < BATCH; count++) {
        codes[count] = tl_python.code_of(frame);
        PyObject *caller = tl_python.caller_of(frame);
        tl_python.release(frame);
        frame = caller;
    }
    if (frame) resume_from(frame);
    tl_python.release(frame);
    while (count--) {
        resume(codes[count]);
        tl_python.release(codes[count]);
    }
}

/* It runs in the greenlet that takes over. The earlier trace function may in turn call one of ours. */
static PyObject *on_switch(PyObject *earlier, PyObject *const *arguments, ssize_t count) {
    bool is_outermost = !is_passing_on;
    if (is_outermost) {
        tl_open_calls_leave_all();
        resume_from(tl_python.current_frame());
    }
    if (earlier == tl_python.none || count != 2) return tl_python_return(tl_python.none);
    is_passing_on = true;
    PyObject *result = tl_python.call_with(earlier, arguments[0], arguments[1], NULL);
    is_passing_on = !is_outermost;
    return result;
}

static const PyMethodDef method = {"tickline_on_switch", on_switch, METH_FASTCALL, NULL};

static bool is_ours(PyObject *function) {
    PyObject *name = tl_python.attribute(function, "__name__");
    bool is_same = name && tl_python.length(name) > 0 && !tl_python.compare(name, method.name);
    tl_python.release(name);
    tl_python.clear_error();
    return is_same;
}

static void set_trace_function(void) {
    is_followed = true;
    PyObject *earlier = tl_python.call(get_trace, NULL);
    PyObject *function = earlier && !is_ours(earlier) ? tl_python.new_function(&method, earlier, NULL) : NULL;
    if (function) tl_python.release(tl_python.call_with(set_trace, function, NULL));
    tl_python.release(function);
    tl_python.release(earlier);
    tl_python.clear_error();
}

void tl_greenlets_follow_thread(void) {
    if (TL_UNLIKELY(set_trace) && !is_followed) set_trace_function();
}

/* The program may also have replaced our trace function by now. */
void tl_greenlets_look_for_module(void) {
    PyObject *modules = set_trace ? NULL : tl_python.of_sys("modules");
    PyObject *module = modules ? tl_python.item(modules, "greenlet._greenlet") : NULL;
    if (module && (get_trace = tl_python.attribute(module, "gettrace")))
        set_trace = tl_python.attribute(module, "settrace");
    tl_python.clear_error();
    if (set_trace) set_trace_function();
}
