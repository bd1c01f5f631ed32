#include "core/capture/import.h"

#include "core/base/files.h"
#include "core/base/memory.h"
#include "core/capture/compression.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct tl_importer *const importers[] = {&tl_prof_importer, &tl_syscap_importer};

int tl_import(const struct tl_importer *importer, int fd, const char *name, int output,
              struct tl_error *error) {
    struct stat status;
    if (fstat(fd, &status)) return TL_FAIL(error, errno, "cannot read %s: %s", name, strerror(errno));
    struct tl_import_job import = {
        .fd = fd,
        .name = name,
        .output = {output, tl_compress, tl_compressor_new(),
                   .start_unix_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000},
    };
    int result = importer->convert(&import, error);
    tl_compressor_free(import.output.compress_context);
    return result;
}

static const struct tl_importer *find_importer(int fd) {
    uint8_t start[16];
    ssize_t size = pread(fd, start, sizeof start, 0);
    for (size_t i = 0; size > 0 && i < TL_COUNT(importers); i++)
        if (importers[i]->recognises(tl_cursor_over(start, (size_t)size))) return importers[i];
    return NULL;
}

int tl_import_if_foreign(int fd, const char *name, struct tl_error *error) {
    const struct tl_importer *importer = find_importer(fd);
    if (!importer) return fd;
    int converted = tl_own_descriptor(tl_scratch_file());
    if (converted < 0)
        return TL_FAIL(error, -converted, "cannot convert %s in %s: %s; set TMPDIR to another directory",
                       name, tl_scratch_directory(), strerror(-converted));
    int status = tl_import(importer, fd, name, converted, error);
    if (status) tl_close_descriptor(converted);
    return status ? status : converted;
}
