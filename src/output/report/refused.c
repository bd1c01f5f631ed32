/* The functions that were asked for and could not be hooked. */
#include "core/base/units.h"
#include "output/report/section.h"

enum { USUAL_ROWS = 8 };

static void print(const struct tl_report *report, const void *figures) {
    (void)figures;
    static const struct tl_column columns[] = {{"module", true, TL_STYLE_DIM},
                                               {.title = "reason", .left = true},
                                               {"name", true, TL_STYLE_WARNING},
                                               {0}};
    const struct tl_catalog *catalog = tl_capture_catalog(report->capture);
    if (!catalog->refusals.count) return;
    struct tl_report shorter = *report;
    if (report->rows != SIZE_MAX) shorter.rows = TL_MIN(report->rows, (size_t)USUAL_ROWS);

    struct tl_table table = {.columns = columns};
    for (size_t i = 0; i < TL_MIN(catalog->refusals.count, shorter.rows); i++) {
        const struct tl_refusal_record *refusal = &catalog->refusals.items[i];
        tl_table_cell(&table, "%s", tl_capture_module(report->capture, refusal->module)->name);
        tl_table_cell(&table, "%s", refusal->reason);
        tl_table_cell(&table, "%s", refusal->name);
    }
    char detail[128];
    snprintf(detail, sizeof detail, "%s could not be hooked, so callers get the time",
             tl_show_amount(catalog->refusals.count, "function", "functions").text);
    tl_report_heading("Refused", detail);
    tl_table_print(&table);
    tl_report_note_rest(&shorter, catalog->refusals.count);
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    (void)figures;
    TL_JSON_EACH_IF_ANY (json, "refused", refusal, &tl_capture_catalog(report->capture)->refusals) {
        tl_json_text(json, "name", refusal->name);
        tl_json_text(json, "module", tl_capture_module(report->capture, refusal->module)->name);
        tl_json_text(json, "reason", refusal->reason);
    }
}

const struct tl_report_section tl_refused_section = {.print = print, .write_json = write_json};
