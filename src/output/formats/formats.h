/* The formats that `export` writes, each behind the same call, and the writing of the file. This lies above
 * export/ because one format is the viewer's page. */
#ifndef TL_OUTPUT_FORMATS_FORMATS_H
#define TL_OUTPUT_FORMATS_FORMATS_H

#include "output/export/profile.h"
#include "output/export/rows.h"

struct tl_export_job {
    const struct tl_export_format *format;
    struct tl_capture *capture;
    const char *source; /* the capture's path */
    const struct tl_selection *selection;
    enum tl_profile_kind weight;      /* if the format takes one */
    const struct tl_row_table *table; /* likewise */
    /* Shows the user a sentence. */
    void (*tell)(void *context, const char *text);
    void *context;
};

struct tl_export_format {
    const char *name;
    /* `fd` is an empty file that can seek. Returns 0 or a negative errno, and may leave `error` as it is. */
    int (*write)(const struct tl_export_job *job, int fd, struct tl_error *error);
    bool takes_weight, takes_wall_weight, takes_table;
};

/* Ends with {0}. */
extern const struct tl_export_format tl_export_formats[];

/* Writes the export to `path`, where "-" is standard output. An earlier file stays until the new one is
 * whole. `error` gets just the reason, without the path. */
int tl_export_to_file(const struct tl_export_job *job, const char *path, struct tl_error *error);

#endif
