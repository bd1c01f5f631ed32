// A plugin whose VERSION shows. With HOOKS it has a profiler of its own, and leaves a hook in the C library.
#include <stdlib.h>
#include <tickline/profiler.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION 1
#endif

int plugin_update(void) {
#ifdef HOOKS
    static tickline_profiler *profiler;
    if (!profiler &&
        tickline_profiler_instrument(profiler = tickline_profiler_new(), unlink, tickline_meter_new_cycles()))
        abort();
#endif
    return getpid() > 0 ? VERSION : 0;
}
