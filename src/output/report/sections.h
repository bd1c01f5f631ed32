/* Prints a whole report. In the tl_report, set the capture, the selection and the options, and zero the rest.
 */
#ifndef TL_OUTPUT_REPORT_SECTIONS_H
#define TL_OUTPUT_REPORT_SECTIONS_H

#include "output/report/section.h"
#include "output/text/terminal.h"

/* These clear `progress` before their first output. */
void tl_report_print(struct tl_report *report, struct tl_progress *progress);
/* Adds the report to the object that is open. `progress` may be NULL. */
void tl_json_write_report(struct tl_json *json, struct tl_report *report, struct tl_progress *progress);
void tl_report_print_as_json(struct tl_report *report, struct tl_progress *progress);

#endif
