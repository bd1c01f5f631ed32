/* The records of .eh_frame, .eh_frame_hdr, .debug_frame and exception tables. Trusts no byte, allocates
 * nothing and is safe in a signal handler. */
#ifndef TL_CORE_UNWIND_EH_FRAME_H
#define TL_CORE_UNWIND_EH_FRAME_H

#include "core/base/cursor.h"

/* Bytes of a module, and the address of the first. */
struct tl_region {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

struct tl_eh_frame {
    struct tl_region records; /* may run on past the terminator */
    /* From .eh_frame_hdr: sorted pairs of 32-bit offsets from `index_base`, to code and to its FDE. */
    const uint8_t *index;
    size_t index_count;
    uint64_t index_base;
    bool is_debug_frame;            /* its records are those of .debug_frame, which differ a little */
    const struct tl_eh_frame *more; /* or NULL: where tl_eh_frame_find looks next */
};

/* What the FDEs of one compiler share. */
struct tl_cie {
    size_t offset;
    uint64_t code_factor, return_register;
    int64_t data_factor;
    uint8_t address_encoding, lsda_encoding;
    bool is_read, has_augmentation, is_signal_frame;
    struct tl_cursor program;
};

/* The unwind information of one run of code. */
struct tl_fde {
    uint64_t start, end;
    size_t offset; /* of its record */
    uint64_t lsda; /* the address of its exception table; 0 if none */
    struct tl_cursor program;
    struct tl_cie cie;
};

/* Reads the .eh_frame_hdr that `header` begins with into the index of `frame`. Returns the address of
 * .eh_frame, for the caller to fill in `records`; 0 if the header is malformed. */
uint64_t tl_eh_frame_read_header(struct tl_eh_frame *frame, struct tl_region header);

/* Steps through the well-formed FDEs. Begin with `*position` and `*fde` zeroed. */
bool tl_eh_frame_next(const struct tl_eh_frame *frame, size_t *position, struct tl_fde *fde);
/* The FDE that covers `address`. Without an index this reads every record. */
bool tl_eh_frame_find(const struct tl_eh_frame *frame, uint64_t address, struct tl_fde *fde);

/* Visits the landing pads of the exception table that `table` begins with, which belongs to the code at
 * `owner`. A pad that serves several call sites is visited for each. */
void tl_lsda_each_landing_pad(struct tl_region table, uint64_t owner,
                              void (*visit)(void *context, uint64_t owner, uint64_t pad), void *context);

static inline int64_t tl_take_signed_varint(struct tl_cursor *cursor) {
    return (int64_t)tl_take_leb128(cursor, true);
}

#endif
