/* Reads the perf maps and jitdumps that runtimes write, as they grow. */
#ifndef TL_RECORDER_STACKS_JIT_FILES_H
#define TL_RECORDER_STACKS_JIT_FILES_H

#include "recorder/ingest/sink.h"
#include "recorder/stacks/growing_files.h"
#include "recorder/stacks/jit.h"

struct tl_jit_file;

/* Call these two while the process lives. The perf map need not exist yet. */
struct tl_jit_file *tl_jit_file_perf_map(struct tl_growing_files *growing_files, struct tl_jit *jit);
struct tl_jit_file *tl_jit_file_dump(struct tl_growing_files *growing_files, struct tl_jit *jit,
                                     const char *path);
bool tl_jit_file_is_dump(const char *path);

const struct tl_jit *tl_jit_file_owner(const struct tl_jit_file *file);
/* Adds the names that are new. Returns whether the file had grown. */
bool tl_jit_file_read(struct tl_jit_file *file, struct tl_sink *sink);
/* Reads the rest and frees it. Once its process has ended, half a record is a fault. */
void tl_jit_file_close(struct tl_jit_file *file, struct tl_sink *sink, bool has_ended);

#endif
