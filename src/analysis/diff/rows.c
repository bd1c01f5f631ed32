/* Gathers both captures' figures, and pairs them by what stays the same from build to build. */
#include "analysis/cpu_time.h"
#include "analysis/diff/diff.h"
#include "analysis/heap_sites.h"
#include "analysis/hot_spots.h"
#include "analysis/span_stats.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

struct gathering {
    struct tl_diff *diff;
    enum tl_side side;
    const struct tl_capture *capture;
    struct tl_stack_functions functions;
    struct tl_map places[TL_MEASURES];
};

enum { WITH_SYMBOL = 1, WITH_MODULE = 2, WITH_FILE = 4, WITH_ALL = 7 };

static uint64_t key_of(const struct tl_diff_row *row, unsigned parts) {
    uint32_t numbers[] = {row->kind, row->is_sum};
    uint64_t key = tl_hash_text(tl_hash_bytes(0, numbers, sizeof numbers), row->name);
    key = tl_hash_text(key, parts & WITH_SYMBOL ? row->symbol : "");
    key = tl_hash_text(key, parts & WITH_MODULE ? row->module : "");
    /* Lines move with every edit. */
    return tl_hash_bytes(key, row->file, parts & WITH_FILE ? strcspn(row->file, ":") : 0);
}

/* Valid until the next call. */
static struct tl_diff_figure *add(struct gathering *gathering, enum tl_measure measure,
                                  const struct tl_diff_row *row, uint64_t value, uint64_t count) {
    struct tl_diff_section *section = &gathering->diff->sections[measure];
    struct tl_map *places = &gathering->places[measure];
    uint64_t key = key_of(row, WITH_ALL);
    if (!tl_map_get(places, key)) {
        TL_PUSH(&section->rows, *row);
        tl_map_set(places, key, section->rows.count);
    }
    struct tl_diff_figure *figure = &section->rows.items[tl_map_get(places, key) - 1].sides[gathering->side];
    figure->seen = section->recorded[gathering->side] = true;
    figure->value += value;
    figure->count += count;
    return figure;
}

/* The sum shows what new rows cost, and what many small ones add up to. */
static void add_with_sum(struct gathering *gathering, enum tl_measure measure, const struct tl_diff_row *row,
                         uint64_t value, uint64_t count) {
    static const struct tl_diff_row sum = {"[all]", "", "", "", .is_sum = true};
    add(gathering, measure, row, value, count);
    add(gathering, measure, &sum, value, count);
    gathering->diff->sections[measure].whole[gathering->side] += value;
}

static void add_span(struct gathering *gathering, const struct tl_site_stats *stats) {
    const struct tl_site *site = tl_capture_site(gathering->capture, stats->site);
    struct tl_diff_row row = {site->name, site->symbol,
                              tl_capture_module(gathering->capture, site->module)->name,
                              tl_basename(site->file), .kind = site->kind};
    struct tl_diff_figure *figure = add(gathering, TL_MEDIAN, &row, 0, stats->calls);
    figure->partial |= stats->partial;
    figure->total_ns += stats->total_ns;
    figure->self_ns += stats->self_ns;
    const struct tl_map *counts = &stats->durations.counts;
    for (size_t i = 0; i < counts->capacity; i++)
        if (counts->entries[i].value)
            tl_histogram_add(&figure->durations, (uint32_t)counts->entries[i].key, counts->entries[i].value);
    figure->value = figure->count == stats->calls
                        ? stats->p50_ns
                        : tl_capture_ns(gathering->capture, tl_histogram_percentile(&figure->durations, 50));
}

static void gather_spans(struct gathering *gathering, const struct tl_selection *selection) {
    struct tl_span_stats stats = tl_span_stats_of(gathering->capture, selection);
    TL_EACH (site, &stats.sites) {
        add_span(gathering, site);
        /* A few stalls must not make every row look small. */
        gathering->diff->sections[TL_MEDIAN].whole[gathering->side] +=
            TL_MIN(site->self_ns, site->p50_ns * site->calls);
    }
    tl_span_stats_release(&stats);
}

static struct tl_diff_row function_row(const struct gathering *gathering, uint32_t index) {
    const struct tl_stack_function *function = &gathering->functions.functions.items[index];
    /* With debug information, a stack frame's symbol may be where it was declared, as in file.c:12. */
    const char *colon = strrchr(function->symbol, ':');
    bool is_place = colon && isdigit((unsigned char)colon[1]);
    bool is_kernel = index == TL_FUNCTION_UNSAMPLED || (function->flags & TL_STACK_FRAME_KERNEL);
    return (struct tl_diff_row){function->name, is_place ? "" : function->symbol, function->module,
                                is_place ? function->symbol : "", .is_kernel = is_kernel};
}

static void gather_samples(struct gathering *gathering, const struct tl_selection *selection) {
    enum { USUAL_PERIOD_NS = 1000000 };
    struct tl_samples samples = tl_samples_of(gathering->capture, selection);
    if (!samples.timed)
        tl_warn(&gathering->diff->warnings, "%s does not say how often it sampled; a sample passes for 1 ms",
                gathering->side == TL_OLD ? "OLD" : "NEW");
    uint64_t count = samples.weights.sum.count;
    struct tl_tree tree = tl_stack_tree_of(&samples.weights, &gathering->functions, TL_FOLD_RECURSION);
    struct tl_hot_functions hot = tl_hot_functions_of(&tree);
    TL_EACH (function, &hot.functions) {
        struct tl_diff_row row = function_row(gathering, function->function);
        uint64_t ns = function->self.amount * (samples.timed ? 1 : USUAL_PERIOD_NS);
        if (samples.count) add_with_sum(gathering, TL_CPU_TIME, &row, ns, function->self.count);
    }
    TL_RELEASE(&hot.functions);
    tl_tree_release(&tree);
    tl_stack_weights_release(&samples.weights);

    struct tl_off_cpu off = tl_off_cpu_of(gathering->capture, selection);
    uint64_t cpu_ns = gathering->diff->sections[TL_CPU_TIME].whole[gathering->side];
    if (cpu_ns) {
        gathering->diff->preempted[gathering->side] = (double)off.preempted.amount / (double)cpu_ns;
        gathering->diff->sections[TL_CPU_TIME].periods[gathering->side] = (double)cpu_ns / (double)count;
    }
    tl_stack_weights_release(&off.blocked);
}

static void gather_heap(struct gathering *gathering, const struct tl_selection *selection) {
    struct tl_heap_use use = tl_heap_use_of(gathering->capture, selection);
    tl_heap_sites sites = tl_heap_sites_of(&use, &gathering->functions);
    TL_EACH (site, &sites) {
        if (site->kind == TL_MEMORY_MAPPED) continue;
        struct tl_diff_row row = function_row(gathering, site->function);
        row.kind = site->kind;
        if (site->type) row.name = tl_capture_site(gathering->capture, site->type)->name;
        struct tl_weight allocated = site->figures.allocated;
        add_with_sum(gathering, TL_BYTES, &row, allocated.amount, allocated.count);
        add_with_sum(gathering, TL_BLOCKS, &row, allocated.count, allocated.count);
        add_with_sum(gathering, TL_LEAKED, &row, site->figures.leaked.amount, site->figures.leaked.count);
    }
    TL_RELEASE(&sites);
    TL_RELEASE(&use.tallies);
}

static void count_key(struct tl_map *counts, uint64_t key) {
    tl_map_set(counts, key, tl_map_get(counts, key) + 1);
}

/* Those that one capture alone has. If modules are to be ignored, it must have the module alone too. */
static bool is_single(const struct tl_diff_row *row, enum tl_side side, unsigned parts,
                      const struct tl_map *modules) {
    return row->sides[side].seen && !row->sides[!side].seen &&
           ((parts & WITH_MODULE) || !tl_map_get(&modules[!side], tl_hash_text(0, row->module)));
}

/* Pairs the rows that are left over, where those parts of their identity leave no doubt. */
static void pair_leftovers(struct tl_diff_section *section, unsigned parts) {
    struct tl_map modules[TL_SIDES] = {0}, singles[TL_SIDES] = {0}, old_places = {0};
    for (enum tl_side side = 0; side < TL_SIDES; side++)
        TL_EACH (row, &section->rows)
            if (row->sides[side].seen && !row->is_sum)
                count_key(&modules[side], tl_hash_text(0, row->module));
    TL_EACH (row, &section->rows) {
        if (is_single(row, TL_NEWER, parts, modules)) count_key(&singles[TL_NEWER], key_of(row, parts));
        if (!is_single(row, TL_OLD, parts, modules)) continue;
        count_key(&singles[TL_OLD], key_of(row, parts));
        tl_map_set(&old_places, key_of(row, parts), (uint64_t)(row - section->rows.items) + 1);
    }
    TL_EACH (row, &section->rows) {
        uint64_t key = key_of(row, parts);
        if (!is_single(row, TL_NEWER, parts, modules) || tl_map_get(&singles[TL_OLD], key) != 1 ||
            tl_map_get(&singles[TL_NEWER], key) != 1)
            continue;
        struct tl_diff_figure *old = &section->rows.items[tl_map_get(&old_places, key) - 1].sides[TL_OLD];
        row->sides[TL_OLD] = *old;
        *old = (struct tl_diff_figure){0};
    }
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        tl_map_release(&modules[side]);
        tl_map_release(&singles[side]);
    }
    tl_map_release(&old_places);
}

static void finish_section(struct tl_diff_section *section) {
    pair_leftovers(section, WITH_SYMBOL | WITH_MODULE); /* moved to another source file */
    pair_leftovers(section, WITH_SYMBOL | WITH_FILE);   /* the program or library was renamed */
    pair_leftovers(section, WITH_SYMBOL);
    bool in_both = section->recorded[TL_OLD] && section->recorded[TL_NEWER];
    struct tl_map names = {0};
    size_t kept = 0;
    TL_EACH (row, &section->rows) {
        if (in_both && (row->sides[TL_OLD].count || row->sides[TL_NEWER].count)) {
            count_key(&names, key_of(row, 0));
            section->rows.items[kept++] = *row;
            continue;
        }
        for (enum tl_side side = 0; side < TL_SIDES; side++)
            tl_histogram_release(&row->sides[side].durations);
    }
    section->rows.count = kept;
    TL_EACH (row, &section->rows) row->has_namesake = tl_map_get(&names, key_of(row, 0)) > 1;
    tl_map_release(&names);
}

void tl_diff_gather(struct tl_diff *diff) {
    struct gathering gathering = {.diff = diff};
    for (enum tl_side side = 0; side < TL_SIDES; side++) {
        gathering.side = side;
        gathering.capture = diff->captures[side];
        gathering.functions = tl_stack_functions_new(gathering.capture);
        gather_spans(&gathering, &diff->selections[side]);
        gather_samples(&gathering, &diff->selections[side]);
        gather_heap(&gathering, &diff->selections[side]);
        tl_stack_functions_release(&gathering.functions);
    }
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
        tl_map_release(&gathering.places[measure]);
        finish_section(&diff->sections[measure]);
    }
}
