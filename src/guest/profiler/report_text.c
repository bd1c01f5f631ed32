#include "guest/profiler/report.h"

#include "core/base/compiler.h"
#include "core/base/utf8.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_INDENT = 40 };

static void print_text(FILE *out, const char *before, const char *text) {
    char *shown = tl_printable(text);
    fprintf(out, "%s%s", before, shown);
    tl_free(shown);
}

static void print_node(FILE *out, const tickline_node *node, int unit_width) {
    fprintf(out, "%12" PRIu64 " %15" PRIu64 " %15" PRIu64 "  %-*s  %*s", node->calls, node->total,
            node->worst, unit_width, node->unit, 2 * (int)TL_MIN(node->depth, MAX_INDENT), "");
    if (node->depth > MAX_INDENT) fprintf(out, "[%u] ", node->depth);
    print_text(out, "", node->name);
    if (node->worst_info[0]) print_text(out, "  worst: ", node->worst_info);
    fputc('\n', out);
}

static void print_thread(FILE *out, const struct tl_reported_thread *thread) {
    int unit_width = sizeof "unit" - 1;
    TL_EACH (function, &thread->functions) unit_width = TL_MAX(unit_width, (int)strlen(function->unit));
    fprintf(out, "%12s %15s %15s  %-*s  function\n", "calls", "total", "worst", unit_width, "unit");
    for (const tickline_node *node = thread->nodes; node; node = tickline_node_next(node))
        print_node(out, node, unit_width);
    TL_EACH (function, &thread->functions) {
        if (!function->unmeasured) continue;
        print_text(out, "  ", function->name);
        fprintf(out, ": the cost of %" PRIu64 " of its calls is missing, as their end was not seen\n",
                function->unmeasured);
    }
}

void tl_report_print_text(const tickline_report *report, FILE *out) {
    if (!report->threads.count) fputs("No instrumented function has been called.\n", out);
    for (size_t i = 0; i < report->threads.count; i++) {
        fprintf(out, "%sThread %zu (tid %" PRIu32 ")\n", i ? "\n" : "", i, report->threads.items[i].tid);
        print_thread(out, &report->threads.items[i]);
    }
}
