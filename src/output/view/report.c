/* Just what `report --json` gives for the selection. */
#include "output/report/sections.h"
#include "output/view/routes.h"

json_t *tl_route_report(struct tl_query *query) {
    struct tl_report report = {.capture = query->capture, .selection = &query->selection};
    return tl_report_as_json(&report);
}
