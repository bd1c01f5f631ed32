/* The extension module that sitecustomize.py imports, and sets to work. */
#include "guest/runtimes/adapter.h"
#include "guest/runtimes/python/calls.h"
#include "guest/runtimes/python/code.h"
#include "guest/runtimes/python/trial.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_MINOR_VERSION = 9 };

const struct tl_adapter tl_adapter = {"python", "Py_GetVersion"};

/* For gc.callbacks. The collecting thread holds the interpreter's lock, so all the others pause too. */
static PyObject *on_collection(PyObject *module, PyObject *const *arguments, ssize_t count) {
    (void)module;
    PyObject *generation = count == 2 ? tl_python.item(arguments[1], "generation") : NULL;
    if (!generation) return tl_python_return(tl_python.none);
    unsigned number = (unsigned)tl_python.number(generation);
    bool starts = !tl_python.compare(arguments[0], "start");
    tickline_gc_event(&tl_python_runtime, starts ? TICKLINE_GC_START : TICKLINE_GC_RESTARTED, number);
    tickline_gc_event(&tl_python_runtime, starts ? TICKLINE_GC_STOPPING : TICKLINE_GC_END, number);
    return tl_python_return(tl_python.none);
}

/* Returns None if nobody wants calls. */
static PyObject *start_calls(PyObject *module, PyObject *const *arguments, ssize_t count) {
    (void)arguments;
    (void)count;
    return tl_python_return(TL_RUNTIME_WANTS(TICKLINE_METHODS) && tl_python_calls_start() ? module
                                                                                          : tl_python.none);
}

static const PyMethodDef methods[] = {{"on_collection", on_collection, METH_FASTCALL, NULL},
                                      {"start_calls", start_calls, METH_FASTCALL, NULL},
                                      {"time_dispatch", tl_python_time_dispatch, METH_FASTCALL, NULL},
                                      {"on_nothing", tl_python_on_nothing, METH_FASTCALL, NULL},
                                      {"check_profile", tl_python_check_profile, METH_FASTCALL, NULL},
                                      {"profile", tl_python_profile, METH_FASTCALL, NULL},
                                      {"monitor", tl_python_monitor, METH_FASTCALL, NULL},
                                      {"on_start", tl_python_on_start, METH_FASTCALL, NULL},
                                      {"on_resume", tl_python_on_resume, METH_FASTCALL, NULL},
                                      {"on_return", tl_python_on_return, METH_FASTCALL, NULL},
                                      {"on_throw", tl_python_on_throw, METH_FASTCALL, NULL},
                                      {"on_unwind", tl_python_on_unwind, METH_FASTCALL, NULL},
                                      {0}};

/* The minor version, or 0 if Python is absent or has been refused. */
static int supported_version(void) {
    const char *(*get_version)(void) = dlsym(RTLD_DEFAULT, tl_adapter.sign);
    dlerror();
    if (!get_version) return 0;
    const char *version = get_version();
    int minor = strncmp(version, "3.", 2) ? 0 : (int)strtol(version + 2, NULL, 10);
    if (strstr(version, "free-threading")) /* its objects are laid out differently */
        tl_adapter_refuse("it is a free-threaded build");
    else if (minor < OLDEST_MINOR_VERSION)
        tl_adapter_refuse("it is %.*s, and 3.%d or later is needed", (int)strcspn(version, " "), version,
                          OLDEST_MINOR_VERSION);
    else
        return minor;
    return 0;
}

/* An old version never gets as far as importing the module. */
__attribute__((constructor)) static void check_version(void) {
    supported_version();
}

TL_ADAPTER_EXPORT PyObject *PyInit__tickline(void);

PyObject *PyInit__tickline(void) {
    static PyModuleDef definition = {.references = 1, .name = "_tickline", .size = -1, .methods = methods};
    int minor = supported_version();
    if (!minor || !tl_python_find_api(minor) || !tl_adapter_attach()) return NULL;
    return tl_python.create_module(&definition, PYTHON_ABI_VERSION);
}
