// build: -rdynamic
// Exports what every Mono does, but not the profiler interface. With an argument, it loads the profiler as
// Mono would.
#include <dlfcn.h>
#include <stddef.h>

void mono_jit_init(void) {}

int main(int count, char **words) {
    if (count > 1) ((void (*)(const char *))dlsym(NULL, "mono_profiler_init_tickline"))(words[1]);
}
