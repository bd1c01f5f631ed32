/* The file lists a thread's blocks as they ended, while a span must begin before its children. Read
 * backwards, a parent does come first. So one pass goes back through the pages and notes what is open at the
 * end of each; then each page, from the first on, can be nested by itself. */
#include "core/base/compiler.h"
#include "core/format/tick/span_encoder.h"
#include "reader/import/prof/conversion.h"

enum { MAX_DEPTH = 4096 };

/* In the file's ticks. */
struct block {
    uint64_t begin, end;
    uint32_t site;
    /* A LOOSE block does not nest with its neighbours, since the program gave it times of its own. */
    enum { INNER, OUTERMOST, LOOSE } place;
};

/* The state of the walk backwards. */
struct nesting {
    TL_ARRAY(struct block) open;
    uint64_t now;
};

struct thread_conversion {
    struct tl_prof_conversion *conversion;
    uint32_t id;
    TL_ARRAY(struct block) blocks;       /* the blocks of one page */
    TL_ARRAY(struct tl_span_edge) edges; /* their edges, the last first */
};

static void write_instant(struct thread_conversion *thread, const struct tl_prof_record *record,
                          bool is_value) {
    struct tl_event event = tl_prof_event(thread->conversion, is_value ? TL_EVENT_VALUE : TL_EVENT_INSTANT,
                                          thread->id, record->begin, record->begin);
    uint32_t site = tl_prof_record_site(thread->conversion, record);
    const struct tl_prof_value *value = &record->value;
    bool is_array = value->is_array && value->type != TL_VALUE_STRING;
    if (is_value)
        event.value =
            (struct tl_value_event){site, .type = value->type, .flags = is_array ? TL_VALUE_IS_ARRAY : 0,
                                    .id = value->id, .data = {value->data, value->size}};
    else
        event.note.site = site;
    tl_write_event(thread->conversion->writer, &event);
}

static void load(struct thread_conversion *thread, const struct tl_prof_page *page, bool writes_instants) {
    struct tl_prof_source *source = &thread->conversion->source;
    uint64_t latest_end = page->latest_end;
    source->offset = page->records.offset;
    thread->blocks.count = 0;
    for (uint32_t i = 0; i < page->records.count; i++) {
        struct tl_prof_record record;
        if (!tl_prof_read_record(source, &record)) continue;
        uint8_t type = source->descriptors.items[record.descriptor].type;
        if (type == TL_PROF_BLOCK) {
            uint32_t site = tl_prof_record_site(thread->conversion, &record);
            TL_PUSH(&thread->blocks,
                    (struct block){record.begin, record.end, site, record.end < latest_end ? LOOSE : INNER});
            latest_end = tl_prof_latest_end(&source->header, latest_end, record.end);
        } else if (writes_instants) {
            write_instant(thread, &record, type == TL_PROF_VALUE);
        }
    }
}

static void begin_down_to(struct thread_conversion *thread, struct nesting *nesting, size_t depth) {
    for (; nesting->open.count > depth; nesting->open.count--) {
        const struct block *block = &TL_LAST(&nesting->open);
        TL_PUSH(&thread->edges, (struct tl_span_edge){block->begin, block->site});
    }
}

static void place(struct thread_conversion *thread, struct nesting *nesting, struct block *block) {
    size_t depth = nesting->open.count;
    uint64_t limit = nesting->now;
    for (; depth; depth--) {
        const struct block *parent = &nesting->open.items[depth - 1];
        if (parent->begin <= block->begin && parent->begin < parent->end) break;
        limit = parent->begin;
    }
    block->place = block->end > limit || depth == MAX_DEPTH ? LOOSE : depth ? INNER : OUTERMOST;
    if (block->place == LOOSE) return;
    begin_down_to(thread, nesting, depth);
    TL_PUSH(&nesting->open, *block);
    TL_PUSH(&thread->edges, (struct tl_span_edge){block->end, 0});
    nesting->now = block->end;
}

static void nest(struct thread_conversion *thread, struct nesting *nesting) {
    thread->edges.count = 0;
    for (size_t i = thread->blocks.count; i--;)
        if (thread->blocks.items[i].place != LOOSE) place(thread, nesting, &thread->blocks.items[i]);
}

static void write_page(struct thread_conversion *thread, struct tl_span_encoder *encoder) {
    struct tl_prof_conversion *conversion = thread->conversion;
    for (size_t i = thread->edges.count; i--;) {
        struct tl_span_edge edge = thread->edges.items[i];
        if (edge.site)
            tl_span_begin(encoder, edge.site, tl_prof_time(conversion, edge.time));
        else
            tl_span_end(encoder, tl_prof_time(conversion, edge.time));
    }
    TL_EACH (block, &thread->blocks) {
        if (block->place == INNER) continue;
        bool is_frame = block->place == OUTERMOST;
        struct tl_event event = tl_prof_event(conversion, is_frame ? TL_EVENT_FRAME_MARK : TL_EVENT_MARK,
                                              thread->id, block->begin, block->end);
        event.note.site = is_frame ? conversion->frame_site : block->site;
        /* With no duration it would be the boundary between two frames. */
        if (!is_frame || event.duration) tl_write_event(conversion->writer, &event);
    }
}

/* What is open at the end of each page. */
static struct nesting *find_page_ends(struct thread_conversion *state, const struct tl_prof_thread *thread) {
    struct nesting *ends = tl_alloc(thread->pages.count, sizeof *ends);
    ends[thread->pages.count - 1].now = UINT64_MAX;
    for (size_t page = thread->pages.count - 1; page; page--) {
        struct nesting *before = &ends[page - 1];
        before->now = ends[page].now;
        TL_EACH (block, &ends[page].open) TL_PUSH(&before->open, *block);
        load(state, &thread->pages.items[page], false);
        nest(state, before);
    }
    return ends;
}

void tl_prof_convert_records(struct tl_prof_conversion *conversion, const struct tl_prof_thread *thread,
                             uint32_t id) {
    if (!thread->pages.count) return;
    struct thread_conversion state = {.conversion = conversion, .id = id};
    struct nesting *ends = find_page_ends(&state, thread);
    struct tl_span_encoder *encoder = tl_span_encoder_new(conversion->writer, id);
    for (size_t page = 0; page < thread->pages.count; page++) {
        load(&state, &thread->pages.items[page], true);
        nest(&state, &ends[page]);
        if (!page) begin_down_to(&state, &ends[page], 0);
        write_page(&state, encoder);
        TL_RELEASE(&ends[page].open);
    }
    tl_span_encoder_close(encoder);
    tl_free(ends);
    TL_RELEASE(&state.blocks);
    TL_RELEASE(&state.edges);
}
