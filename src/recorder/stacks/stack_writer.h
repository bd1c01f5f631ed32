/* Finds the names of locations in code, and writes them as stack frames and stacks. The symbolizer's thread
 * has one of these, and so has each thread that names the stacks of agents. */
#ifndef TL_RECORDER_STACKS_STACK_WRITER_H
#define TL_RECORDER_STACKS_STACK_WRITER_H

#include "recorder/stacks/jit.h"
#include "recorder/stacks/mapped_files.h"

enum tl_code_location_kind {
    TL_LOCATION_FILE,
    TL_LOCATION_JIT,
    TL_LOCATION_KERNEL,
    TL_LOCATION_PROFILER,
    TL_LOCATION_UNKNOWN
};

struct tl_code_location {
    enum tl_code_location_kind kind;
    void *owner; /* a loaded tl_mapped_file, or a tl_jit */
    uint64_t address;
};

struct tl_stack_writer;

struct tl_stack_writer *tl_stack_writer_new(struct tl_sink *sink);
void tl_stack_writer_free(struct tl_stack_writer *stack_writer);

/* Returns the capture's stack in which `caller` has called that location, at that time in ticks. */
uint32_t tl_stack_writer_push(struct tl_stack_writer *stack_writer, uint32_t caller,
                              const struct tl_code_location *location, uint32_t stack_flags, uint64_t time);
/* The id of a file's module record. */
uint32_t tl_stack_writer_module(struct tl_stack_writer *stack_writer, struct tl_mapped_file *file);
/* Writes the stack frames of generated code again, where a name has come late. */
void tl_stack_writer_revise(struct tl_stack_writer *stack_writer);

/* Takes the sink's lock. */
void tl_warn_of_names(struct tl_sink *sink, const char *format, ...) TL_PRINTF(2, 3);

#endif
