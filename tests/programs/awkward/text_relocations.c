// Loads a library whose code the loader rewrites.
// processor: x86_64
// build:
// build-shared: -shared -fno-pic -mcmodel=large -Wl,-z,notext -DPLUGIN
// exit: 0
// calls: main 1
// calls-or-refused: plugin_answer 1
#ifdef PLUGIN
int plugin_base = 42;

int plugin_answer(int x) {
    return x + plugin_base;
}
#else
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    char plugin[4096];
    snprintf(plugin, sizeof plugin, "%s.so", argv[argc - 1]);
    void *library = dlopen(plugin, RTLD_NOW);
    if (!library) return 77;
    int (*answer)(int) = dlsym(library, "plugin_answer");
    printf("%d\n", answer(7));
}
#endif
