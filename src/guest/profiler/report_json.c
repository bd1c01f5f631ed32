/* Streamed, and with no JSON library, which could clash with one of the program's own. */
#include "guest/profiler/report.h"

#include "core/base/utf8.h"

#include <inttypes.h>

static void print_text(FILE *out, const char *key, const char *text) {
    struct tl_buffer string = {0};
    tl_put_json_string(&string, text);
    fprintf(out, "\"%s\": %.*s, ", key, (int)string.size, (const char *)string.bytes);
    tl_buffer_release(&string);
}

/* The item stays open for one more member. */
static void begin_item(FILE *out, bool is_first, const tickline_node *node) {
    fputs(is_first ? "\n    {" : ",\n    {", out);
    print_text(out, "name", node->name);
    print_text(out, "unit", node->unit);
    fprintf(out, "\"calls\": %" PRIu64 ", \"total\": %" PRIu64 ", \"worst\": %" PRIu64 ", ", node->calls,
            node->total, node->worst);
    print_text(out, "worst_info", node->worst_info);
}

static void print_thread(FILE *out, const struct tl_reported_thread *thread) {
    fprintf(out, "{\"tid\": %" PRIu32 ", \"functions\": [", thread->tid);
    TL_EACH (function, &thread->functions) {
        begin_item(out, function == thread->functions.items,
                   &(tickline_node){.name = function->name,
                                    .unit = function->unit,
                                    .calls = function->calls,
                                    .total = function->total,
                                    .worst = function->worst,
                                    .worst_info = function->info});
        fprintf(out, "\"unmeasured\": %" PRIu64 "}", function->unmeasured);
    }
    /* Flat, as parsers limit nesting. */
    fputs("\n  ], \"tree\": [", out);
    for (const tickline_node *node = thread->nodes; node; node = tickline_node_next(node)) {
        begin_item(out, node == thread->nodes, node);
        fprintf(out, "\"depth\": %u}", node->depth);
    }
    fputs("\n  ]}", out);
}

void tl_report_print_json(const tickline_report *report, FILE *out) {
    fputs("{\"schema\": 1, \"threads\": [", out);
    TL_EACH (thread, &report->threads) {
        fputs(thread == report->threads.items ? "\n  " : ",\n  ", out);
        print_thread(out, thread);
    }
    fputs("\n]}\n", out);
}
