/* All that a .syscap says about addresses. It may come after the stacks, so it is gathered first. */
#ifndef TL_READER_IMPORT_SYSCAP_NAMES_H
#define TL_READER_IMPORT_SYSCAP_NAMES_H

#include "core/base/array.h"
#include "core/format/syscap/frame.h"

enum tl_syscap_table {
    TL_SYSCAP_JIT_NAMES,
    TL_SYSCAP_BUNDLED,
    TL_SYSCAP_KALLSYMS,
    TL_SYSCAP_MAPS,
    TL_SYSCAP_TABLES
};

struct tl_syscap_range {
    uint64_t start, end;
    uint32_t pid;   /* 0 in tables that hold for all */
    uint32_t value; /* a map's module, or where the name is in `text` */
};

/* A file of names, joined from its chunks. */
struct tl_syscap_name_file {
    struct tl_buffer bytes;
    bool is_seen, is_whole;
};

/* All zeros is empty. */
struct tl_syscap_names {
    TL_ARRAY(struct tl_syscap_range) tables[TL_SYSCAP_TABLES];
    struct tl_buffer text;
    struct tl_syscap_name_file files[4];
    size_t bytes;
    bool is_crowded;          /* some names were left out, to bound memory */
    const char *bad_files[2]; /* the paths of name files that could not be read to their ends */
};

void tl_syscap_add_jit_map(struct tl_syscap_names *names, const struct tl_syscap_frame *frame);
void tl_syscap_add_map(struct tl_syscap_names *names, const struct tl_syscap_frame *frame, uint32_t module);
/* Passes over files that hold no names. */
void tl_syscap_add_chunk(struct tl_syscap_names *names, const struct tl_syscap_frame *frame);
/* Call this after the last tl_syscap_add_ function, and before the first lookup. */
void tl_syscap_names_prepare(struct tl_syscap_names *names, bool big_endian);
void tl_syscap_names_release(struct tl_syscap_names *names);

/* Fills in the function, which may be "", the module and the JIT flag, given the address and kernel flag. */
void tl_syscap_name(const struct tl_syscap_names *names, uint32_t pid, bool is_caller,
                    struct tl_stack_frame_record *frame);

#endif
