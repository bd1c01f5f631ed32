/* Gives ids to what public records name, and writes each thing when it is first named. */
#ifndef TL_READER_LIBRARY_REGISTRY_H
#define TL_READER_LIBRARY_REGISTRY_H

#include "core/base/array.h"
#include "core/base/intern.h"
#include "core/base/map.h"
#include "core/format/tick/writer.h"
#include "reader/library/common.h"

/* Set `writer`, and zero the rest. */
struct tl_registry {
    struct tl_writer *writer;
    struct tl_intern processes, threads, modules, sites, stack_frames, stacks, counters;
    struct tl_intern spans_by_name;
    struct tl_map counters_by_id;
    TL_ARRAY(const tickline_stack_frame *) path;
    /* The first error in the current record. After it, ids may be 0 and nothing new is written. */
    int fault;
};

#define TL_FAULT(known, code, ...)                                                                           \
    ((known)->fault ? (void)0 : (void)((known)->fault = TL_REFUSE(code, __VA_ARGS__)))

/* Returns the text, or "" for NULL. Sets `fault` if it is too long. */
const char *tl_registry_text(struct tl_registry *known, const char *text);
/* Returns the value of an enum. Sets `fault` if it is greater than `last`. */
unsigned tl_registry_choice(struct tl_registry *known, unsigned value, unsigned last, const char *field);

/* Each returns an id, or 0 for what has no name or number. */
uint32_t tl_registry_process(struct tl_registry *known, uint32_t pid);
uint32_t tl_registry_thread(struct tl_registry *known, uint32_t pid, uint32_t tid);
uint32_t tl_registry_module(struct tl_registry *known, const char *name, const char *path,
                            const char *build_id);
uint32_t tl_registry_span(struct tl_registry *known, const tickline_span *span);
uint32_t tl_registry_span_name(struct tl_registry *known, const char *name);
uint32_t tl_registry_label(struct tl_registry *known, const char *name, enum tl_label_use use);
uint32_t tl_registry_stack(struct tl_registry *known, const tickline_stack_frame *innermost);

void tl_registry_counter(struct tl_registry *known, uint32_t pid, const tickline_counter_definition *counter);
/* Sets `fault` if the counter is not defined. */
uint32_t tl_registry_find_counter(struct tl_registry *known, uint32_t pid,
                                  const tickline_counter_value *value);

#endif
