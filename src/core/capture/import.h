/* Reads other profilers' files by converting them. */
#ifndef TL_CORE_CAPTURE_IMPORT_H
#define TL_CORE_CAPTURE_IMPORT_H

#include "core/base/cursor.h"
#include "core/base/error.h"
#include "core/format/tick/writer.h"

/* The metadata key under which an importer counts the damaged places in the file. */
#define TL_IMPORT_DAMAGE_KEY "damaged_parts"

struct tl_import_job {
    int fd;
    const char *name;                /* for messages */
    struct tl_writer_options output; /* the importer sets the clock and the start */
};

struct tl_importer {
    /* Whether the file that starts with these bytes is in this format. */
    bool (*recognises)(struct tl_cursor start);
    /* Converts the intact part, and leaves the capture unfinished if the file is cut off. */
    int (*convert)(const struct tl_import_job *import, struct tl_error *error);
};

extern const struct tl_importer tl_prof_importer, tl_syscap_importer;

/* Writes a compressed capture to `output`. */
int tl_import(const struct tl_importer *importer, int fd, const char *name, int output,
              struct tl_error *error);
/* Returns the descriptor of a new, unnamed capture if the file is in another format, and else `fd` itself. */
int tl_import_if_foreign(int fd, const char *name, struct tl_error *error);

#endif
