/* The capture's notes on its functions: why calls are unfinished, and which functions are twins. Twins share
 * one copy of their code, so they cannot be told apart. */
#ifndef TL_READER_ANALYSIS_COMBINED_REMARKS_H
#define TL_READER_ANALYSIS_COMBINED_REMARKS_H

#include "reader/analysis/common/warnings.h"
#include "reader/analysis/stacks/stack_functions.h"

/* The strings live as long as the capture. Release it with TL_RELEASE. */
typedef TL_ARRAY(const char *) tl_remarks;

/* The names of the functions whose calls, or samples, count as this one's. */
tl_remarks tl_site_twins(const struct tl_capture *capture, uint32_t site);
tl_remarks tl_function_twins(const struct tl_capture *capture, const struct tl_stack_function *function);
/* Whether the calls of a function of that name count as the site's. */
bool tl_is_twin_of_site(const struct tl_capture *capture, uint32_t site, const char *name);
/* Says in at least one sentence why a site has unfinished calls. `partial` comes from its tl_site_stats. */
tl_remarks tl_unfinished_reasons(const struct tl_capture *capture, uint32_t site, bool partial);

/* These take ownership of `name`, and return it with the names of its twins, if any. Free with tl_free. */
char *tl_name_with_twins(char *name, const char **twins, size_t count);
char *tl_name_with_site_twins(char *name, const struct tl_capture *capture, uint32_t site);

/* Warns once if a span or a sampled function of that name has twins. `name` may be NULL. */
void tl_warn_about_twins(struct tl_warnings *warnings, const struct tl_capture *capture, const char *name);

#endif
