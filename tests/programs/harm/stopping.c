/* For blocked_calls.c. Each change of the hooks stops the other threads, also as a plugin is unloaded. */
#include <stdlib.h>
#include <tickline/profiler.h>

static tickline_profiler *profiler;

__attribute__((noipa)) static long triple(long number) {
    return 3 * number + rand() % 1;
}

__attribute__((destructor)) static void unhook(void) {
    if (profiler) tickline_profiler_free(profiler);
}

void hook_and_unhook(void);

void hook_and_unhook(void) {
    unhook();
    profiler = tickline_profiler_new();
    if (tickline_profiler_instrument(profiler, triple, tickline_meter_new_cycles()) || triple(1) != 3 ||
        tickline_profiler_call_count(profiler, 0, triple) != 1)
        abort();
}
