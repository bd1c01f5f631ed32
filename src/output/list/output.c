#include "output/list/output.h"

#include "core/base/units.h"
#include "output/text/json.h"
#include "output/text/table.h"
#include "reader/analysis/combined/remarks.h"

#include <inttypes.h>

void tl_print_listing(const struct tl_listing *listing) {
    static const struct tl_column columns[] = {{"Address", false, TL_STYLE_DIM},
                                               {"Bytes", false, TL_STYLE_PLAIN},
                                               {"Hook", true, TL_STYLE_PLAIN},
                                               {"Function", true, TL_STYLE_PLAIN},
                                               {0}};
    struct tl_table table = {.columns = columns};
    TL_EACH (match, &listing->matches) {
        struct tl_listed_function row = tl_listed_function_of(listing, match);
        tl_table_cell(&table, "%#" PRIx64, row.address);
        tl_table_count(&table, row.size);
        tl_table_cell(&table, "%s", row.reason ? "no" : "yes");
        row.name = tl_name_with_twins(row.name, (const char **)row.twins.names.items, row.twins.names.count);
        tl_table_cell(&table, "%s%s%s", row.name, row.reason ? ": " : "", row.reason ? row.reason : "");
        tl_listed_function_release(&row);
    }
    tl_table_print(&table);
    printf("%s of %s functions can be hooked\n",
           tl_show_count(listing->matches.count - listing->reasons.count).text,
           tl_show_count(listing->matches.count).text);
}

static void write_function(struct tl_json *json, const struct tl_listing *listing,
                           const struct tl_match *match) {
    struct tl_listed_function row = tl_listed_function_of(listing, match);
    tl_json_text(json, "name", row.name);
    tl_json_count(json, "address", row.address);
    tl_json_count(json, "bytes", row.size);
    tl_json_flag(json, "hookable", !row.reason);
    if (row.reason) tl_json_text(json, "reason", row.reason);
    tl_json_texts(json, "shares_code_with", (const char **)row.twins.names.items, row.twins.names.count);
    tl_listed_function_release(&row);
}

void tl_print_listing_as_json(const struct tl_listing *listing) {
    struct tl_json *json = &TL_JSON_TO_STDOUT;
    TL_JSON_OBJECT (json, NULL) {
        tl_json_count(json, "schema", 1);
        TL_JSON_EACH (json, "functions", match, &listing->matches) write_function(json, listing, match);
    }
    tl_json_finish(json);
}
