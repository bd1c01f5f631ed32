/* Loads one.so and two.so in turn, 40 times each, and calls them on its own thread and a passing one. With
 * `overlap` it loads the next before it unloads the last; otherwise each takes the name game.so. With `dump`
 * the last writes a capture. Prints by how many KiB it has grown since the tenth. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int (*update)(void);

static void *check(void *version) {
    if (update() != (long)version) exit(3);
    return NULL;
}

static long size(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (fscanf(file, "%ld", &pages) != 1) exit(1);
    fclose(file);
    return pages * (getpagesize() >> 10);
}

int main(int argc, char **argv) {
    int overlaps = !strcmp(argv[1], "overlap");
    void *last = NULL;
    long before = 0;
    for (long turn = 0; turn < 80; turn++) {
        const char *path = turn % 2 ? "./two.so" : "./one.so";
        if (last && !overlaps) dlclose(last);
        unlink("game.so");
        if (link(path, "game.so")) return 1;
        void *plugin = dlopen(overlaps ? path : "./game.so", RTLD_NOW);
        if (!plugin) return puts(dlerror()), 2;
        if (last && overlaps) dlclose(last);
        last = plugin;
        update = (int (*)(void))dlsym(plugin, "plugin_update");
        check((void *)(1 + turn % 2));
        pthread_t thread;
        pthread_create(&thread, NULL, check, (void *)(1 + turn % 2));
        pthread_join(thread, NULL);
        if (turn == 9) before = size();
    }
    printf("%ld\n", size() - before);
    return argc > 2 && ((int (*)(void))dlsym(last, "plugin_dump"))();
}
