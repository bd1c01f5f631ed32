/* Just what `report --json` gives for the selection. */
#include "cli/report/sections.h"
#include "cli/view/routes.h"

json_t *tl_route_report(struct tl_query *query) {
    struct tl_report report = {.capture = query->capture, .selection = &query->selection};
    return tl_report_as_json(&report);
}
