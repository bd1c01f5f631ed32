/* Code that is built without unwind tables has the same records in .debug_frame, which has no index. */
#include "code/symbols/unwind_info.h"

#include "code/symbols/private.h"
#include "code/symbols/sections.h"

#include <stdlib.h>

/* As in .eh_frame_hdr. */
struct index_entry {
    int32_t code, record;
};

static int by_code(const void *left, const void *right) {
    return TL_COMPARE(((const struct index_entry *)left)->code, ((const struct index_entry *)right)->code);
}

static bool read_records(const struct tl_elf_file *file, struct tl_buffer *records) {
    Elf_Scn *section = file && tl_elf_is_unchanged(file) ? tl_find_section(file->elf, ".debug_frame") : NULL;
    records->size = 0;
    return section && tl_section_read(file->elf, section, records) && records->size &&
           records->size <= INT32_MAX;
}

static void read_debug_frame(struct tl_module *module) {
    struct tl_module_private *inner = module->private_;
    struct tl_buffer *records = &inner->debug_frame_records, *index = &inner->debug_frame_index;
    /* Go's records say nothing of the frame pointer, which alone leads across its changes of stack. */
    if (module->is_go ||
        (!read_records(&inner->file, records) && !read_records(tl_module_debug_file(module), records)))
        return;
    uint64_t base = module->segments.items[0].address;
    struct tl_eh_frame *frame = &inner->debug_frame;
    *frame = (struct tl_eh_frame){
        {records->bytes, records->size, base}, .index_base = base, .is_debug_frame = true};
    struct tl_fde fde = {0}, loaded;
    /* A linker leaves the records of the functions that it drops, with addresses that are not code's. */
    for (size_t position = 0; tl_eh_frame_next(frame, &position, &fde);)
        if (fde.start - base <= INT32_MAX && tl_module_code_limit(module, fde.start) >= fde.end &&
            !(inner->eh_frame.index_count && tl_eh_frame_find(&inner->eh_frame, fde.start, &loaded)))
            tl_put(index, &(struct index_entry){(int32_t)(fde.start - base), (int32_t)fde.offset},
                   sizeof(struct index_entry));
    frame->index = index->bytes;
    frame->index_count = index->size / sizeof(struct index_entry);
    if (!frame->index_count) return;
    qsort(index->bytes, frame->index_count, sizeof(struct index_entry), by_code);
    inner->eh_frame.more = frame;
}

const struct tl_eh_frame *tl_module_eh_frame(struct tl_module *module) {
    struct tl_module_private *inner = module->private_;
    if (inner->sought_debug_frame) return &inner->eh_frame;
    read_debug_frame(module);
    inner->sought_debug_frame = true;
    return &inner->eh_frame;
}
