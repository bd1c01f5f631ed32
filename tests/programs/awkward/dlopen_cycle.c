// Loads and unloads a library twenty times; the library is this file, built as PROGRAM.so.
// build:
// build-shared: -shared -fPIC -DPLUGIN
// exit: 0
// calls: cycle 20
// calls: plugin_init 20
// calls: plugin_work 2000
#ifdef PLUGIN
static volatile unsigned long state;

__attribute__((constructor, noipa)) static void plugin_init(void) {
    state = 42;
}
__attribute__((noipa)) unsigned long plugin_work(unsigned long x) {
    return x * 31 + state++;
}
#else
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noipa)) unsigned long cycle(const char *path, unsigned long sum) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) exit(1);
    unsigned long (*work)(unsigned long) = dlsym(library, "plugin_work");
    for (int i = 0; i < 100; i++) sum = work(sum);
    dlclose(library);
    return sum;
}

int main(int argc, char **argv) {
    (void)argc;
    char path[4096];
    snprintf(path, sizeof path, "%s.so", argv[0]);
    unsigned long sum = 0;
    for (int i = 0; i < 20; i++) sum = cycle(path, sum);
    printf("%lu\n", sum);
}
#endif
