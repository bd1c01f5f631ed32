/* Gives each site and event of a capture its easy_profiler descriptor, numbered as core/prof_export/export.h
 * says. */
#ifndef TL_CORE_PROF_EXPORT_DESCRIPTORS_H
#define TL_CORE_PROF_EXPORT_DESCRIPTORS_H

#include "core/base/map.h"
#include "core/capture/capture.h"
#include "core/format/prof/file.h"
#include "core/format/tick/events.h"

struct tl_easy_descriptors {
    const struct tl_capture *capture;
    TL_ARRAY(struct tl_prof_descriptor) all;
    struct tl_map places; /* by type and subject: the descriptor's id + 1 */
};

void tl_easy_descriptors_init(struct tl_easy_descriptors *descriptors, const struct tl_capture *capture);
void tl_easy_descriptors_release(struct tl_easy_descriptors *descriptors);

/* Fills in the descriptor and the name. False if the capture has lost the site. */
bool tl_easy_describe_span(const struct tl_easy_descriptors *descriptors, uint32_t site,
                           struct tl_prof_record *record);
/* Fills in all but the times, and adds a descriptor if none fits. False if the format has no such record. */
bool tl_easy_describe_event(struct tl_easy_descriptors *descriptors, const struct tl_event *event,
                            struct tl_prof_record *record);

#endif
