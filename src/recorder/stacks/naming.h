/* The thread that names stacks and writes the events that have them, so that a slow lookup holds up no
 * source. Events wait for it because inlined functions decide how many links a stack has, and so its id. */
#ifndef TL_RECORDER_STACKS_NAMING_H
#define TL_RECORDER_STACKS_NAMING_H

#include "recorder/stacks/jit_files.h"
#include "recorder/stacks/stack_writer.h"

/* A stack before it is named. They are numbered from 1 as they are sent. */
struct tl_unnamed_stack {
    struct tl_code_location location;
    uint32_t caller, flags;
};

enum tl_naming_job_kind {
    TL_NAMING_LINK,
    TL_NAMING_EVENT,    /* its stack is a link's number; a map's module comes from `file` */
    TL_NAMING_PROGRESS, /* takes its turn among the events */
    TL_NAMING_JIT_BEGIN,
    TL_NAMING_JIT_FILE,
    TL_NAMING_JIT_NAME,
    TL_NAMING_JIT_END,
};

/* The thread takes over strings, JITs and their files. */
struct tl_naming_job {
    enum tl_naming_job_kind kind;
    uint32_t pid; /* for a JIT name */
    uint64_t sent_ns;
    union {
        struct tl_mapped_file *file;
        struct tl_jit *jit;
        struct tl_jit_file *jit_file;
    };
    union {
        struct tl_unnamed_stack link;
        struct tl_event event;
        struct tl_progress_record progress;
    };
};

struct tl_naming;

struct tl_naming *tl_naming_start(struct tl_sink *sink);
/* Any thread, with or without the sink's lock. */
void tl_naming_send(struct tl_naming *naming, const struct tl_naming_job *job);
/* Waits for all that was sent. Not with the sink's lock. */
void tl_naming_finish(struct tl_naming *naming);

#endif
