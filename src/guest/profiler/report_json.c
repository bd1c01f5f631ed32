/* A report as JSON. docs/profiler.md lists the keys. */
#include "guest/profiler/report.h"

#include "core/base/json.h"

static void write_figures(struct tl_json *json, const tickline_node *node) {
    tl_json_text(json, "name", node->name);
    tl_json_text(json, "unit", node->unit);
    tl_json_count(json, "calls", node->calls);
    tl_json_count(json, "total", node->total);
    tl_json_count(json, "worst", node->worst);
    tl_json_text(json, "worst_info", node->worst_info);
}

static void write_thread(struct tl_json *json, const struct tl_reported_thread *thread) {
    tl_json_count(json, "tid", thread->tid);
    TL_JSON_EACH (json, "functions", function, &thread->functions) {
        write_figures(json, &(tickline_node){.name = function->name,
                                             .unit = function->unit,
                                             .calls = function->calls,
                                             .total = function->total,
                                             .worst = function->worst,
                                             .worst_info = function->info});
        tl_json_count(json, "unmeasured", function->unmeasured);
    }
    /* The tree is a flat list, since parsers limit how deep JSON may nest. */
    TL_JSON_ARRAY (json, "tree")
        for (const tickline_node *node = thread->nodes; node; node = tickline_node_next(node))
            TL_JSON_OBJECT (json, NULL) {
                write_figures(json, node);
                tl_json_count(json, "depth", node->depth);
            }
}

/* The caller learns of a failed write from ferror. */
void tl_report_print_json(const tickline_report *report, FILE *out) {
    struct tl_json json = TL_JSON_TO_FILE(out, TL_JSON_UTF8);
    TL_JSON_OBJECT (&json, NULL) {
        tl_json_count(&json, "schema", 1);
        TL_JSON_EACH (&json, "threads", thread, &report->threads) write_thread(&json, thread);
    }
    tl_json_finish(&json);
}
