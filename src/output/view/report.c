/* The route that gives what `report --json` does for the selection. */
#include "output/report/sections.h"
#include "output/view/routes.h"

void tl_route_report(struct tl_query *query, struct tl_json *json) {
    struct tl_report report = {.capture = query->capture, .selection = &query->selection};
    tl_json_write_report(json, &report, NULL);
}
