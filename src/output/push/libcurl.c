#include "output/push/libcurl.h"

#include <dlfcn.h>
#include <errno.h>

int tl_libcurl_load(struct tl_libcurl *curl, struct tl_error *error) {
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library) return TL_FAIL(error, ENOENT, "libcurl is needed (the package libcurl4): %s", dlerror());
#define FIND(name)                                                                                           \
    curl->name = (__typeof__(curl->name))dlsym(library, "curl_" #name);                                      \
    if (!curl->name) return TL_FAIL(error, ENOENT, "libcurl lacks curl_" #name);
    TL_CURL_FUNCTIONS(FIND)
    return 0;
}
