#include "guest/runtimes/python/api.h"

#include "guest/runtimes/adapter.h"

#include <dlfcn.h>

enum { FIRST_WITH_MONITORING = 12 };

struct tl_python_api tl_python;

static bool import(const char *symbol, void *pointer) {
    return tl_adapter_import(RTLD_DEFAULT, &(struct tl_api_symbol){symbol, pointer}, 1);
}

bool tl_python_find_api(int minor) {
    bool found = import("_Py_NoneStruct", (void *)&tl_python.none);
    tl_python.minor_version = minor;
#define FIND(first, last, symbol, result, name, ...)                                                         \
    found &= minor < (first) || minor > (last) || import(symbol, (void *)&tl_python.name);
#define FIND_SLOT(old_symbol, symbol, result, name, ...)                                                     \
    found &= import(minor < FIRST_WITH_MONITORING ? (old_symbol) : (symbol), (void *)&tl_python.name);
    TL_PYTHON_FUNCTIONS(FIND)
    TL_PYTHON_CODE_SLOTS(FIND_SLOT)
    return found;
}
