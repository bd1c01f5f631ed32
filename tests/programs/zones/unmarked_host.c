// Has no copy of the library, so the only one comes and goes with ./plugin.so.
#include <dlfcn.h>
#include <pthread.h>

static void *cycle(void *unused) {
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    ((void (*)(void))dlsym(plugin, "plugin_work"))();
    dlclose(plugin);
    return unused;
}

int main(void) {
    for (int turn = 0; turn < 3; turn++) {
        pthread_t thread;
        pthread_create(&thread, NULL, cycle, NULL);
        pthread_join(thread, NULL);
        cycle(NULL);
    }
}
