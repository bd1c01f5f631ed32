/* The state of one export to Sysprof's format. */
#ifndef TL_OUTPUT_EXPORT_SYSPROF_JOB_H
#define TL_OUTPUT_EXPORT_SYSPROF_JOB_H

#include "core/base/map.h"
#include "core/capture/event_walk.h"
#include "reader/import/syscap/source_facts.h"

struct tl_sysprof_symbol {
    uint64_t address;
    uint32_t pid;
    const char *name, *label;
};

struct tl_sysprof_job {
    const struct tl_capture *capture;
    const struct tl_selection *selection;
    int fd, error;
    struct tl_buffer out;
    struct tl_buffer items; /* the items of the next frame */
    bool is_converted; /* the capture came from a .syscap, so addresses and names are written as they were */
    bool writes_symbols;
    struct tl_map jit_addresses; /* by stack frame */
    struct tl_map noted_symbols;
    TL_ARRAY(struct tl_sysprof_symbol) symbols;
    struct tl_map counter_ids; /* from the capture's counter ids to the file's */
    uint64_t unfit_allocations, cut_stacks, cut_names;
};

/* In output.c. */
int64_t tl_sysprof_ns(const struct tl_sysprof_job *job, uint64_t ticks);
struct tl_syscap_frame tl_sysprof_frame(const struct tl_sysprof_job *job, enum tl_syscap_type type,
                                        uint32_t process, uint64_t ticks);
void tl_sysprof_write(struct tl_sysprof_job *job, const struct tl_syscap_frame *frame);
/* Writes the frame with the job's `items`, and empties those. */
void tl_sysprof_write_items(struct tl_sysprof_job *job, struct tl_syscap_frame *frame, size_t count);
void tl_sysprof_write_file(struct tl_sysprof_job *job, const char *path, struct tl_bytes data, bool is_last);
void tl_sysprof_flush(struct tl_sysprof_job *job);
void tl_sysprof_walk(struct tl_sysprof_job *job, const struct tl_selection *selection, uint32_t kinds,
                     void (*write)(struct tl_sysprof_job *job, const struct tl_event *event));

/* In stacks.c, and to be called in this order. */
void tl_sysprof_write_jit_maps(struct tl_sysprof_job *job);
void tl_sysprof_write_stacked(struct tl_sysprof_job *job, struct tl_syscap_frame *frame, uint32_t stack);
void tl_sysprof_write_symbols(struct tl_sysprof_job *job);

/* In counters.c. */
void tl_sysprof_write_counters(struct tl_sysprof_job *job);

/* In marks.c. */
void tl_sysprof_write_marks(struct tl_sysprof_job *job);

#endif
