/* A whole report. Set the capture, the selection and the options, and zero the rest. */
#ifndef TL_OUTPUT_REPORT_SECTIONS_H
#define TL_OUTPUT_REPORT_SECTIONS_H

#include "output/report/section.h"
#include "output/text/terminal.h"

/* Clears `progress` before it prints. */
void tl_report_print(struct tl_report *report, struct tl_progress *progress);
json_t *tl_report_as_json(struct tl_report *report);

#endif
