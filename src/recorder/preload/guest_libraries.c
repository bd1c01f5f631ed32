#include "recorder/preload/guest_libraries.h"

#include "core/base/memory.h"
#include "core/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int resolve(const char *file, const char *what, char path[PATH_MAX], struct tl_error *error) {
    char own[PATH_MAX] = "";
    if (readlink("/proc/self/exe", own, sizeof own - 1) < 0)
        return TL_FAIL(error, ENOENT, "cannot find tickline's %s: /proc is not mounted", what);
    char *expected = tl_format("%.*s" TL_GUESTS_FROM_BINDIR "/%s", (int)(tl_basename(own) - own), own, file);
    int code = realpath(expected, path) && access(path, R_OK) == 0 ? 0 : errno;
    if (code) tl_describe(error, "cannot read tickline's %s, %s: %s", what, expected, strerror(code));
    tl_free(expected);
    return -code;
}

int tl_guest_library_find(const char *file, const char *what, char **path, int *fd, struct tl_error *error) {
    char real[PATH_MAX];
    *fd = -1;
    int result = resolve(file, what, real, error);
    if (result) return result;
    /* The loader splits at spaces and colons and expands dollars, and has no way to quote them. */
    if (!strpbrk(real, " :$;'\"\\\n")) {
        *path = tl_strdup(real);
        return 0;
    }
    *fd = open(real, O_RDONLY | O_CLOEXEC);
    if (*fd < 0) return TL_FAIL(error, EIO, "cannot read %s: %s", real, strerror(errno));
    *path = tl_format("/proc/%d/fd/%d", getpid(), *fd);
    return 0;
}

bool tl_is_own_library(const char *path) {
    const char *name = tl_basename(path);
    return (tl_starts_with(name, "libtickline.") || tl_starts_with(name, "libtickline-")) &&
           !tl_starts_with(name, "libtickline-capture");
}
