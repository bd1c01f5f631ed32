// Threads load and unload one library, whose constructor and destructor make calls, while another thread
// runs.
// build:
// build-shared: -shared -fPIC -DPLUGIN
// exit: 0
// calls: use_plugin 30
// calls: plugin_work 3000
#ifdef PLUGIN
static volatile unsigned long factor;

__attribute__((noipa)) static void set_factor(unsigned long value) {
    factor = value;
}
__attribute__((constructor)) static void load(void) {
    set_factor(1003);
}
__attribute__((destructor)) static void unload(void) {
    set_factor(0);
}
__attribute__((noipa)) unsigned long plugin_work(unsigned long x) {
    return x * factor + 1;
}
#else
#include "mix.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static char path[4096];
static atomic_ulong total, finished;

__attribute__((noipa)) void use_plugin(void) {
    void *library = dlopen(path, RTLD_LAZY);
    unsigned long (*work)(unsigned long) = dlsym(library, "plugin_work");
    for (int i = 0; i < 100; i++) total += work(i);
    dlclose(library);
}

static void *loader(void *unused) {
    for (int i = 0; i < 10; i++) use_plugin();
    finished++;
    return unused;
}

int main(int argc, char **argv) {
    snprintf(path, sizeof path, "%s.so", argv[0]);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, loader, NULL);
    for (; finished < 3; usleep(10)) mix_times(argc, 1000);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    printf("%lu\n", total);
}
#endif
