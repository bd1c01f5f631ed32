/* The short phrases that the sentences and the tables of `why` share. Free each with tl_free. */
#ifndef TL_OUTPUT_WHY_PHRASES_H
#define TL_OUTPUT_WHY_PHRASES_H

#include "reader/analysis/why/link.h"

/* Adds to a list in `*text`, which starts as NULL. Frees `item`. */
void tl_append_phrase(char **text, const char *separator, char *item);

/* Shows a value, shortened to fit a table unless `is_whole`. */
char *tl_show_call_value(const struct tl_call_value *value, bool is_whole);
/* Lists at most `most` values, and whole ones if that is SIZE_MAX. Pointers and missing values are the first
 * to be left out. NULL if there are none. */
char *tl_list_call_values(const tl_call_values *values, size_t most);

/* The thread's name, or else its process's. It lives as long as the capture. */
const char *tl_thread_name(const struct tl_capture *capture, uint32_t thread);
/* Such as "janitor (4125)". */
char *tl_thread_phrase(const struct tl_capture *capture, uint32_t thread);
/* Such as "the process make (977)". */
char *tl_rival_phrase(const struct tl_capture *capture, const struct tl_rival *rival);
/* Such as `serve(path = "/admin")`; NULL if the link was in no span, or that would just repeat its culprit.
 */
char *tl_span_phrase(const struct tl_capture *capture, const struct tl_explanation *link);
/* Such as "fetch, called from get_order". The link must have a culprit. */
char *tl_culprit_phrase(const struct tl_explanation *link);
/* Such as " in cache_get", with a space in front; "" if there is no culprit. */
char *tl_place_phrase(const struct tl_explanation *link);

#endif
