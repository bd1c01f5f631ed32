/* Takes a snapshot. Nothing here recurses, as a tree may be deeper than the caller's stack allows. */
#include "guest/profiler/report.h"

#include "core/base/text.h"
#include "guest/profiler/owner.h"
#include "guest/profiler/readings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A node, while the array that holds it still moves. */
struct draft {
    tickline_node node;
    const struct tl_node *source;
    size_t first_child, child_count;
};

struct copying {
    struct tl_reported_thread thread;
    struct tl_map places; /* from a struct tl_figures to one more than its function's index */
    TL_ARRAY(const struct tl_figures *) sources;
    TL_ARRAY(struct draft) drafts; /* by depth; the first stands above the roots */
};

static size_t place_of(struct copying *copying, const struct tl_figures *figures) {
    size_t place = tl_map_get(&copying->places, (uintptr_t)figures);
    if (place) return place;
    char info[TICKLINE_INFO_SIZE];
    tl_figures_info(figures, info);
    const struct tl_hook *hook = figures->hook;
    struct tl_reported_function function = {hook->name, hook->meter->unit, .info = tl_strdup(info)};
    /* Against the order of writing, so that a running thread leaves no worst above its total. */
    function.worst = figures->worst;
    function.total = figures->total;
    function.unmeasured = figures->unmeasured;
    function.calls = figures->calls;
    function.is_root = figures->is_root;
    TL_PUSH(&copying->thread.functions, function);
    TL_PUSH(&copying->sources, figures);
    tl_map_set(&copying->places, (uintptr_t)figures, copying->sources.count);
    return copying->sources.count;
}

static void add_draft(struct copying *copying, const struct tl_node *source) {
    tickline_node node = {.function = source->figures->hook->address, .worst = source->worst};
    node.total = source->total;
    node.calls = source->calls;
    size_t place = place_of(copying, source->figures);
    const struct tl_reported_function *function = &copying->thread.functions.items[place - 1];
    node.name = function->name;
    node.unit = function->unit;
    node.worst_info = node.worst == function->worst ? function->info : "";
    TL_PUSH(&copying->drafts, (struct draft){node, .source = source});
}

static int compare_drafts(const void *left, const void *right) {
    const tickline_node *a = &((const struct draft *)left)->node;
    const tickline_node *b = &((const struct draft *)right)->node;
    return a->total != b->total ? TL_COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

static void copy_tree(struct copying *copying, const struct tl_node *top) {
    TL_PUSH(&copying->drafts, (struct draft){.source = top});
    for (size_t i = 0; i < copying->drafts.count; i++) {
        size_t first = copying->drafts.count;
        for (const struct tl_node *child = copying->drafts.items[i].source->first_child; child;
             child = child->next_sibling)
            add_draft(copying, child);
        size_t count = copying->drafts.count - first;
        qsort(copying->drafts.items + first, count, sizeof(struct draft), compare_drafts);
        copying->drafts.items[i].first_child = first;
        copying->drafts.items[i].child_count = count;
    }
}

/* Draft i becomes node i - 1. */
static tickline_node *link_nodes(const struct draft *drafts, size_t count) {
    if (count == 1) return NULL;
    tickline_node *nodes = tl_alloc(count - 1, sizeof *nodes);
    for (size_t i = 0; i < count; i++) {
        tickline_node *parent = i ? &nodes[i - 1] : NULL;
        size_t end = drafts[i].first_child + drafts[i].child_count;
        for (size_t j = drafts[i].first_child; j < end; j++) {
            tickline_node *child = &nodes[j - 1];
            *child = drafts[j].node;
            child->parent = parent;
            child->depth = parent ? parent->depth + 1 : 0;
            child->next_sibling = j + 1 < end ? child + 1 : NULL;
            if (parent && !parent->first_child) parent->first_child = child;
        }
    }
    return nodes;
}

static struct tl_reported_thread copy_shard(const struct tl_shard *shard) {
    struct copying copying = {.thread.tid = shard->tid};
    copy_tree(&copying, &shard->top);
    copying.thread.nodes = link_nodes(copying.drafts.items, copying.drafts.count);
    for (size_t i = 0; i < copying.sources.count; i++) {
        const struct tl_figures *costliest = copying.sources.items[i]->costliest;
        size_t place = costliest ? place_of(&copying, costliest) : 0;
        copying.thread.functions.items[i].costliest = place;
    }
    tl_map_release(&copying.places);
    TL_RELEASE(&copying.sources);
    TL_RELEASE(&copying.drafts);
    return copying.thread;
}

struct reporting {
    tickline_report *report;
    const struct tl_call_profile *profile;
};

static int copy_profile(void *context) {
    const struct reporting *reporting = context;
    for (const struct tl_shard *shard = reporting->profile->first_shard; shard; shard = shard->next)
        TL_PUSH(&reporting->report->threads, copy_shard(shard));
    return 0;
}

tickline_report *tickline_profiler_report(tickline_profiler *profiler) {
    if (!profiler) return NULL;
    tl_engine_lock();
    tickline_report *report = calloc(1, sizeof *report);
    if (report &&
        tl_attempt(&report->pool, copy_profile, &(struct reporting){report, profiler->owner.profile})) {
        tickline_report_free(report);
        report = NULL;
    }
    tl_engine_unlock();
    return report;
}

void tickline_report_free(tickline_report *report) {
    if (!report) return;
    tl_local.muted++;
    tl_pool_release(&report->pool);
    free(report);
    tl_local.muted--;
}

unsigned tickline_report_thread_count(const tickline_report *report) {
    return report ? (unsigned)report->threads.count : 0;
}

uint32_t tickline_report_thread_id(const tickline_report *report, unsigned thread) {
    return thread < tickline_report_thread_count(report) ? report->threads.items[thread].tid : 0;
}

const tickline_node *tickline_report_first_root(const tickline_report *report, unsigned thread) {
    return thread < tickline_report_thread_count(report) ? report->threads.items[thread].nodes : NULL;
}

struct printing {
    void (*print)(const tickline_report *report, FILE *out);
    const tickline_report *report;
    FILE *out;
};

static int print(void *context) {
    const struct printing *printing = context;
    errno = 0;
    printing->print(printing->report, printing->out);
    return fflush(printing->out) || ferror(printing->out) ? -(errno ? errno : EIO) : 0;
}

int tickline_report_print(const tickline_report *report, tickline_report_format format, FILE *out) {
    static void (*const printers[])(const tickline_report *report,
                                    FILE *out) = {[TICKLINE_REPORT_TEXT] = tl_report_print_text,
                                                  [TICKLINE_REPORT_JSON] = tl_report_print_json,
                                                  [TICKLINE_REPORT_XML] = tl_report_print_xml};
    if (!report || !out || (size_t)format >= TL_COUNT(printers)) return -EINVAL;
    tl_local.muted++;
    int result = tl_attempt_alone(print, &(struct printing){printers[format], report, out});
    tl_local.muted--;
    return result;
}
