/* The part of CPython's C interface that the adapter uses, found at run time so that one build serves every
 * version. The structures are those of its stable ABI. */
#ifndef TL_GUEST_RUNTIMES_PYTHON_API_H
#define TL_GUEST_RUNTIMES_PYTHON_API_H

#include <sys/types.h>
#include <tickline/runtime.h>

typedef struct PyObject PyObject;
typedef struct PyThreadState PyThreadState;

enum { METH_FASTCALL = 0x80, PYTHON_ABI_VERSION = 3 };
enum { PyTrace_CALL = 0, PyTrace_RETURN = 3, PyTrace_C_RETURN = 6 };
enum { CO_GENERATOR = 0x20, CO_COROUTINE = 0x80, CO_ASYNC_GENERATOR = 0x200 };

typedef PyObject *tl_python_function(PyObject *module, PyObject *const *arguments, ssize_t count);
typedef int (*Py_tracefunc)(PyObject *data, PyObject *frame, int what, PyObject *argument);

typedef struct PyMethodDef {
    const char *name;
    tl_python_function *function;
    int flags;
    const char *doc;
} PyMethodDef;

typedef struct PyModuleDef {
    ssize_t references;
    void *type, *init;
    ssize_t index;
    void *copy;
    const char *name, *doc;
    ssize_t size;
    const PyMethodDef *methods;
    void *slots, *traverse, *clear, *free;
} PyModuleDef;

// clang-format off
/* Each with the minor versions that it is needed in, and the name that it has there. */
#define TL_PYTHON_FUNCTIONS(X) \
    X(9, 99, "Py_IncRef", void, retain, PyObject *) \
    X(9, 99, "Py_DecRef", void, release, PyObject *) \
    X(9, 99, "PyObject_GetAttrString", PyObject *, attribute, PyObject *, const char *) \
    X(9, 99, "PyDict_GetItemString", PyObject *, item, PyObject *, const char *) \
    X(9, 99, "PyLong_AsLong", long, number, PyObject *) \
    X(9, 99, "PyBytes_AsString", const char *, bytes, PyObject *) \
    X(9, 99, "PyUnicode_AsEncodedString", PyObject *, encode, PyObject *, const char *, const char *) \
    X(9, 99, "PyUnicode_CompareWithASCIIString", int, compare, PyObject *, const char *) \
    X(9, 99, "PyObject_CallObject", PyObject *, call, PyObject *, PyObject *) \
    X(9, 99, "PyObject_CallFunctionObjArgs", PyObject *, call_with, PyObject *, ...) \
    X(9, 99, "PyCFunction_NewEx", PyObject *, new_function, const PyMethodDef *, PyObject *, PyObject *) \
    X(9, 99, "PySys_GetObject", PyObject *, of_sys, const char *) \
    X(9, 99, "PyEval_GetFrame", PyObject *, current_frame, void) \
    X(9, 99, "PyFrame_GetBack", PyObject *, caller_of, PyObject *) \
    X(9, 99, "PyUnicode_GetLength", ssize_t, length, PyObject *) \
    X(9, 99, "PyErr_Clear", void, clear_error, void) \
    X(9, 99, "PyModule_Create2", PyObject *, create_module, PyModuleDef *, int) \
    X(9, 99, "PyFrame_GetCode", PyObject *, code_of, PyObject *) \
    X(9, 11, "PyInterpreterState_Get", void *, interpreter, void) \
    X(9, 11, "PyInterpreterState_ThreadHead", PyThreadState *, newest_thread, void *) \
    X(9, 11, "PyThreadState_Get", PyThreadState *, thread, void) \
    X(9, 11, "PyThreadState_New", PyThreadState *, new_thread, void *) \
    X(9, 11, "PyThreadState_GetID", uint64_t, thread_number, PyThreadState *) \
    X(9, 11, "PyThreadState_Delete", void, delete_thread, PyThreadState *) \
    X(9, 11, "_PyEval_SetProfile", int, set_profile, PyThreadState *, Py_tracefunc, PyObject *)

#define TL_PYTHON_CODE_SLOTS(X) \
    X("_PyEval_RequestCodeExtraIndex", "PyUnstable_Eval_RequestCodeExtraIndex", ssize_t, new_slot, void (*)(void *)) \
    X("_PyCode_GetExtra", "PyUnstable_Code_GetExtra", int, get_slot, PyObject *, ssize_t, void **) \
    X("_PyCode_SetExtra", "PyUnstable_Code_SetExtra", int, set_slot, PyObject *, ssize_t, void *)
// clang-format on

extern struct tl_python_api {
    int minor_version;
    PyObject *none;
#define TL_PYTHON_POINTER(first, last, symbol, result, name, ...) result (*name)(__VA_ARGS__);
#define TL_PYTHON_SLOT_POINTER(old_symbol, symbol, result, name, ...) result (*name)(__VA_ARGS__);
    TL_PYTHON_FUNCTIONS(TL_PYTHON_POINTER)
    TL_PYTHON_CODE_SLOTS(TL_PYTHON_SLOT_POINTER)
} tl_python;

/* Fills `tl_python` for that minor version. False, having refused the runtime, if a symbol is missing. */
bool tl_python_find_api(int minor);

static inline PyObject *tl_python_return(PyObject *object) {
    tl_python.retain(object);
    return object;
}

#endif
