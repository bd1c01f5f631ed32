// A tail-called dlopen finds a library through its caller's $ORIGIN; the library is this file, built as
// PROGRAM.so.
// build: -Wl,-rpath,$ORIGIN
// build-shared: -shared -fPIC -DPLUGIN
// exit: 0
// calls: open_plugin 1
// calls: plugin_answer 1
#ifdef PLUGIN
__attribute__((noipa)) int plugin_answer(int x) {
    return x * 1003 + 42;
}
#else
#include <dlfcn.h>
#include <stdio.h>

__attribute__((noipa)) void *open_plugin(const char *name) {
    return dlopen(name, RTLD_NOW);
}

int main(void) {
    void *library = open_plugin("tail_dlopen.so");
    if (!library) return 1;
    int (*answer)(int) = dlsym(library, "plugin_answer");
    printf("%d\n", answer(7));
}
#endif
