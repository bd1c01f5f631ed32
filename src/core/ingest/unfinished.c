#include "core/ingest/unfinished.h"

#include "core/pairing/stack.h"
#include "core/ring/escape.h"

enum { THREAD_END = TL_ESCAPES, LOSS };

static const char *describe(const struct tl_ingester_options *options, uint32_t cause) {
    switch (cause) {
    case THREAD_END: return "it had not returned when its thread, its program or the recording ended";
    case LOSS: return "events were lost during the call";
    case TL_ESCAPE_GENERATED:
        return "a tail call leads to generated code, or to a module without hooks, whose exits cannot be "
               "patched";
    case TL_ESCAPE_CONFINED:
        return "a tail call leads to new code under a seccomp filter, which rules out patching it";
    case TL_ESCAPE_UNLOADING: return "a tail call led to new code during another thread's dlclose";
    case TL_ESCAPE_SWITCHED_OFF:
        return "a tail call leads to a function whose hook the budget has switched off";
    default: break;
    }
    const char *text = options->describe_escape ? options->describe_escape(options->context, cause) : NULL;
    return text ? text : "a tail call leads to code that could not be patched";
}

static void explain(const struct tl_ingested_thread *thread, const struct tl_open_span *span,
                    uint32_t cause) {
    struct tl_ingester *ingester = thread->pairing->process->source->context;
    uint64_t key = (uint64_t)span->site << 32 | cause;
    if (!span->site || tl_map_get(&ingester->explained, key)) return;
    tl_map_set(&ingester->explained, key, 1);
    tl_write_remark(ingester->writer,
                    &(struct tl_remark_record){TL_REMARK_UNFINISHED, span->site,
                                               .text = describe(&ingester->options, cause)});
}

void tl_explain_escape(struct tl_ingested_thread *thread, uint64_t sp, uint32_t cause) {
    const struct tl_open_span *spans = thread->pairing->open.items;
    size_t depth = thread->pairing->open.count;
    sp <<= TL_SP_SHIFT;
    while (depth && tl_sp_above(spans[depth - 1].sp, sp) < 0) depth--;
    for (; depth && spans[depth - 1].sp == sp; depth--)
        explain(thread, &spans[depth - 1], cause % TL_ESCAPES);
}

void tl_explain_thread_end(struct tl_ingested_thread *thread) {
    TL_EACH (span, &thread->pairing->open) explain(thread, span, THREAD_END);
}

void tl_explain_loss(struct tl_ingested_thread *thread) {
    TL_EACH (span, &thread->pairing->open) explain(thread, span, LOSS);
}
