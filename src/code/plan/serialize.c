/* Lays out a finished assembly as the bytes of a plan, in the format of core/protocol/plan.h. */
#include "code/plan/assembly.h"
#include "code/plan/instruction.h"
#include "core/base/compiler.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096 };

static uint32_t put_windows(const struct tl_assembly *assembly, struct tl_buffer *out) {
    uint32_t count = 0;
    TL_EACH (segment, &assembly->module->segments) {
        uint64_t low = UINT64_MAX;
        uint64_t high = 0;
        TL_EACH (edit, &assembly->islands) {
            if (edit->address - segment->address >= segment->size) continue;
            low = TL_MIN(low, edit->address / PAGE * PAGE);
            high = TL_MAX(high, TL_ROUND_UP(edit->address + edit->size, PAGE));
        }
        if (!high) continue;
        tl_put(out, &(struct tl_window){low, high - low}, sizeof(struct tl_window));
        count++;
    }
    return count;
}

static int by_address(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_watched *)left)->address,
                      ((const struct tl_watched *)right)->address);
}

struct index_entry {
    int32_t code, record;
};

static int by_code(const void *left, const void *right) {
    return TL_COMPARE(((const struct index_entry *)left)->code, ((const struct index_entry *)right)->code);
}

static void put_frame_index(struct tl_assembly *assembly, struct tl_plan *plan) {
    const struct tl_eh_frame *frame = assembly->unindexed;
    TL_ARRAY(struct index_entry) index = {0};
    struct tl_fde fde = {0};
    for (size_t position = 0; tl_eh_frame_next(frame, &position, &fde);) {
        uint64_t code = fde.start - plan->low, record = frame->records.address + fde.offset - plan->low;
        if (code <= INT32_MAX && record <= INT32_MAX)
            TL_PUSH(&index, (struct index_entry){(int32_t)code, (int32_t)record});
    }
    TL_SORT(&index, by_code);
    plan->frame_index_offset = (uint32_t)assembly->area.size;
    plan->frame_index_count = (uint32_t)index.count;
    plan->frame_records = frame->records.address;
    TL_EACH (entry, &index) tl_put(&assembly->area, entry, sizeof *entry);
    TL_RELEASE(&index);
}

static void finish_area(struct tl_assembly *assembly, struct tl_plan *plan) {
    struct tl_area_header header = {.magic = TL_AREA_MAGIC, .code_end = (uint32_t)assembly->area.size};
    plan->eh_frame_hdr_offset = tl_assembly_put_unwind_table(assembly);
    tl_put_padding(&assembly->area, sizeof(uint64_t), 0);
    TL_SORT(&assembly->watched, by_address);
    plan->watched_offset = (uint32_t)assembly->area.size;
    plan->watched_count = (uint32_t)assembly->watched.count;
    TL_EACH (watched, &assembly->watched) tl_put(&assembly->area, watched, sizeof *watched);
    plan->undo_offset = (uint32_t)assembly->area.size;
    plan->undo_count = (uint32_t)assembly->undos.count;
    TL_EACH (undo, &assembly->undos) tl_put(&assembly->area, undo, sizeof *undo);
    if (assembly->unindexed) put_frame_index(assembly, plan);
    plan->area_size = header.size = (uint32_t)assembly->area.size;
    header.eh_frame_hdr_offset = plan->eh_frame_hdr_offset;
    memcpy(assembly->area.bytes, &header, sizeof header);
}

struct tl_plan *tl_assembly_finish(struct tl_assembly *assembly) {
    const struct tl_module *module = assembly->module;
    struct tl_plan plan = {.dynamic = module->dynamic, .guards_branches = tl_guards_branches(module)};
    if (module->segments.count) {
        plan.low = module->segments.items[0].address;
        plan.high = TL_LAST(&module->segments).address + TL_LAST(&module->segments).size;
    }
    /* Stubs also reach variables that the file does not hold. An operand may point below address 0. */
    TL_EACH (fixup, &assembly->fixups)
        if ((int64_t)fixup->address > (int64_t)plan.high) plan.high = fixup->address;
    if (assembly->patch_points.count || assembly->watched.count) finish_area(assembly, &plan);
    TL_EACH (island, &assembly->islands) island->is_island = true;
    /* An island must be there before the hop that leads to it. */
    TL_EACH (patch_point, &assembly->patch_points) TL_PUSH(&assembly->islands, *patch_point);

    struct tl_buffer out = {0};
    tl_put(&out, &plan, sizeof plan);
    plan.window_count = put_windows(assembly, &out);
    plan.edit_count = (uint32_t)assembly->islands.count;
    plan.fixup_count = (uint32_t)assembly->fixups.count;
    TL_EACH (edit, &assembly->islands) tl_put(&out, edit, sizeof *edit);
    TL_EACH (fixup, &assembly->fixups) tl_put(&out, fixup, sizeof *fixup);
    tl_put(&out, assembly->area.bytes, plan.area_size);
    memcpy(out.bytes, &plan, sizeof plan);

    tl_buffer_release(&assembly->area);
    TL_RELEASE(&assembly->fixups);
    TL_RELEASE(&assembly->islands);
    TL_RELEASE(&assembly->patch_points);
    TL_RELEASE(&assembly->watched);
    TL_RELEASE(&assembly->undos);
    TL_RELEASE(&assembly->rows);
    return tl_realloc(out.bytes, out.size, 1);
}
