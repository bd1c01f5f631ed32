#include "output/view/tracks/json.h"

#include "reader/analysis/stacks/stack_functions.h"

#include <math.h>

enum { MOST_STACK_LINKS = 1 << 15 };

static const char *const kinds[TL_TRACK_KINDS] = {
    "frames", "switches", "samples", "pauses", "io",    "instants", "logs",
    "losses", "not kept", "counter", "rate",   "value", "heap",     "managed heap",
};

/* Tracks hold only finite figures. */
static void write_figure(struct tl_json *json, const char *key, double figure) {
    if (fabs(figure) < 0x1p53 && figure == floor(figure))
        tl_json_integer(json, key, (int64_t)figure);
    else
        tl_json_double(json, key, figure);
}

void tl_json_write_track(struct tl_json *json, const struct tl_capture *capture,
                         const struct tl_track *track) {
    const struct tl_track_name *name = &track->name;
    tl_json_count(json, "id", track->id);
    tl_json_text(json, "kind", kinds[name->kind]);
    tl_json_count(json, "process", name->process);
    tl_json_count(json, "thread", name->thread);
    tl_json_count(json, "since", tl_capture_ns(capture, track->cells.items->start));
    tl_json_count(json, "until", tl_capture_ns(capture, TL_LAST(&track->cells).end));
    uint64_t count = 0;
    double min = INFINITY, max = -INFINITY;
    TL_EACH (cell, &track->cells) {
        count += cell->count;
        min = fmin(min, cell->figures[TL_PLOT_MIN]);
        max = fmax(max, cell->figures[TL_PLOT_MAX]);
    }
    tl_json_count(json, "count", count);
    if (track->cells.is_plot) {
        write_figure(json, "min", min);
        write_figure(json, "max", max);
    }
    if (name->kind == TL_TRACK_COUNTER || name->kind == TL_TRACK_RATE) {
        const struct tl_counter_record *counter = tl_capture_counter(capture, name->subject);
        tl_json_text(json, "name", counter->name);
        tl_json_text(json, "category", counter->category);
        tl_json_flag(json, "polled", tl_counter_is_polled(counter));
    } else if (name->subject) {
        tl_json_text(json, "name", tl_capture_site(capture, name->subject)->name);
    }
}

static void write_cell(struct tl_json *json, const struct tl_capture *capture, const struct tl_cell *cell,
                       bool is_plot) {
    tl_json_count(json, NULL, tl_capture_ns(capture, cell->start));
    tl_json_count(json, NULL, tl_capture_ns(capture, cell->end));
    tl_json_count(json, NULL, cell->count);
    for (size_t i = 0; i < TL_CELL_FIGURES; i++) write_figure(json, NULL, cell->figures[i]);
    if (is_plot) return;
    tl_json_count(json, NULL, tl_capture_ns(capture, cell->chosen.start));
    tl_json_count(json, NULL, tl_capture_ns(capture, cell->chosen.duration));
    tl_json_count(json, NULL, cell->chosen.detail);
    if (cell->chosen.text) tl_json_text(json, NULL, cell->chosen.text);
}

static void write_cells(struct tl_json *json, const struct tl_capture *capture,
                        const struct tl_excerpted_track *excerpted) {
    tl_json_count(json, NULL, excerpted->track->id);
    TL_JSON_ARRAY (json, NULL)
        TL_EACH (cell, &excerpted->cells)
            TL_JSON_ARRAY (json, NULL) write_cell(json, capture, cell, excerpted->cells.is_plot);
}

struct stack_table {
    struct tl_map listed;
    struct tl_stack_functions functions;
};

/* Writes those links of the stack that are not listed yet. */
static void write_links(struct tl_json *json, struct stack_table *table, uint32_t id) {
    while (table->listed.count < MOST_STACK_LINKS && !tl_map_get(&table->listed, id)) {
        const struct tl_stack_record *stack = tl_capture_stack(table->functions.capture, id);
        if (!stack->id) return;
        tl_map_set(&table->listed, id, 1);
        TL_JSON_ARRAY (json, NULL) {
            tl_json_count(json, NULL, id);
            tl_json_count(json, NULL, stack->caller);
            tl_json_count(json, NULL, tl_stack_function_of(&table->functions, stack->stack_frame));
        }
        id = stack->caller;
    }
}

void tl_json_write_excerpt(struct tl_json *json, const struct tl_capture *capture,
                           const struct tl_excerpt *excerpt) {
    TL_JSON_ARRAY (json, "cells")
        TL_EACH (excerpted, &excerpt->tracks)
            TL_JSON_ARRAY (json, NULL) write_cells(json, capture, excerpted);
    struct stack_table table = {.functions = tl_stack_functions_new(capture)};
    TL_JSON_ARRAY (json, "stacks")
        TL_EACH (excerpted, &excerpt->tracks) {
            enum tl_track_kind kind = excerpted->track->name.kind;
            if (kind != TL_TRACK_SAMPLES && kind != TL_TRACK_SWITCHES) continue;
            TL_EACH (cell, &excerpted->cells) write_links(json, &table, cell->chosen.detail);
        }
    TL_JSON_ARRAY (json, "functions")
        TL_EACH (function, &table.functions.functions) tl_json_text(json, NULL, function->name);
    tl_map_release(&table.listed);
    tl_stack_functions_release(&table.functions);
}
