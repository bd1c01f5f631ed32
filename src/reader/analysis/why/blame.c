#include "reader/analysis/why/blame.h"

#include "code/symbols/module.h"
#include "core/base/text.h"

#include <stdlib.h>
#include <string.h>

/* A row is listed only if it holds over 1/LEAST_SHARE of the excess. */
enum { MOST_ROWS = 5, MOST_WAITS = 3, LEAST_SHARE = 20 };

/* A function's time in one part, with all that it calls. */
struct holding {
    uint64_t ns, typical_ns, count;
    uint64_t innermost_ns, typical_innermost_ns; /* with no function of the program further in */
    size_t visit;
};

struct blaming {
    const struct tl_capture *capture;
    struct tl_explainer *explainer;
    struct tl_explanation *why;
    const struct tl_evidence *typical;
    double scale;
    TL_ARRAY(struct holding) holdings; /* by function */
    TL_ARRAY(uint32_t) path;           /* the functions of the current stack, innermost first */
    size_t visits;
};

static const struct tl_stack_function *function_at(const struct blaming *blaming, size_t depth) {
    return &blaming->explainer->functions.functions.items[blaming->path.items[depth]];
}

static void take_path(struct blaming *blaming, uint32_t stack) {
    struct tl_stack_functions *functions = &blaming->explainer->functions;
    blaming->path.count = 0;
    for (const struct tl_stack_record *link = tl_capture_stack(blaming->capture, stack); link->id;
         link = tl_capture_stack(blaming->capture, link->caller))
        TL_PUSH(&blaming->path, tl_stack_function_of(functions, link->stack_frame));
    TL_EXTEND(&blaming->holdings, functions->functions.count);
}

/* How many of the path's innermost functions are the system's. */
static size_t system_depth(const struct blaming *blaming) {
    size_t depth = 0;
    while (depth < blaming->path.count && function_at(blaming, depth)->is_system) depth++;
    return depth;
}

static tl_stack_names names_from(const struct blaming *blaming, size_t first) {
    tl_stack_names names = {0};
    size_t end = blaming->path.count;
    /* A stripped program has no name for its _start. */
    if (end > first + 2 && tl_starts_with(function_at(blaming, end - 2)->name, "__libc_start_")) end--;
    while (end > first + 1 && (function_at(blaming, end - 1)->is_system ||
                               strcmp(function_at(blaming, end - 1)->name, "_start") == 0))
        end--;
    for (size_t depth = first; depth < end; depth++) TL_PUSH(&names, function_at(blaming, depth)->name);
    return names;
}

static void weigh_functions(struct blaming *blaming, const struct tl_evidence *evidence, enum tl_part part,
                            bool is_typical) {
    const struct tl_stack_weights *weights = &evidence->stacks[part];
    /* Samples count whole periods, which can add up to more than there was. */
    double factor = is_typical ? blaming->scale : 1;
    uint64_t most_ns = evidence->part_ns[part] + (part == TL_PART_RUNNING ? evidence->unproven_ns : 0);
    if (weights->sum.amount > most_ns) factor *= (double)most_ns / (double)weights->sum.amount;
    /* Rough switches may put preempted time among the running, and the samples stand for all of that. */
    if (part == TL_PART_RUNNING && evidence->unaccounted_ns && weights->sum.amount &&
        weights->sum.amount < evidence->part_ns[part])
        factor *= (double)evidence->part_ns[part] / (double)weights->sum.amount;
    TL_EACH (weighed, &weights->stacks) {
        uint64_t ns = (uint64_t)((double)weighed->weight.amount * factor);
        take_path(blaming, weighed->stack);
        size_t own = system_depth(blaming);
        if (own < blaming->path.count) {
            struct holding *innermost = &blaming->holdings.items[blaming->path.items[own]];
            *(is_typical ? &innermost->typical_innermost_ns : &innermost->innermost_ns) += ns;
        }
        blaming->visits++;
        TL_EACH (function, &blaming->path) {
            struct holding *holding = &blaming->holdings.items[*function];
            if (holding->visit == blaming->visits) continue;
            holding->visit = blaming->visits;
            *(is_typical ? &holding->typical_ns : &holding->ns) += ns;
            if (!is_typical) holding->count += weighed->weight.count;
        }
    }
}

static void weigh_part(struct blaming *blaming, enum tl_part part) {
    blaming->holdings.count = 0;
    weigh_functions(blaming, &blaming->why->evidence, part, false);
    weigh_functions(blaming, blaming->typical, part, true);
}

static uint64_t excess_of(uint64_t ns, uint64_t typical_ns) {
    return ns - TL_MIN(ns, typical_ns);
}

static int by_falling_excess(const void *left, const void *right) {
    const struct tl_excess *a = left;
    const struct tl_excess *b = right;
    int order = TL_COMPARE(excess_of(b->ns, b->typical_ns), excess_of(a->ns, a->typical_ns));
    return order ? order : strcmp(a->name, b->name);
}

static void keep_greatest(tl_excesses *rows, uint64_t total_excess_ns) {
    TL_SORT(rows, by_falling_excess);
    rows->count = TL_MIN(rows->count, (size_t)MOST_ROWS);
    while (rows->count &&
           excess_of(TL_LAST(rows).ns, TL_LAST(rows).typical_ns) <= total_excess_ns / LEAST_SHARE)
        rows->count--;
}

/* Leaves out the functions that only call others, as the outer ones do. */
static void list_functions(struct blaming *blaming) {
    struct tl_explanation *why = blaming->why;
    if (why->evidence.samples < TL_FEWEST_TELLING_SAMPLES) return;
    weigh_part(blaming, TL_PART_RUNNING);
    for (size_t i = 0; i < blaming->holdings.count; i++) {
        const struct holding *holding = &blaming->holdings.items[i];
        if (holding->innermost_ns > why->total_excess_ns / LEAST_SHARE)
            TL_PUSH(&why->functions, (struct tl_excess){blaming->explainer->functions.functions.items[i].name,
                                                        holding->ns, holding->typical_ns, holding->count, 0});
    }
    keep_greatest(&why->functions, why->total_excess_ns);
}

static int by_falling_amount(const void *left, const void *right) {
    const struct tl_weighed_stack *a = left;
    const struct tl_weighed_stack *b = right;
    return a->weight.amount != b->weight.amount ? TL_COMPARE(b->weight.amount, a->weight.amount)
                                                : TL_COMPARE(a->stack, b->stack);
}

static void list_waits(struct blaming *blaming) {
    struct tl_explanation *why = blaming->why;
    TL_ARRAY(struct tl_weighed_stack) stacks = {0};
    TL_EACH (weighed, &why->evidence.stacks[TL_PART_BLOCKED].stacks)
        if (weighed->weight.amount > why->total_excess_ns / LEAST_SHARE) TL_PUSH(&stacks, *weighed);
    TL_SORT(&stacks, by_falling_amount);
    for (size_t i = 0; i < TL_MIN(stacks.count, (size_t)MOST_WAITS); i++) {
        take_path(blaming, stacks.items[i].stack);
        size_t own = system_depth(blaming);
        size_t first = own && own < blaming->path.count ? own - 1 : 0;
        TL_PUSH(&why->waits,
                (struct tl_wait){stacks.items[i].weight.amount, stacks.items[i].weight.count,
                                 own ? function_at(blaming, first)->name : NULL, names_from(blaming, first)});
    }
    TL_RELEASE(&stacks);
}

/* Returns the deepest child of the program's own that holds over half of the excess, or NULL. */
static const struct tl_site *list_children(struct blaming *blaming) {
    struct tl_explanation *why = blaming->why;
    const struct tl_evidence *typical = blaming->typical;
    const struct tl_child *deepest = NULL;
    TL_EACH (child, &why->evidence.children) {
        const struct tl_site *site = tl_capture_site(blaming->capture, child->site);
        struct tl_excess row = {site->name, tl_capture_ns(blaming->capture, child->total), 0, child->calls,
                                0};
        size_t place = why->is_slow ? tl_map_get(&typical->child_places, child->site) : 0;
        if (place) {
            const struct tl_child *usual = &typical->children.items[place - 1];
            row.typical_ns =
                (uint64_t)((double)tl_capture_ns(blaming->capture, usual->total) * blaming->scale);
            row.typical_count = (double)usual->calls / (double)typical->calls;
        }
        TL_PUSH(&why->children, row);
        if (excess_of(row.ns, row.typical_ns) > why->total_excess_ns / 2 &&
            !tl_is_runtime_name(tl_capture_module(blaming->capture, site->module)->name) &&
            (!deepest || child->depth > deepest->depth))
            deepest = child;
    }
    keep_greatest(&why->children, why->total_excess_ns);
    return deepest ? tl_capture_site(blaming->capture, deepest->site) : NULL;
}

static bool holds_most(const struct blaming *blaming, size_t depth, uint64_t excess_ns) {
    const struct holding *holding = &blaming->holdings.items[blaming->path.items[depth]];
    return excess_of(holding->ns, holding->typical_ns) > excess_ns / 2;
}

static bool is_suspect(const struct blaming *blaming, size_t depth, uint64_t excess_ns) {
    return !function_at(blaming, depth)->is_system && holds_most(blaming, depth, excess_ns);
}

/* Any two functions that each hold over half of the excess share a stack, so the deepest is the innermost of
 * them on the stack that has the most. Leaves that stack in `path`, and returns the function's depth on it,
 * or SIZE_MAX. */
static size_t find_deepest_function(struct blaming *blaming, enum tl_part part, uint64_t excess_ns) {
    weigh_part(blaming, part);
    struct tl_weighed_stack best = {0};
    size_t most = 0;
    TL_EACH (weighed, &blaming->why->evidence.stacks[part].stacks) {
        take_path(blaming, weighed->stack);
        size_t suspects = 0;
        blaming->visits++;
        for (size_t depth = 0; depth < blaming->path.count; depth++) {
            struct holding *holding = &blaming->holdings.items[blaming->path.items[depth]];
            suspects += holding->visit != blaming->visits && is_suspect(blaming, depth, excess_ns);
            holding->visit = blaming->visits;
        }
        if (suspects < most || (suspects == most && weighed->weight.amount <= best.weight.amount)) continue;
        most = suspects;
        best = *weighed;
    }
    take_path(blaming, best.stack);
    for (size_t depth = 0; depth < blaming->path.count; depth++)
        if (is_suspect(blaming, depth, excess_ns)) return depth;
    return SIZE_MAX;
}

static const char *name_of_link(const struct tl_capture *capture, const struct tl_stack_record *link) {
    return tl_capture_stack_frame(capture, link->stack_frame)->function;
}

/* Stacks miss a function that has left by a tail call, and an interpreter's methods. */
static bool span_is_deeper(const struct blaming *blaming, const struct tl_site *span, size_t depth) {
    const struct tl_capture *capture = blaming->capture;
    const struct tl_stack_function *function = function_at(blaming, depth);
    if (span->kind == TL_SITE_METHOD) return !(function->flags & TL_STACK_FRAME_JIT);
    if (span->kind != TL_SITE_HOOK) return false;
    for (size_t outer = depth; outer < blaming->path.count; outer++)
        if (strcmp(function_at(blaming, outer)->name, span->name) == 0) return false;
    if (strcmp(function->name, "main") == 0) return true;
    TL_EACH (link, &tl_capture_catalog(capture)->stacks)
        if (strcmp(name_of_link(capture, link), span->name) == 0 &&
            strcmp(name_of_link(capture, tl_capture_stack(capture, link->caller)), function->name) == 0)
            return true;
    return false;
}

/* Waits have their own stacks. Other time needs enough samples, though those in the kernel count. */
static bool stacks_can_tell(const struct tl_explanation *why) {
    const struct tl_evidence *evidence = &why->evidence;
    /* Page faults take the stacks of the samples beside them, and a stray one would stand for them all. */
    if (why->cause == TL_PART_BLOCKED && why->major_faults && evidence->samples)
        return evidence->samples >= TL_FEWEST_TELLING_SAMPLES;
    if (why->cause == TL_PART_BLOCKED || why->cause == TL_PART_GC) return true;
    if (why->cause == TL_PART_RUNNING && tl_ran_in_calls(evidence)) return true;
    if (why->cause == TL_PART_PREEMPTED && evidence->late_ns > evidence->part_ns[TL_PART_PREEMPTED] / 2)
        return true;
    return evidence->samples + evidence->missed_samples >= TL_FEWEST_TELLING_SAMPLES;
}

static void find_culprit(struct blaming *blaming, const struct tl_site *child) {
    struct tl_explanation *why = blaming->why;
    if (why->cause == TL_PART_PROFILER) return;
    why->culprit = child ? child->name : NULL;
    why->culprit_span = child;
    if (!stacks_can_tell(why)) return;
    /* An imported file may have samples and no switches. */
    bool by_samples_alone = why->cause == TL_PART_UNKNOWN && tl_is_mostly_unproven(&why->evidence);
    uint64_t excess_ns = why->excess_ns[why->cause];
    size_t depth = find_deepest_function(blaming, by_samples_alone ? TL_PART_RUNNING : why->cause, excess_ns);
    if (depth == SIZE_MAX) return;
    if (depth && function_at(blaming, depth - 1)->is_system && holds_most(blaming, depth - 1, excess_ns))
        why->culprit_callee = function_at(blaming, depth - 1)->name;

    const struct tl_site *span = child ? child : tl_capture_site(blaming->capture, why->call.site);
    if (span_is_deeper(blaming, span, depth)) {
        bool is_system = tl_is_runtime_name(tl_capture_module(blaming->capture, span->module)->name);
        why->culprit = is_system ? NULL : span->name;
        if (why->culprit) return;
    }
    why->culprit = function_at(blaming, depth)->name;
    why->culprit_stack = names_from(blaming, depth);
}

static struct blaming begin_blaming(struct tl_explainer *explainer, struct tl_explanation *why,
                                    struct tl_baseline baseline) {
    const struct tl_typical *typical = baseline.typical ? baseline.typical : &explainer->nothing;
    return (struct blaming){.capture = explainer->capture,
                            .explainer = explainer,
                            .why = why,
                            .typical = &typical->evidence,
                            .scale = baseline.scale};
}

static void end_blaming(struct blaming *blaming) {
    TL_RELEASE(&blaming->holdings);
    TL_RELEASE(&blaming->path);
}

void tl_assign_blame(struct tl_explainer *explainer, struct tl_explanation *why,
                     struct tl_baseline baseline) {
    struct blaming blaming = begin_blaming(explainer, why, baseline);
    list_functions(&blaming);
    list_waits(&blaming);
    find_culprit(&blaming, list_children(&blaming));
    end_blaming(&blaming);
}

bool tl_lacks_samples(const struct tl_explanation *link) {
    return !link->culprit_stack.count && link->evidence.samples < TL_FEWEST_TELLING_SAMPLES &&
           (link->cause == TL_PART_RUNNING || link->cause == TL_PART_PREEMPTED ||
            link->cause == TL_PART_UNKNOWN);
}

void tl_guess_culprit(struct tl_explainer *explainer, struct tl_explanation *link, uint32_t wake_stack,
                      bool held_lock) {
    /* A sample has two votes, since it could have fallen anywhere. The wake is always at the end, and has
     * one. */
    struct tl_explanation votes = {0};
    struct tl_stack_weights *stacks = &votes.evidence.stacks[TL_PART_RUNNING];
    TL_EACH (weighed, &link->evidence.stacks[TL_PART_RUNNING].stacks)
        if (weighed->weight.count)
            tl_weigh_stack(stacks, weighed->stack, (struct tl_weight){1, 2 * weighed->weight.count});
    if (wake_stack) tl_weigh_stack(stacks, wake_stack, (struct tl_weight){1, 1});
    uint64_t count = votes.evidence.part_ns[TL_PART_RUNNING] = stacks->sum.amount;

    struct blaming blaming = begin_blaming(explainer, &votes, (struct tl_baseline){0});
    size_t depth = find_deepest_function(&blaming, TL_PART_RUNNING, count);
    bool is_telling = depth != SIZE_MAX && (count > 1 || (held_lock && !link->culprit));
    if (is_telling && !(link->culprit_span && span_is_deeper(&blaming, link->culprit_span, depth))) {
        link->culprit = function_at(&blaming, depth)->name;
        link->culprit_stack = names_from(&blaming, depth);
        link->is_guess = true;
    } else if (!link->culprit) {
        take_path(&blaming, wake_stack);
        depth = system_depth(&blaming);
        if (depth < blaming.path.count) link->woke_in = function_at(&blaming, depth)->name;
    }
    end_blaming(&blaming);
    tl_evidence_release(&votes.evidence);
}

uint64_t tl_unusual_ns(struct tl_explainer *explainer, struct tl_explanation *link,
                       struct tl_baseline baseline) {
    struct blaming blaming = begin_blaming(explainer, link, baseline);
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        weigh_functions(&blaming, &link->evidence, part, false);
        weigh_functions(&blaming, blaming.typical, part, true);
    }
    uint64_t ns = 0;
    TL_EACH (holding, &blaming.holdings)
        ns += excess_of(holding->innermost_ns, holding->typical_innermost_ns);
    end_blaming(&blaming);
    return ns;
}

tl_stack_names tl_own_functions_of(struct tl_explainer *explainer, uint32_t stack) {
    struct blaming blaming = begin_blaming(explainer, NULL, (struct tl_baseline){0});
    take_path(&blaming, stack);
    tl_stack_names names = names_from(&blaming, system_depth(&blaming));
    end_blaming(&blaming);
    return names;
}
