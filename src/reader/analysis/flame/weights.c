#include "reader/analysis/flame/weights.h"

#include "core/capture/chunk_reader.h"
#include "core/capture/event_walk.h"
#include "reader/analysis/memory/heap_sites.h"
#include "reader/analysis/spans/span_tree.h"
#include "reader/analysis/stacks/cpu_time.h"
#include "reader/analysis/stacks/stack_tree.h"
#include "reader/analysis/waits/off_cpu_time.h"

#include <string.h>

enum { ENOUGH_SAMPLES = 100 };

const char *const tl_flame_weight_names[] = {"samples", "spans", "blocked", "allocations", NULL};

static bool has_spans(const struct tl_capture *capture) {
    TL_EACH (thread, &tl_capture_catalog(capture)->threads) {
        struct tl_chunk_run spans = tl_capture_thread_chunks(capture, TL_CHUNK_SPANS, thread->id);
        if (spans.begin != spans.end) return true;
    }
    return false;
}

bool tl_flame_has_weight(const struct tl_capture *capture, enum tl_flame_weight weight) {
    static const enum tl_event_kind events[TL_FLAME_WEIGHTS] = {TL_EVENT_SAMPLE, TL_EVENT_MARK,
                                                                TL_EVENT_SWITCH, TL_EVENT_ALLOCATION};
    return tl_capture_has_events(capture, TL_EVENT_BIT(events[weight])) ||
           (weight == TL_FLAME_SPANS && has_spans(capture)) ||
           (weight == TL_FLAME_BLOCKED && tl_capture_has_events(capture, TL_EVENT_BIT(TL_EVENT_WAIT)));
}

static bool has_enough_samples(const struct tl_capture *capture) {
    struct tl_selection all = TL_SELECT_ALL;
    struct tl_event_walk *walk = tl_event_walk_new(capture, &all, TL_EVENT_BIT(TL_EVENT_SAMPLE));
    size_t count = 0;
    while (count < ENOUGH_SAMPLES && tl_event_walk_next(walk)) count++;
    tl_event_walk_free(walk);
    return count == ENOUGH_SAMPLES;
}

enum tl_flame_weight tl_flame_default_weight(const struct tl_capture *capture) {
    static const enum tl_flame_weight order[] = {TL_FLAME_SPANS, TL_FLAME_ALLOCATIONS, TL_FLAME_SAMPLES,
                                                 TL_FLAME_BLOCKED};
    if (has_enough_samples(capture)) return TL_FLAME_SAMPLES;
    for (size_t i = 0; i < TL_COUNT(order); i++)
        if (tl_flame_has_weight(capture, order[i])) return order[i];
    return TL_FLAME_SAMPLES;
}

const char *tl_flame_advice(enum tl_flame_weight weight) {
    static const char *const advice[TL_FLAME_WEIGHTS] = {
        "record for longer, or with a higher --sample",
        "record with -f and the functions to time, or place zones",
        "record a program that waits, without --sample 0",
        "record with --heap",
    };
    return advice[weight];
}

static enum tl_flame_kind kind_of(const struct tl_stack_function *function, size_t index) {
    if (index == TL_FUNCTION_CUT || index == TL_FUNCTION_ABSENT) return TL_FLAME_CUT;
    if (index == TL_FUNCTION_UNSAMPLED || (function->flags & TL_STACK_FRAME_KERNEL)) return TL_FLAME_KERNEL;
    return function->flags & TL_STACK_FRAME_JIT ? TL_FLAME_JIT : TL_FLAME_CODE;
}

/* Releases `weights`. */
static void add_stacks(struct tl_flame *flame, const struct tl_capture *capture,
                       struct tl_stack_weights *weights) {
    struct tl_stack_functions functions = tl_stack_functions_new(capture);
    struct tl_tree tree = tl_stack_tree_of(weights, &functions, TL_FOLD_RECURSION);
    TL_ARRAY(uint32_t) subjects = {0};
    TL_EACH (function, &functions.functions) {
        struct tl_flame_name name = {function->name, function->symbol, function->module,
                                     kind_of(function, subjects.count),
                                     .is_inlined = function->flags & TL_STACK_FRAME_INLINED};
        TL_PUSH(&subjects, tl_flame_add_name(flame, name));
    }
    tl_flame_add_tree(flame, &tree, subjects.items);
    TL_RELEASE(&subjects);
    tl_tree_release(&tree);
    tl_stack_functions_release(&functions);
    tl_stack_weights_release(weights);
}

static void add_spans(struct tl_flame *flame, const struct tl_capture *capture,
                      const struct tl_selection *selection) {
    struct tl_tree tree = tl_span_tree_of(capture, selection);
    TL_ARRAY(uint32_t) subjects = {0};
    for (size_t i = 1; i < tree.nodes.count; i++) {
        struct tl_tree_node *node = &tree.nodes.items[i];
        const struct tl_site *site = tl_capture_site(capture, node->subject);
        struct tl_flame_name name = {site->name, site->symbol, tl_capture_module(capture, site->module)->name,
                                     .site = site->id, .line = site->line};
        TL_EXTEND(&subjects, (size_t)node->subject + 1);
        subjects.items[node->subject] = tl_flame_add_name(flame, name);
        node->self_count = node->count;
        tree.nodes.items[0].count += node->count;
    }
    tl_flame_add_tree(flame, &tree, subjects.items);
    TL_RELEASE(&subjects);
    tl_tree_release(&tree);
}

static void add_type(struct tl_flame *flame, const char *type, struct tl_weight weight) {
    struct tl_flame_name name = {type, "", "", .kind = TL_FLAME_TYPE};
    uint32_t index = tl_tree_child(&flame->tree, 0, tl_flame_add_name(flame, name));
    struct tl_tree_node *node = &flame->tree.nodes.items[index];
    node->total += weight.amount;
    node->self += weight.amount;
    node->count += weight.count;
    node->self_count += weight.count;
    flame->tree.nodes.items[0].count += weight.count;
}

static void add_allocations(struct tl_flame *flame, const struct tl_capture *capture,
                            const struct tl_selection *selection) {
    struct tl_heap_use use = tl_heap_use_of(capture, selection);
    struct tl_stack_weights weights = {0};
    TL_EACH (tally, &use.tallies) {
        struct tl_weight allocated = tally->figures.allocated;
        if (tally->kind == TL_MEMORY_MAPPED || !allocated.count) continue;
        if (tally->type)
            add_type(flame, tl_capture_site(capture, tally->type)->name, allocated);
        else
            tl_weigh_stack(&weights, tl_stack_outside_allocator(capture, tally->stack), allocated);
    }
    TL_RELEASE(&use.tallies);
    add_stacks(flame, capture, &weights);
}

struct tl_flame tl_flame_of(const struct tl_capture *capture, const struct tl_selection *selection,
                            enum tl_flame_weight weight) {
    struct tl_flame flame = tl_flame_new(TL_FLAME_NANOSECONDS);
    if (weight == TL_FLAME_SAMPLES) {
        struct tl_samples samples = tl_samples_of(capture, selection);
        if (!samples.timed) flame.unit = TL_FLAME_EVENTS;
        add_stacks(&flame, capture, &samples.weights);
        flame.tree.nodes.items[0].count = samples.count; /* not counting unsampled time */
    } else if (weight == TL_FLAME_SPANS) {
        add_spans(&flame, capture, selection);
    } else if (weight == TL_FLAME_BLOCKED) {
        struct tl_off_cpu off_cpu = tl_off_cpu_of(capture, selection);
        add_stacks(&flame, capture, &off_cpu.blocked);
        tl_off_cpu_release(&off_cpu);
    } else {
        flame.unit = TL_FLAME_BYTES;
        add_allocations(&flame, capture, selection);
    }
    tl_flame_finish(&flame);
    return flame;
}
