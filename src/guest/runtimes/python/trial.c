#include "guest/runtimes/python/trial.h"

#include "guest/runtimes/dispatch_cost.h"

static void call(void *function) {
    tl_python.release(tl_python.call(function, NULL));
    tl_python.clear_error();
}

PyObject *tl_python_on_nothing(PyObject *module, PyObject *const *arguments, ssize_t count) {
    (void)module;
    (void)arguments;
    (void)count;
    return tl_python_return(tl_python.none);
}

static int ignore_event(PyObject *data, PyObject *frame, int what, PyObject *argument) {
    (void)data;
    (void)frame;
    (void)what;
    (void)argument;
    return 0;
}

/* A profile function also slows every instruction. */
static void try_profile_function(double events, PyObject *calls, PyObject *instructions) {
    double calls_ns = tl_time_trial(call, calls), instructions_ns = tl_time_trial(call, instructions);
    if (tl_python.set_profile(tl_python.thread(), ignore_event, NULL)) return;
    double added_ns = tl_time_trial(call, calls) - calls_ns;
    double loop_share = 1 - instructions_ns / tl_time_trial(call, instructions);
    tl_python.set_profile(tl_python.thread(), NULL, NULL);
    tl_dispatch_cost_set(added_ns / events, loop_share);
}

static void try_monitoring(double events, PyObject *calls, PyObject *start_monitoring) {
    double calls_ns = tl_time_trial(call, calls);
    call(start_monitoring);
    tl_dispatch_cost_set((tl_time_trial(call, calls) - calls_ns) / events, 0);
}

PyObject *tl_python_time_dispatch(PyObject *module, PyObject *const *arguments, ssize_t count) {
    (void)module;
    if (count != 3) return NULL;
    double events = (double)tl_python.number(arguments[0]);
    (tl_python.set_profile ? try_profile_function : try_monitoring)(events, arguments[1], arguments[2]);
    tl_python.clear_error();
    return tl_python_return(tl_python.none);
}
