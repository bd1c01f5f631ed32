/* pprof's profile.proto, gzipped. */
#ifndef TL_OUTPUT_EXPORT_PPROF_H
#define TL_OUTPUT_EXPORT_PPROF_H

#include "output/export/profile.h"

/* All zeros is the whole profile. */
struct tl_pprof_options {
    const struct tl_warnings *comments; /* besides the profile's own warnings */
    bool without_ids;                   /* no `pid` and `tid` labels */
    bool without_names;                 /* no `process` and `thread` labels */
    size_t max_text;                    /* longer texts lose their ends */
    size_t max_samples;
    size_t enough_bytes; /* once this many uncompressed bytes are written, no further sample begins */
    uint64_t delay_ns;   /* added to the profile's time */
};

/* Where a profile that takes several files has got to. Start with all zeros. */
struct tl_pprof_progress {
    size_t next_sample;
    bool cut_text;
};

/* Writes one whole file, from the next sample on. Returns 0 or a negative errno. */
int tl_export_pprof(const struct tl_profile *profile, const struct tl_pprof_options *options,
                    struct tl_pprof_progress *progress, int fd);

#endif
