/* What the tests of this folder share. */
#ifndef TL_TESTS_SYMBOLS_SAMPLES_H
#define TL_TESTS_SYMBOLS_SAMPLES_H

#include "code/symbols/linkage.h"
#include "code/symbols/pattern.h"
#include "code/symbols/unwind_info.h"
#include "core/base/text.h"

#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define SHAPES SAMPLES "libsample_shapes.so.1.2.3"

static inline struct tl_module *open_module(const char *path) {
    struct tl_module *module;
    struct tl_error error;
    if (tl_module_open(path, &module, &error)) fail_msg("%s", error.message);
    return module;
}

static inline const struct link_map *loaded_libc(void) {
    struct link_map *map;
    assert_int_equal(dlinfo(dlopen("libc.so.6", RTLD_LAZY), RTLD_DI_LINKMAP, (void *)&map), 0);
    return map;
}

#endif
