/* Names places in code and writes them as stack frames and stacks. The naming thread's. */
#ifndef TL_RECORDER_STACKS_STACK_FRAMES_H
#define TL_RECORDER_STACKS_STACK_FRAMES_H

#include "recorder/stacks/files.h"
#include "recorder/stacks/jit.h"

enum tl_place_kind { TL_PLACE_FILE, TL_PLACE_JIT, TL_PLACE_KERNEL, TL_PLACE_PROFILER, TL_PLACE_UNKNOWN };

struct tl_place {
    enum tl_place_kind kind;
    void *owner; /* a loaded tl_mapped_file, or a tl_jit */
    uint64_t address;
};

struct tl_frames;

struct tl_frames *tl_frames_new(struct tl_sink *sink);
void tl_frames_free(struct tl_frames *frames);

/* Returns the capture's stack in which `caller` has called that place, at that time in ticks. */
uint32_t tl_frames_push(struct tl_frames *frames, uint32_t caller, const struct tl_place *place,
                        uint32_t stack_flags, uint64_t time);
/* The id of a file's module record. */
uint32_t tl_frames_module(struct tl_frames *frames, struct tl_mapped_file *file);
/* Writes generated code again where names that came late have changed it. */
void tl_frames_revise(struct tl_frames *frames);

/* Takes the sink's lock. */
void tl_warn_of_names(struct tl_sink *sink, const char *format, ...) TL_PRINTF(2, 3);

#endif
