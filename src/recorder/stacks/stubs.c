#include "recorder/stacks/stubs.h"

#include "base/compiler.h"
#include "base/memory.h"
#include "patch/plan.h"
#include "recorder/proc.h"

#include <unistd.h>

enum { MAX_TABLE_SIZE = 256 << 20 };

static bool read_process(uint32_t pid, uint64_t address, void *out, size_t size) {
    return tl_proc_copy(pid, address, out, size) == (ssize_t)size;
}

struct tl_stubs *tl_stubs_read(uint32_t pid, uint64_t address, uint64_t limit) {
    struct tl_area_header header;
    if (!read_process(pid, address, &header, sizeof header) || header.magic != TL_AREA_MAGIC ||
        header.size > limit || header.eh_frame_hdr_offset >= header.size ||
        header.code_end > header.eh_frame_hdr_offset || header.size - header.code_end > MAX_TABLE_SIZE)
        return NULL;
    size_t size = header.size - header.code_end, index = header.eh_frame_hdr_offset - header.code_end;
    struct tl_stubs *stubs = tl_alloc(1, sizeof *stubs + size);
    stubs->users = 1;
    stubs->size = TL_ROUND_UP((uint64_t)header.size, getpagesize());
    uint64_t start = address + header.code_end;
    if (!read_process(pid, start, stubs->bytes, size)) return stubs;
    tl_eh_frame_read_header(&stubs->frame,
                            (struct tl_region){stubs->bytes + index, size - index, start + index});
    if (stubs->frame.index_count) stubs->frame.records = (struct tl_region){stubs->bytes, size, start};
    return stubs;
}

void tl_stubs_drop(struct tl_stubs *stubs) {
    if (stubs && !--stubs->users) tl_free(stubs);
}
