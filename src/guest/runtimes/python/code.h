/* Describes Python's code objects, and keeps a mark with each one, so that an event needs no look-up. */
#ifndef TL_GUEST_RUNTIMES_PYTHON_CODE_H
#define TL_GUEST_RUNTIMES_PYTHON_CODE_H

#include "guest/runtimes/python/api.h"

/* A mark is the code object's address, with these in its low bits. */
enum { TL_CODE_IS_WANTED = 1, TL_CODE_CAN_YIELD = 2, TL_CODE_MARK_BITS = 3 };

extern tickline_runtime tl_python_runtime, tl_python_resumed;
extern __attribute__((visibility("hidden"))) ssize_t tl_code_mark_slot;

/* Once in a process. False if code objects have no room for a mark. */
bool tl_code_marks_start(void);
/* Marks a code object that is seen for the first time, and returns the mark. */
uintptr_t tl_code_add_mark(PyObject *code);

/* 0 if the code object has no mark yet. */
static inline uintptr_t tl_code_mark(PyObject *code) {
    void *mark = NULL;
    tl_python.get_slot(code, tl_code_mark_slot, &mark);
    return (uintptr_t)mark;
}

/* An integer attribute of a code object or a frame; -1 if it has none. */
long tl_python_number_attribute(PyObject *object, const char *name);

#endif
