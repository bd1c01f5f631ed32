/* The state of converting one .syscap. The file is read three times: for its times, its names and its
 * events. */
#ifndef TL_READER_IMPORT_SYSCAP_CONVERSION_H
#define TL_READER_IMPORT_SYSCAP_CONVERSION_H

#include "core/base/intern.h"
#include "core/ingest/sysprof_notes.h"
#include "reader/import/syscap/names.h"

struct tl_syscap_process {
    uint32_t pid, parent_pid;
    uint64_t start;
    char *name;
};

/* A traced call that is open. In an unused entry, `caller` links the free list. */
struct tl_syscap_call {
    uint64_t start;
    uint32_t site, caller;
};

struct tl_syscap_conversion {
    struct tl_catalog_writer catalog;
    struct tl_syscap_notes notes;
    struct tl_syscap_names names;
    uint64_t start_ns, end_ns;
    TL_ARRAY(struct tl_syscap_process) processes;
    struct tl_map process_ids, thread_ids, stack_ids;
    struct tl_intern frame_ids, module_ids;
    struct tl_intern file_sizes; /* by path: the bytes written so far + 1 */
    struct tl_map open_calls;    /* by thread: the innermost call's index in `calls` + 1 */
    TL_ARRAY(struct tl_syscap_call) calls;
    uint32_t free_call;
    size_t catalog_bytes;
    bool is_crowded;
};

/* In catalog.c. The functions that return an id write the record if it is new, and give 0 if there are too
 * many. */
bool tl_syscap_has_room(struct tl_syscap_conversion *conversion, size_t bytes);
uint32_t tl_syscap_process(struct tl_syscap_conversion *conversion, int32_t pid);
/* For a process or fork frame. */
void tl_syscap_describe_process(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame);
uint32_t tl_syscap_thread(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame);
uint32_t tl_syscap_module(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame);
uint32_t tl_syscap_stack(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame);

/* In events.c. */
struct tl_syscap_scope tl_syscap_scope_of(const struct tl_syscap_frame *frame);
/* False if the frame's type is unknown. */
bool tl_syscap_convert_frame(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame);

#endif
