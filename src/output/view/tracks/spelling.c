#include "output/view/tracks/spelling.h"

#include "reader/analysis/stacks/stack_functions.h"

#include <math.h>

enum { MOST_STACK_LINKS = 1 << 15 };

static const char *const kinds[TL_TRACK_KINDS] = {
    "frames", "switches", "samples", "pauses", "io",    "instants", "logs",
    "losses", "not kept", "counter", "rate",   "value", "heap",     "managed heap",
};

static json_t *time_of(const struct tl_capture *capture, uint64_t ticks) {
    return json_integer((json_int_t)tl_capture_ns(capture, ticks));
}

static json_t *figure_of(double figure) {
    bool is_whole = fabs(figure) < 0x1p53 && figure == floor(figure);
    return is_whole ? json_integer((json_int_t)figure) : json_real(figure);
}

json_t *tl_spell_track(const struct tl_capture *capture, const struct tl_track *track) {
    const struct tl_track_name *name = &track->name;
    json_t *item = json_object();
    tl_json_set_count(item, "id", track->id);
    tl_json_set_text(item, "kind", kinds[name->kind]);
    tl_json_set_count(item, "process", name->process);
    tl_json_set_count(item, "thread", name->thread);
    json_object_set_new(item, "since", time_of(capture, track->cells.items->start));
    json_object_set_new(item, "until", time_of(capture, TL_LAST(&track->cells).end));
    uint64_t count = 0;
    double min = INFINITY, max = -INFINITY;
    TL_EACH (cell, &track->cells) {
        count += cell->count;
        min = fmin(min, cell->figures[TL_PLOT_MIN]);
        max = fmax(max, cell->figures[TL_PLOT_MAX]);
    }
    tl_json_set_count(item, "count", count);
    if (track->cells.is_plot) {
        json_object_set_new(item, "min", figure_of(min));
        json_object_set_new(item, "max", figure_of(max));
    }
    if (name->kind == TL_TRACK_COUNTER || name->kind == TL_TRACK_RATE) {
        const struct tl_counter_record *counter = tl_capture_counter(capture, name->subject);
        tl_json_set_text(item, "name", counter->name);
        tl_json_set_text(item, "category", counter->category);
        tl_json_set_flag(item, "polled", tl_counter_is_polled(counter));
    } else if (name->subject) {
        tl_json_set_text(item, "name", tl_capture_site(capture, name->subject)->name);
    }
    return item;
}

static json_t *spell_cell(const struct tl_capture *capture, const struct tl_cell *cell, bool is_plot) {
    json_t *item = json_array();
    json_array_append_new(item, time_of(capture, cell->start));
    json_array_append_new(item, time_of(capture, cell->end));
    json_array_append_new(item, json_integer((json_int_t)cell->count));
    for (size_t i = 0; i < TL_CELL_FIGURES; i++) json_array_append_new(item, figure_of(cell->figures[i]));
    if (is_plot) return item;
    json_array_append_new(item, time_of(capture, cell->chosen.start));
    json_array_append_new(item, time_of(capture, cell->chosen.duration));
    json_array_append_new(item, json_integer(cell->chosen.detail));
    if (cell->chosen.text) json_array_append_new(item, tl_json_text(cell->chosen.text));
    return item;
}

struct stack_table {
    json_t *links;
    struct tl_map listed;
    struct tl_stack_functions functions;
};

static void list_stack(struct stack_table *table, uint32_t id) {
    while (table->listed.count < MOST_STACK_LINKS && !tl_map_get(&table->listed, id)) {
        const struct tl_stack_record *stack = tl_capture_stack(table->functions.capture, id);
        if (!stack->id) return;
        tl_map_set(&table->listed, id, 1);
        json_int_t function = tl_stack_function_of(&table->functions, stack->stack_frame);
        json_array_append_new(table->links,
                              json_pack("[III]", (json_int_t)id, (json_int_t)stack->caller, function));
        id = stack->caller;
    }
}

void tl_spell_excerpt(json_t *root, const struct tl_capture *capture, const struct tl_excerpt *excerpt) {
    struct stack_table table = {json_array(), .functions = tl_stack_functions_new(capture)};
    json_t *tracks = json_array(), *names = json_array();
    TL_EACH (excerpted, &excerpt->tracks) {
        enum tl_track_kind kind = excerpted->track->name.kind;
        json_t *cells = json_array();
        TL_EACH (cell, &excerpted->cells) {
            json_array_append_new(cells, spell_cell(capture, cell, excerpted->cells.is_plot));
            if (kind == TL_TRACK_SAMPLES || kind == TL_TRACK_SWITCHES)
                list_stack(&table, cell->chosen.detail);
        }
        json_array_append_new(tracks, json_pack("[Io]", (json_int_t)excerpted->track->id, cells));
    }
    TL_EACH (function, &table.functions.functions) json_array_append_new(names, tl_json_text(function->name));
    json_object_set_new(root, "cells", tracks);
    json_object_set_new(root, "stacks", table.links);
    json_object_set_new(root, "functions", names);
    tl_map_release(&table.listed);
    tl_stack_functions_release(&table.functions);
}
