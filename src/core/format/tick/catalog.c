#include "core/format/tick/catalog.h"

// clang-format off
#define F(type, member) {TL_FIELD(type, union tl_record, member)}

static const struct tl_field_list layouts[TL_RECORD_KINDS] = {
    [TL_RECORD_SITE] = {{F(ID, site.id), F(U32, site.kind), F(TEXT, site.name), F(TEXT, site.symbol),
                         F(ID, site.module), F(U64, site.address), F(TEXT, site.file), F(U32, site.line),
                         F(U32, site.colour), F(U32, site.use), F(U32, site.status), F(ID, site.parent),
                         F(U64, site.switched_off)}},
    [TL_RECORD_MODULE] = {{F(ID, module.id), F(TEXT, module.name), F(TEXT, module.path),
                           F(TEXT, module.build_id)}},
    [TL_RECORD_PROCESS] = {{F(ID, process.id), F(U32, process.pid), F(U32, process.parent_pid),
                            F(U64, process.start), F(TEXT, process.name)}},
    [TL_RECORD_THREAD] = {{F(ID, thread.id), F(ID, thread.process), F(U32, thread.tid), F(TEXT, thread.name),
                           F(OPTIONAL, thread.followed_from), F(OPTIONAL, thread.followed_until)}},
    [TL_RECORD_REFUSAL] = {{F(TEXT, refusal.name), F(ID, refusal.module), F(TEXT, refusal.reason)}},
    [TL_RECORD_LOSS] = {{F(ID, loss.thread), F(U32, loss.cause), F(U64, loss.time), F(U64, loss.events)}},
    [TL_RECORD_WARNING] = {{F(TEXT, warning)}},
    [TL_RECORD_METADATA] = {{F(TEXT, metadata.key), F(TEXT, metadata.value)}},
    [TL_RECORD_CLOCK_POINT] = {{F(U64, elapsed.ticks), F(U64, elapsed.monotonic_ns)}},
    [TL_RECORD_COUNTER] = {{F(ID, counter.id), F(ID, counter.process), F(U32, counter.type),
                            F(TEXT, counter.category), F(TEXT, counter.name), F(TEXT, counter.description),
                            F(U64, counter.initial.bits), F(U32, counter.source_id)}},
    [TL_RECORD_STACK_FRAME] = {{F(ID, stack_frame.id), F(U32, stack_frame.flags), F(ID, stack_frame.module),
                                F(U64, stack_frame.address), F(TEXT, stack_frame.function),
                                F(TEXT, stack_frame.file), F(U32, stack_frame.line),
                                F(TEXT, stack_frame.symbol)}},
    [TL_RECORD_STACK] = {{F(ID, stack.id), F(ID, stack.caller), F(ID, stack.stack_frame), F(U32, stack.flags)}},
    [TL_RECORD_CHUNK] = {{F(U64, chunk.offset), F(U32, chunk.kind), F(U32, chunk.flags), F(U32, chunk.size),
                          F(ID, chunk.thread), F(U64, chunk.first), F(U64, chunk.last)}},
    [TL_RECORD_PROGRESS] = {{F(U32, progress.source), F(U64, progress.until), F(U64, progress.resolution_ns)}},
    [TL_RECORD_GAP] = {{F(U32, gap.source), F(U64, gap.since), F(U64, gap.until)}},
    [TL_RECORD_REMARK] = {{F(U32, remark.kind), F(ID, remark.site), F(ID, remark.module), F(TEXT, remark.function),
                           F(TEXT, remark.symbol), F(TEXT, remark.text)}},
};
// clang-format on

void tl_put_record(struct tl_buffer *out, enum tl_record_kind kind, const void *record) {
    tl_put_u8(out, kind);
    tl_put_u32(out, 0);
    size_t start = out->size;
    tl_put_fields(out, &layouts[kind], record);
    tl_set_u32(out, start - sizeof(uint32_t), (uint32_t)(out->size - start));
}

enum tl_record_kind tl_take_record(struct tl_cursor *in, union tl_record *record) {
    while (in->left) {
        uint8_t kind = tl_take_u8(in);
        struct tl_cursor body = tl_take_cursor(in, tl_take_u32(in));
        if (!kind || kind >= TL_RECORD_KINDS) continue;
        tl_take_fields(&body, &layouts[kind], record);
        if (!body.failed) return kind;
        tl_cursor_fail(in);
    }
    return 0;
}
