/* The tables in which a row is an event. */
#include "core/base/buffer.h"
#include "core/base/utf8.h"
#include "core/capture/event_walk.h"
#include "core/format/tick/heap_marks.h"
#include "output/export/rows.h"
#include "output/export/rows/texts.h"
#include "reader/analysis/common/value_text.h"
#include "reader/analysis/stacks/stack_functions.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct lister {
    const struct tl_capture *capture;
    struct tl_row_sink sink;
    struct tl_row_texts texts;
    struct tl_stack_functions functions;
    TL_ARRAY(char *) links; /* by function: its name as it is spelled in a stack */
    TL_ARRAY(uint32_t) path;
    struct tl_buffer stack;
};

struct stack_cells {
    const char *function, *module, *stack;
};

static bool is_semicolon(uint32_t code) {
    return code == ';';
}

static void put_link(struct lister *lister, uint32_t function) {
    TL_EXTEND(&lister->links, function + 1);
    char **link = &lister->links.items[function];
    if (!*link) *link = tl_spell_bytes(lister->functions.functions.items[function].name, is_semicolon);
    tl_put_chars(&lister->stack, *link);
}

/* `stand_in` is the function to name if there is no stack. The cells last until the next call. */
static struct stack_cells stack_cells(struct lister *lister, uint32_t stack, uint32_t stand_in) {
    lister->path.count = lister->stack.size = 0;
    for (const struct tl_stack_record *link; (link = tl_capture_stack(lister->capture, stack))->id;) {
        TL_PUSH(&lister->path, tl_stack_function_of(&lister->functions, link->stack_frame));
        if (!link->caller && (link->flags & TL_STACK_TRUNCATED)) TL_PUSH(&lister->path, TL_FUNCTION_CUT);
        stack = link->caller;
    }
    if (!lister->path.count) TL_PUSH(&lister->path, stand_in);
    for (size_t i = lister->path.count; i--;) {
        put_link(lister, lister->path.items[i]);
        tl_put_u8(&lister->stack, i ? ';' : 0);
    }
    const struct tl_stack_function *innermost = &lister->functions.functions.items[lister->path.items[0]];
    return (struct stack_cells){tl_row_text(&lister->texts, innermost->name),
                                tl_row_text(&lister->texts, innermost->module),
                                (const char *)lister->stack.bytes};
}

// clang-format off
#define PLACE_COLUMNS                                                                                        \
    {"pid", TL_CELL_COUNT}, {"tid", TL_CELL_COUNT}, {"thread", TL_CELL_TEXT}, {"time_ns", TL_CELL_COUNT}
#define STACK_COLUMNS {"function", TL_CELL_TEXT}, {"module", TL_CELL_TEXT}, {"stack", TL_CELL_TEXT}
// clang-format on

/* Each of these fills its columns and returns the next cell. */
static union tl_row_cell *put_place(struct lister *lister, const struct tl_event *event,
                                    union tl_row_cell *cell) {
    const struct tl_thread_record *thread = tl_capture_thread(lister->capture, event->thread);
    cell++->count =
        tl_capture_process(lister->capture, event->process ? event->process : thread->process)->pid;
    cell++->count = thread->tid;
    cell++->text = tl_row_text(&lister->texts, thread->name);
    cell++->count = tl_capture_ns(lister->capture, event->time);
    return cell;
}

static int finish_with_stack(struct lister *lister, union tl_row_cell *row, union tl_row_cell *cell,
                             struct stack_cells stack) {
    cell[0].text = stack.function;
    cell[1].text = stack.module;
    cell[2].text = stack.stack;
    return lister->sink.take(lister->sink.context, row);
}

static const struct tl_row_column sample_columns[] = {
    PLACE_COLUMNS, {"cpu_ns", TL_CELL_COUNT}, STACK_COLUMNS, {0}};

static int list_sample(struct lister *lister, const struct tl_event *event) {
    union tl_row_cell row[TL_COUNT(sample_columns)];
    union tl_row_cell *cell = put_place(lister, event, row);
    cell++->count = event->sample.period;
    uint32_t stand_in = event->sample.period ? TL_FUNCTION_UNSAMPLED : TL_FUNCTION_ABSENT;
    return finish_with_stack(lister, row, cell, stack_cells(lister, event->sample.stack, stand_in));
}

static const struct tl_row_column allocation_columns[] = {PLACE_COLUMNS,
                                                          {"action", TL_CELL_TEXT},
                                                          {"address", TL_CELL_TEXT},
                                                          {"bytes", TL_CELL_COUNT},
                                                          {"type", TL_CELL_TEXT},
                                                          STACK_COLUMNS,
                                                          {0}};

static int list_allocation(struct lister *lister, const struct tl_event *event) {
    static const char *const actions[TL_ALLOCATION_ACTIONS] = {[TL_ALLOCATED] = "allocate",
                                                               [TL_FREED] = "free",
                                                               [TL_MAPPED] = "map",
                                                               [TL_UNMAPPED] = "unmap",
                                                               [TL_ALLOCATED_MANAGED] = "managed",
                                                               [TL_REMAPPED] = "remap",
                                                               [TL_FREED_IF_LIVE] = "free_if_live"};
    const struct tl_allocation_event *block = &event->allocation;
    if (tl_heap_mark_of(block)) return 0;
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, block->address);
    union tl_row_cell row[TL_COUNT(allocation_columns)];
    union tl_row_cell *cell = put_place(lister, event, row);
    cell++->text = (uint32_t)block->action < TL_COUNT(actions) ? actions[block->action] : "unknown";
    cell++->text = address;
    cell++->count = block->size;
    cell++->text =
        block->type ? tl_row_text(&lister->texts, tl_capture_site(lister->capture, block->type)->name) : "";
    struct stack_cells none = {"", "", ""};
    return finish_with_stack(lister, row, cell,
                             block->stack ? stack_cells(lister, block->stack, TL_FUNCTION_ABSENT) : none);
}

static const struct tl_row_column counter_columns[] = {{"pid", TL_CELL_COUNT},     {"time_ns", TL_CELL_COUNT},
                                                       {"category", TL_CELL_TEXT}, {"name", TL_CELL_TEXT},
                                                       {"value", TL_CELL_NUMBER},  {0}};

static int list_counter(struct lister *lister, const struct tl_event *event) {
    const struct tl_counter_record *counter = tl_capture_counter(lister->capture, event->counter.id);
    if (!counter->id) return 0;
    char value[TL_NUMBER_TEXT];
    if (counter->type == TL_COUNTER_REAL)
        tl_spell_number(TL_VALUE_DOUBLE, event->counter.value.real, value);
    else
        tl_spell_number(TL_VALUE_I64, event->counter.value.integer, value);
    union tl_row_cell row[] = {
        {.count = tl_capture_process(lister->capture, counter->process)->pid},
        {.count = tl_capture_ns(lister->capture, event->time)},
        {.text = tl_row_text(&lister->texts, counter->category)},
        {.text = tl_row_text(&lister->texts, counter->name)},
        {.text = value},
    };
    return lister->sink.take(lister->sink.context, row);
}

static int walk_events(const struct tl_capture *capture, const struct tl_selection *selection,
                       struct tl_row_sink sink, enum tl_event_kind kind,
                       int (*list)(struct lister *lister, const struct tl_event *event)) {
    struct lister lister = {.capture = capture, .sink = sink, .functions = tl_stack_functions_new(capture)};
    struct tl_event_walk *walk = tl_event_walk_new(capture, selection, TL_EVENT_BIT(kind));
    int status = 0;
    for (const struct tl_event *event; !status && (event = tl_event_walk_next(walk));)
        status = list(&lister, event);
    tl_event_walk_free(walk);
    tl_row_texts_release(&lister.texts);
    tl_stack_functions_release(&lister.functions);
    TL_EACH (link, &lister.links) tl_free(*link);
    TL_RELEASE(&lister.links);
    TL_RELEASE(&lister.path);
    tl_buffer_release(&lister.stack);
    return status;
}

static int walk_samples(const struct tl_capture *capture, const struct tl_selection *selection,
                        struct tl_row_sink sink) {
    return walk_events(capture, selection, sink, TL_EVENT_SAMPLE, list_sample);
}

static int walk_allocations(const struct tl_capture *capture, const struct tl_selection *selection,
                            struct tl_row_sink sink) {
    return walk_events(capture, selection, sink, TL_EVENT_ALLOCATION, list_allocation);
}

static int walk_counters(const struct tl_capture *capture, const struct tl_selection *selection,
                         struct tl_row_sink sink) {
    return walk_events(capture, selection, sink, TL_EVENT_COUNTER, list_counter);
}

const struct tl_row_table tl_sample_rows = {"samples", sample_columns, walk_samples};
const struct tl_row_table tl_allocation_rows = {"allocations", allocation_columns, walk_allocations};
const struct tl_row_table tl_counter_rows = {"counters", counter_columns, walk_counters};
