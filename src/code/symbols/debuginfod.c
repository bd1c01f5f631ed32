/* libdebuginfod brings in libcurl and a TLS library, so it is loaded only for those who have asked for it. */
#include "code/symbols/lines.h"
#include "code/symbols/private.h"
#include "core/base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

/* Returns a descriptor, or a negative errno. */
static int download(const char *build_id, char **path) {
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
    if (!library) return -ELIBACC;
    void *(*begin)(void);
    int (*find)(void *client, const char *build_id, int size_unless_hex, char **path);
    void (*end)(void *client);
    *(void **)&begin = dlsym(library, "debuginfod_begin");
    *(void **)&find = dlsym(library, "debuginfod_find_debuginfo");
    *(void **)&end = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    int result = client ? find(client, build_id, 0, path) : -ELIBACC;
    if (client) end(client);
    dlclose(library);
    return result;
}

int tl_module_fetch_debug_file(struct tl_module *module, struct tl_error *error) {
    struct tl_module_private *inner = module->private_;
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers || !*module->build_id || tl_elf_has_dwarf(&inner->file) ||
        tl_module_debug_file(module))
        return 0;
    char *path = NULL;
    int result = download(module->build_id, &path);
    if (result == -ENOENT) return 0;
    if (result == -ELIBACC)
        return TL_FAIL(error, ELIBACC, "DEBUGINFOD_URLS is set, but " LIBRARY " cannot be loaded");
    if (result < 0)
        return TL_FAIL(error, -result, "cannot get debug files from DEBUGINFOD_URLS: %s", strerror(-result));
    close(result);
    bool fits = tl_elf_open_same_build(&inner->debug_file, tl_strdup(path), module->build_id, 0);
    free(path);
    if (fits && !inner->eh_frame.more) inner->sought_debug_frame = false;
    if (fits) return 0;
    return TL_FAIL(error, ENOEXEC,
                   "the debug file that debuginfod sent for %s is damaged or of another build", module->path);
}
