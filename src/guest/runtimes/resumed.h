/* A coroutine's or generator's call ends where it first yields. Each later stretch is a span of its own,
 * called "NAME(resumed)", so that calls stay exact and no span includes time for which it was suspended.
 * Patterns take the suffix for parameters, so one that picks the method picks these too. */
#ifndef TL_GUEST_RUNTIMES_RESUMED_H
#define TL_GUEST_RUNTIMES_RESUMED_H

#include <string.h>
#include <tickline/runtime.h>

static inline void tl_describe_resumed(const void *method, tickline_description *description, void *data) {
    tickline_runtime *runtime = data;
    runtime->describe_method(method, description, runtime->data);
    strncat(description->name, "(resumed)", TICKLINE_MAX_NAME - strlen(description->name));
}

/* Takes the handles of `runtime`. */
#define TL_RESUMED_RUNTIME(text, runtime)                                                                    \
    { .name = (text), .describe_method = tl_describe_resumed, .data = (runtime) }

#endif
