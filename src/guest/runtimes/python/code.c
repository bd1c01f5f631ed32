#include "guest/runtimes/python/code.h"

#include "guest/runtimes/resumed.h"

#include <stdio.h>

ssize_t tl_code_mark_slot;

long tl_python_number_attribute(PyObject *object, const char *name) {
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
    description->line = (uint32_t)tl_python_number_attribute(code, "co_firstlineno");
}

tickline_runtime tl_python_runtime = {.name = "python", .describe_method = describe};
tickline_runtime tl_python_resumed = TL_RESUMED_RUNTIME("python", &tl_python_runtime);

static void forget(void *mark) {
    const void *code = (const void *)((uintptr_t)mark & ~(uintptr_t)TL_CODE_MARK_BITS);
    if (!code) return;
    tickline_runtime_forget(&tl_python_runtime, code);
    tickline_runtime_forget(&tl_python_resumed, code);
}

bool tl_code_marks_start(void) {
    tl_code_mark_slot = tl_python.new_slot(forget);
    return tl_code_mark_slot >= 0;
}

uintptr_t tl_code_add_mark(PyObject *code) {
    uintptr_t mark = (uintptr_t)code;
    if (tickline_method_wanted(&tl_python_runtime, code)) mark |= TL_CODE_IS_WANTED;
    if (tl_python_number_attribute(code, "co_flags") & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR))
        mark |= TL_CODE_CAN_YIELD;
    if (tl_python.set_slot(code, tl_code_mark_slot, (void *)mark)) tl_python.clear_error();
    return mark;
}
