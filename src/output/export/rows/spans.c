/* The table in which a row is a call, a zone or a mark. */
#include "output/export/rows.h"
#include "output/export/rows/arguments.h"
#include "output/export/rows/texts.h"

/* What is known of a call before its end. */
struct call {
    uint64_t self;
    struct tl_buffer arguments; /* a JSON object, or nothing */
};

struct lister {
    const struct tl_capture *capture;
    struct tl_row_sink sink;
    int status;
    struct tl_span_visitor visitor;
    struct tl_row_texts texts;
    struct tl_span_values values;
    struct call *taker;           /* the call that gets the values being given */
    TL_ARRAY(struct call) open;   /* by depth */
    TL_ARRAY(struct call) parked; /* some are spare */
    TL_ARRAY(uint64_t) spare_places;
    struct tl_map parked_places; /* from a call's id to one more than its index */
};

static const struct tl_row_column columns[] = {
    {"pid", TL_CELL_COUNT},
    {"tid", TL_CELL_COUNT},
    {"thread", TL_CELL_TEXT},
    {"start_ns", TL_CELL_COUNT},
    {"duration_ns", TL_CELL_COUNT},
    {"self_ns", TL_CELL_COUNT},
    {"finished", TL_CELL_COUNT},
    {"depth", TL_CELL_COUNT},
    {"name", TL_CELL_TEXT},
    {"symbol", TL_CELL_TEXT},
    {"module", TL_CELL_TEXT},
    {"args", TL_CELL_TEXT},
    {0},
};

/* `process` is 0 for that of the span's thread. */
static void list(struct lister *lister, const struct tl_walked_span *span, uint32_t process,
                 struct call *call) {
    if (lister->status) return;
    const struct tl_capture *capture = lister->capture;
    const struct tl_thread_record *thread = tl_capture_thread(capture, span->thread);
    const struct tl_site *site = tl_capture_site(capture, span->site);
    if (call->arguments.size) tl_put_u8(&call->arguments, 0);
    union tl_row_cell row[] = {
        {.count = tl_capture_process(capture, process ? process : thread->process)->pid},
        {.count = thread->tid},
        {.text = tl_row_text(&lister->texts, thread->name)},
        {.count = tl_capture_ns(capture, span->start)},
        {.count = tl_capture_ns(capture, span->end - span->start)},
        {.count = tl_capture_ns(capture, call->self + span->self)},
        {.count = span->ending == TL_SPAN_FINISHED},
        {.count = span->depth},
        {.text = tl_row_text(&lister->texts, site->name)},
        {.text = tl_row_text(&lister->texts, site->symbol)},
        {.text = tl_row_text(&lister->texts, tl_capture_module(capture, site->module)->name)},
        {.text = call->arguments.size ? (const char *)call->arguments.bytes : ""},
    };
    lister->status = lister->sink.take(lister->sink.context, row);
    lister->visitor.stop = lister->status != 0;
}

static void swap(struct call *a, struct call *b) {
    struct call kept = *a;
    *a = *b;
    *b = kept;
}

static void park(struct lister *lister, const struct tl_walked_span *span, struct call *call) {
    uint64_t place = tl_map_get(&lister->parked_places, span->id);
    if (!place && lister->spare_places.count)
        place = lister->spare_places.items[--lister->spare_places.count];
    if (!place) place = lister->parked.count + 1;
    TL_EXTEND(&lister->parked, place);
    call->self += span->self;
    swap(call, &lister->parked.items[place - 1]);
    tl_map_set(&lister->parked_places, span->id, place);
}

static void unpark(struct lister *lister, const struct tl_walked_span *span, struct call *call) {
    uint64_t place = tl_map_get(&lister->parked_places, span->id);
    if (!place) return;
    swap(call, &lister->parked.items[place - 1]);
    tl_map_set(&lister->parked_places, span->id, 0);
    TL_PUSH(&lister->spare_places, place);
}

static void put_value(void *context, const struct tl_span_value *value) {
    struct lister *lister = context;
    tl_row_put_value(&lister->taker->arguments, lister->capture, value);
}

static void take_values(struct lister *lister, const struct tl_walked_span *span, bool at_end) {
    lister->taker = &lister->open.items[span->depth];
    tl_span_values_take(&lister->values, span, at_end);
}

static void enter(void *context, struct tl_walked_span *span) {
    struct lister *lister = context;
    TL_EXTEND(&lister->open, (size_t)span->depth + 1);
    struct call *call = &lister->open.items[span->depth];
    call->self = call->arguments.size = 0;
    if (span->resumed)
        unpark(lister, span, call);
    else
        take_values(lister, span, false);
}

static void leave(void *context, const struct tl_walked_span *span) {
    struct lister *lister = context;
    struct call *call = &lister->open.items[span->depth];
    if (span->ending == TL_SPAN_FINISHED) take_values(lister, span, true);
    if (span->ending == TL_SPAN_PARKED)
        park(lister, span, call);
    else
        list(lister, span, 0, call);
}

static void settle(void *lister, const struct tl_walked_span *span) {
    struct call call = {0};
    unpark(lister, span, &call);
    list(lister, span, 0, &call);
    tl_buffer_release(&call.arguments);
}

static void list_marks(struct lister *lister, const struct tl_selection *selection) {
    struct tl_event_walk *walk = tl_event_walk_new(lister->capture, selection, TL_EVENT_BIT(TL_EVENT_MARK));
    for (const struct tl_event *mark; !lister->status && (mark = tl_event_walk_next(walk));) {
        struct tl_walked_span span = {.site = mark->note.site,
                                      .thread = mark->thread,
                                      .start = mark->time,
                                      .end = mark->time + mark->duration,
                                      .self = mark->duration};
        struct call call = {0};
        if (*mark->note.text) tl_row_put_message(&call.arguments, mark->note.text);
        list(lister, &span, mark->process, &call);
        tl_buffer_release(&call.arguments);
    }
    tl_event_walk_free(walk);
}

static int walk_spans(const struct tl_capture *capture, const struct tl_selection *selection,
                      struct tl_row_sink sink) {
    struct lister lister = {.capture = capture,
                            .sink = sink,
                            .values = {.capture = capture, .give = put_value, .context = &lister}};
    lister.visitor = (struct tl_span_visitor){&lister, .enter = enter, .leave = leave, .settle = settle};
    tl_capture_walk_spans(capture, selection, &lister.visitor);
    list_marks(&lister, selection);
    TL_EACH (call, &lister.open) tl_buffer_release(&call->arguments);
    TL_EACH (call, &lister.parked) tl_buffer_release(&call->arguments);
    TL_RELEASE(&lister.open);
    TL_RELEASE(&lister.parked);
    TL_RELEASE(&lister.spare_places);
    tl_map_release(&lister.parked_places);
    tl_span_values_release(&lister.values);
    tl_row_texts_release(&lister.texts);
    return lister.status;
}

const struct tl_row_table tl_span_rows = {"spans", columns, walk_spans};
