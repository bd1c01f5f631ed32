/* The routes behind the table of functions and the details of a call, and what they share.
 * viewer/src/api/calls.ts describes them. */
#ifndef TL_OUTPUT_VIEW_CALLS_REPLIES_H
#define TL_OUTPUT_VIEW_CALLS_REPLIES_H

#include "output/view/routes.h"
#include "reader/analysis/why/surroundings.h"

void tl_route_functions(struct tl_query *query, struct tl_json *json);
void tl_route_sampled(struct tl_query *query, struct tl_json *json);
void tl_route_durations(struct tl_query *query, struct tl_json *json);
void tl_route_calls(struct tl_query *query, struct tl_json *json);
void tl_route_call(struct tl_query *query, struct tl_json *json);
void tl_route_slowest(struct tl_query *query, struct tl_json *json);

/* Reads the parameters site and frame. Returns false, with nothing to release, if the request has been
 * refused. */
bool tl_query_subject(struct tl_query *query, struct tl_subject *subject);
/* Writes the figures of a subject's calls, and their distribution. */
void tl_json_write_durations(struct tl_json *json, const struct tl_capture *capture,
                             const struct tl_ranking *ranking);
/* Writes where a call is, and its values as text. */
void tl_json_write_call(struct tl_json *json, const struct tl_capture *capture,
                        const struct tl_finished_call *call);

#endif
