// Loads a library from memory files, from a deleted file, and into a namespace of its own.
// build:
// build-shared: -shared -fPIC -DPLUGIN
// exit: 0
// calls: plugin_answer 5
#ifdef PLUGIN
int plugin_answer(int x) {
    return x * 1003 + 42;
}
#else
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static char plugin[4096];

static void use(void *library) {
    if (!library) exit(1);
    int (*answer)(int) = dlsym(library, "plugin_answer");
    printf("%d\n", answer(7));
}

static void use_copy(int copy, const char *folder) {
    char path[64];
    if (sendfile(copy, open(plugin, O_RDONLY), NULL, 1 << 30) <= 0) exit(2);
    snprintf(path, sizeof path, "%s/%d", folder, copy);
    use(dlopen(path, RTLD_NOW));
}

int main(int argc, char **argv) {
    snprintf(plugin, sizeof plugin, "%s.so", argv[argc - 1]);
    use_copy(memfd_create("plugin", 0), "/proc/self/fd");
    use_copy(memfd_create("plugin", 0), "/proc/thread-self/fd");
    use_copy(memfd_create("plugin", 0), "/dev/fd");
    int deleted = open("deleted.so", O_RDWR | O_CREAT, 0700);
    unlink("deleted.so");
    use_copy(deleted, "/proc/self/fd");
    use(dlmopen(LM_ID_NEWLM, plugin, RTLD_NOW));
}
#endif
