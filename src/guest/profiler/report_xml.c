/* Frida Gum's report. A node has the figures of its function on the whole thread, whatever the path. */
#include "guest/profiler/report.h"

#include "core/base/compiler.h"
#include "core/base/utf8.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct listed_thread {
    const struct tl_reported_thread *thread;
    TL_ARRAY(const struct tl_reported_function *) roots; /* at least one */
};

/* XML 1.0 cannot hold these even as references. */
static bool is_unfit(uint32_t code) {
    return (code < ' ' && code != '\t' && code != '\n' && code != '\r') || code == 0xfffe || code == 0xffff;
}

static void print_text(FILE *out, const char *text) {
    static const char *const references[UINT8_MAX + 1] = {
        ['&'] = "&amp;",  ['<'] = "&lt;",    ['>'] = "&gt;",
        ['"'] = "&quot;", ['\''] = "&apos;", ['\r'] = "&#xd;"};
    char *valid = tl_spell_bytes(text, is_unfit);
    for (const uint8_t *at = (uint8_t *)valid; *at; at++) {
        if (references[*at])
            fputs(references[*at], out);
        else
            fputc(*at, out);
    }
    tl_free(valid);
}

static void open_node(FILE *out, const struct tl_reported_function *function, int indent) {
    fprintf(out, "%*s<node name=\"", indent, "");
    print_text(out, function->name);
    fprintf(out, "\" total-calls=\"%" PRIu64 "\" total-duration=\"%" PRIu64 "\">\n", function->calls,
            function->total);
    fprintf(out, "%*s<worst-case duration=\"%" PRIu64 "\"%s", indent + 2, "", function->worst,
            function->info[0] ? ">" : " />\n");
    if (!function->info[0]) return;
    print_text(out, function->info);
    fputs("</worst-case>\n", out);
}

/* `chains` holds, for each function, one more than the index of the last root in whose chain it was. */
static void print_chain(FILE *out, const struct tl_reported_function *functions, size_t root,
                        size_t *chains) {
    enum { ROOT_INDENT = 4 };
    int indent = ROOT_INDENT;
    for (size_t place = root + 1; place && chains[place - 1] != root + 1;
         place = functions[place - 1].costliest) {
        chains[place - 1] = root + 1;
        open_node(out, &functions[place - 1], indent);
        indent += 2;
    }
    while ((indent -= 2) >= ROOT_INDENT) fprintf(out, "%*s</node>\n", indent, "");
}

static void print_thread(FILE *out, const struct listed_thread *listed) {
    const struct tl_reported_function *functions = listed->thread->functions.items;
    size_t *chains = tl_alloc(listed->thread->functions.count, sizeof *chains);
    fputs("  <thread>\n", out);
    TL_EACH (root, &listed->roots) print_chain(out, functions, (size_t)(*root - functions), chains);
    fputs("  </thread>\n", out);
    tl_free(chains);
}

static int compare_roots(const void *left, const void *right) {
    const struct tl_reported_function *a = *(const struct tl_reported_function *const *)left;
    const struct tl_reported_function *b = *(const struct tl_reported_function *const *)right;
    return a->total != b->total ? TL_COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

static int compare_threads(const void *left, const void *right) {
    const struct listed_thread *a = left;
    const struct listed_thread *b = right;
    int order = TL_COMPARE(b->roots.items[0]->total, a->roots.items[0]->total);
    return order ? order : TL_COMPARE(a->thread, b->thread);
}

void tl_report_print_xml(const tickline_report *report, FILE *out) {
    TL_ARRAY(struct listed_thread) threads = {0};
    TL_EACH (thread, &report->threads) {
        struct listed_thread listed = {.thread = thread};
        TL_EACH (function, &thread->functions)
            if (function->is_root) TL_PUSH(&listed.roots, function);
        TL_SORT(&listed.roots, compare_roots);
        if (listed.roots.count) TL_PUSH(&threads, listed);
    }
    TL_SORT(&threads, compare_threads);
    fputs("<profile-report>\n", out);
    TL_EACH (listed, &threads) {
        print_thread(out, listed);
        TL_RELEASE(&listed->roots);
    }
    fputs("</profile-report>", out);
    TL_RELEASE(&threads);
}
