#include "output/http/microhttpd.h"

#include <dlfcn.h>
#include <errno.h>

int tl_microhttpd_load(struct tl_microhttpd *mhd, struct tl_error *error) {
    void *library = dlopen("libmicrohttpd.so.12", RTLD_NOW);
    if (!library)
        return TL_FAIL(error, ENOENT, "the viewer needs libmicrohttpd (the package libmicrohttpd12): %s",
                       dlerror());
#define FIND(name)                                                                                           \
    mhd->name = (__typeof__(mhd->name))dlsym(library, "MHD_" #name);                                         \
    if (!mhd->name) return TL_FAIL(error, ENOENT, "libmicrohttpd lacks MHD_" #name);
    TL_MHD_FUNCTIONS(FIND)
    return 0;
}
