/* reader/import converts other profilers' files into captures, on the thread that opens them. This header has
 * the state of converting an easy_profiler file. Descriptor N becomes site N + 1. */
#ifndef TL_READER_IMPORT_PROF_CONVERSION_H
#define TL_READER_IMPORT_PROF_CONVERSION_H

#include "core/base/intern.h"
#include "core/format/tick/writer.h"
#include "reader/import/prof/layout.h"

enum { TL_PROF_PROCESS = 1 };

struct tl_prof_conversion {
    struct tl_prof_source source;
    struct tl_prof_layout layout;
    struct tl_writer *writer;
    uint32_t last_site, frame_site;
    struct tl_intern made_sites; /* the sites made during the conversion, by their keys */
    size_t made_bytes;
    bool has_too_many_names;
};

/* Converts a time in the file to a time in the capture. */
static inline uint64_t tl_prof_time(const struct tl_prof_conversion *conversion, uint64_t ticks) {
    return tl_prof_ns(&conversion->source.header, ticks) - conversion->layout.start_ns;
}

/* An event of this thread between two times of the file. */
static inline struct tl_event tl_prof_event(const struct tl_prof_conversion *conversion,
                                            enum tl_event_kind kind, uint32_t thread, uint64_t begin,
                                            uint64_t end) {
    uint64_t time = tl_prof_time(conversion, begin);
    return (struct tl_event){kind, TL_PROF_PROCESS, thread, time,
                             .duration = tl_prof_time(conversion, end) - time};
}

/* sites.c */
void tl_prof_write_sites(struct tl_prof_conversion *conversion);
uint32_t tl_prof_record_site(struct tl_prof_conversion *conversion, const struct tl_prof_record *record);
uint32_t tl_prof_bookmark_site(struct tl_prof_conversion *conversion, uint32_t colour);

/* blocks.c */
void tl_prof_convert_records(struct tl_prof_conversion *conversion, const struct tl_prof_thread *thread,
                             uint32_t id);

#endif
