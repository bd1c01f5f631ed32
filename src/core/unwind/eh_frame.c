#include "core/unwind/eh_frame.h"

enum {
    PE_POINTER = 0x00,
    PE_ULEB128 = 0x01,
    PE_U16 = 0x02,
    PE_U32 = 0x03,
    PE_U64 = 0x04,
    PE_SLEB128 = 0x09,
    PE_S16 = 0x0a,
    PE_S32 = 0x0b,
    PE_S64 = 0x0c,
    PE_FORMAT_MASK = 0x0f,
    PE_PC_RELATIVE = 0x10,
    PE_DATA_RELATIVE = 0x30,
    PE_BASE_MASK = 0x70,
    PE_OMIT = 0xff,
};

enum { INDEX_ENTRY_SIZE = 8 };

static uint64_t take_number(struct tl_cursor *cursor, uint8_t encoding) {
    switch (encoding & PE_FORMAT_MASK) {
    case PE_POINTER:
    case PE_U64:
    case PE_S64: return tl_take_u64(cursor);
    case PE_ULEB128: return tl_take_varint(cursor);
    case PE_SLEB128: return tl_take_leb128(cursor, true);
    case PE_U16: return tl_take_u16(cursor);
    case PE_U32: return tl_take_u32(cursor);
    case PE_S16: return (uint64_t)(int16_t)tl_take_u16(cursor);
    case PE_S32: return (uint64_t)(int32_t)tl_take_u32(cursor);
    default: tl_cursor_fail(cursor); return 0;
    }
}

static uint64_t take_encoded(struct tl_cursor *cursor, uint8_t encoding, const struct tl_region *region) {
    if (encoding == PE_OMIT) return 0;
    uint64_t here = region->address + ((uintptr_t)cursor->at - (uintptr_t)region->bytes);
    uint64_t value = take_number(cursor, encoding);
    if (!value) return 0; /* null stays null, whatever it is relative to */
    switch (encoding & PE_BASE_MASK) {
    case 0: return value;
    case PE_PC_RELATIVE: return here + value;
    case PE_DATA_RELATIVE: return region->address + value;
    default: tl_cursor_fail(cursor); return 0;
    }
}

uint64_t tl_eh_frame_read_header(struct tl_eh_frame *frame, struct tl_region header) {
    struct tl_cursor cursor = tl_cursor_over(header.bytes, header.size);
    uint8_t version = tl_take_u8(&cursor);
    uint8_t address_encoding = tl_take_u8(&cursor);
    uint8_t count_encoding = tl_take_u8(&cursor);
    uint8_t index_encoding = tl_take_u8(&cursor);
    uint64_t records = take_encoded(&cursor, address_encoding, &header);
    uint64_t count = take_encoded(&cursor, count_encoding, &header);
    if (cursor.failed || version != 1) return 0;
    bool usable = index_encoding == (PE_DATA_RELATIVE | PE_S32) && count <= cursor.left / INDEX_ENTRY_SIZE;
    frame->index = cursor.at;
    frame->index_count = usable ? count : 0;
    frame->index_base = header.address;
    return records;
}

struct record {
    struct tl_cursor rest;
    size_t end;   /* 0 at the terminator */
    uint64_t cie; /* the offset of an FDE's */
    bool is_cie;
};

static struct record record_at(const struct tl_eh_frame *frame, uint64_t offset) {
    struct tl_cursor cursor = tl_cursor_over(frame->records.bytes, frame->records.size);
    tl_take(&cursor, offset);
    uint64_t length = tl_take_u32(&cursor);
    bool is_wide = length == UINT32_MAX;
    if (is_wide) length = tl_take_u64(&cursor);
    uint64_t here = frame->records.size - cursor.left;
    struct record record = {.rest = tl_take_cursor(&cursor, length)};
    record.end = record.rest.left ? here + length : 0;
    uint64_t id = is_wide && frame->is_debug_frame ? tl_take_u64(&record.rest) : tl_take_u32(&record.rest);
    record.is_cie = id == (!frame->is_debug_frame ? 0 : is_wide ? UINT64_MAX : UINT32_MAX);
    record.cie = frame->is_debug_frame ? id : here - id;
    return record;
}

static bool read_augmentation(const char *letters, struct tl_cursor data, struct tl_cie *cie) {
    for (; *letters; letters++) {
        switch (*letters) {
        case 'R': cie->address_encoding = tl_take_u8(&data); break;
        case 'L': cie->lsda_encoding = tl_take_u8(&data); break;
        case 'P': take_number(&data, tl_take_u8(&data)); break;
        case 'S': cie->is_signal_frame = true; break;
        case 'B': /* AArch64's second signing key, and its tagged stacks */
        case 'G': break;
        default: return false;
        }
    }
    return !data.failed;
}

static bool read_cie(const struct tl_eh_frame *frame, size_t offset, struct tl_cie *cie) {
    if (cie->is_read && cie->offset == offset) return true;
    *cie = (struct tl_cie){.offset = offset, .lsda_encoding = PE_OMIT};
    struct record record = record_at(frame, offset);
    struct tl_cursor cursor = record.rest;
    uint8_t version = tl_take_u8(&cursor);
    if (!record.is_cie || (version != 1 && version != 3 && version != 4)) return false;
    const char *letters = tl_take_c_string(&cursor);
    /* The sizes of an address and of a segment's number. */
    if (version == 4 && tl_take_u16(&cursor) != sizeof(uint64_t)) return false;
    cie->code_factor = tl_take_varint(&cursor);
    cie->data_factor = tl_take_signed_varint(&cursor);
    cie->return_register = version == 1 ? tl_take_u8(&cursor) : tl_take_varint(&cursor);
    cie->has_augmentation = letters[0] == 'z';
    struct tl_cursor data = tl_take_cursor(&cursor, cie->has_augmentation ? tl_take_varint(&cursor) : 0);
    if (!read_augmentation(letters + cie->has_augmentation, data, cie)) return false;
    cie->program = cursor;
    cie->is_read = !cursor.failed;
    return cie->is_read;
}

static bool read_fde(const struct tl_eh_frame *frame, uint64_t offset, struct tl_fde *fde) {
    const struct tl_region *records = &frame->records;
    struct record record = record_at(frame, offset);
    if (!record.end || record.is_cie || !read_cie(frame, record.cie, &fde->cie)) return false;
    struct tl_cursor cursor = record.rest;
    fde->offset = offset;
    fde->start = take_encoded(&cursor, fde->cie.address_encoding, records);
    fde->end = fde->start + take_number(&cursor, fde->cie.address_encoding);
    fde->lsda = 0;
    if (fde->cie.has_augmentation) {
        struct tl_cursor data = tl_take_cursor(&cursor, tl_take_varint(&cursor));
        fde->lsda = take_encoded(&data, fde->cie.lsda_encoding, records);
    }
    fde->program = cursor;
    return !cursor.failed && fde->start && fde->start < fde->end;
}

static uint64_t index_field(const struct tl_eh_frame *frame, size_t entry, size_t field) {
    int32_t offset;
    memcpy(&offset, frame->index + entry * INDEX_ENTRY_SIZE + field * sizeof offset, sizeof offset);
    return frame->index_base + (uint64_t)offset;
}

static bool read_indexed(const struct tl_eh_frame *frame, size_t entry, struct tl_fde *fde) {
    return read_fde(frame, index_field(frame, entry, 1) - frame->records.address, fde);
}

bool tl_eh_frame_next(const struct tl_eh_frame *frame, size_t *position, struct tl_fde *fde) {
    /* The index comes first: the records need not have a terminator, and may have one in their midst. */
    if (frame->index_count) {
        while (*position < frame->index_count)
            if (read_indexed(frame, (*position)++, fde)) return true;
        return false;
    }
    for (;;) {
        size_t offset = *position, end = record_at(frame, offset).end;
        if (!end) return false;
        *position = end;
        if (read_fde(frame, offset, fde)) return true;
    }
}

static bool covers(const struct tl_fde *fde, uint64_t address) {
    return fde->start <= address && address < fde->end;
}

static bool find_in(const struct tl_eh_frame *frame, uint64_t address, struct tl_fde *fde) {
    fde->cie.is_read = false;
    if (!frame->index_count) {
        for (size_t position = 0; tl_eh_frame_next(frame, &position, fde);)
            if (covers(fde, address)) return true;
        return false;
    }
    size_t low = 0;
    for (size_t count = frame->index_count; count > 1; count -= count / 2)
        if (index_field(frame, low + count / 2, 0) <= address) low += count / 2;
    return read_indexed(frame, low, fde) && covers(fde, address);
}

bool tl_eh_frame_find(const struct tl_eh_frame *frame, uint64_t address, struct tl_fde *fde) {
    while (frame && !find_in(frame, address, fde)) frame = frame->more;
    return frame;
}

void tl_lsda_each_landing_pad(struct tl_region table, uint64_t owner,
                              void (*visit)(void *context, uint64_t owner, uint64_t pad), void *context) {
    struct tl_cursor cursor = tl_cursor_over(table.bytes, table.size);
    uint8_t base_encoding = tl_take_u8(&cursor);
    uint64_t base = base_encoding == PE_OMIT ? owner : take_encoded(&cursor, base_encoding, &table);
    if (tl_take_u8(&cursor) != PE_OMIT) tl_take_varint(&cursor); /* where the types are */
    uint8_t encoding = tl_take_u8(&cursor);
    struct tl_cursor sites = tl_take_cursor(&cursor, tl_take_varint(&cursor));
    while (sites.left) {
        take_number(&sites, encoding); /* the call site's start and length */
        take_number(&sites, encoding);
        uint64_t pad = take_number(&sites, encoding);
        tl_take_varint(&sites); /* its action */
        if (pad && !sites.failed) visit(context, owner, base + pad);
    }
}
