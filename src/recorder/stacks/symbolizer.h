/* The symbolizer is the thread that names stacks and writes the events that have them, so that a slow lookup
 * holds up no source. Events wait for it because inlined functions decide how many stack frames a stack has,
 * and so its id. */
#ifndef TL_RECORDER_STACKS_SYMBOLIZER_H
#define TL_RECORDER_STACKS_SYMBOLIZER_H

#include "recorder/stacks/jit_files.h"
#include "recorder/stacks/stack_writer.h"

/* A node of the tree of stacks, before it is named: a location and its caller's node. Nodes are numbered from
 * 1 as they are sent. */
struct tl_unnamed_stack {
    struct tl_code_location location;
    uint32_t caller, flags;
};

enum tl_symbolizer_job_kind {
    TL_JOB_STACK_NODE,
    TL_JOB_EVENT,    /* its stack is a node's number; a map's module comes from `file` */
    TL_JOB_PROGRESS, /* takes its turn among the events */
    TL_JOB_JIT_BEGIN,
    TL_JOB_JIT_FILE,
    TL_JOB_JIT_NAME,
    TL_JOB_JIT_END,
};

/* The thread takes over strings, JITs and their files. */
struct tl_symbolizer_job {
    enum tl_symbolizer_job_kind kind;
    uint32_t pid; /* for a JIT name */
    uint64_t sent_ns;
    union {
        struct tl_mapped_file *file;
        struct tl_jit *jit;
        struct tl_jit_file *jit_file;
    };
    union {
        struct tl_unnamed_stack node;
        struct tl_event event;
        struct tl_progress_record progress;
    };
};

struct tl_symbolizer;

struct tl_symbolizer *tl_symbolizer_start(struct tl_sink *sink);
/* Any thread may call it, with or without the sink's lock. */
void tl_symbolizer_send(struct tl_symbolizer *symbolizer, const struct tl_symbolizer_job *job);
/* Waits for all jobs that were sent. Call it without the sink's lock. */
void tl_symbolizer_finish(struct tl_symbolizer *symbolizer);

#endif
