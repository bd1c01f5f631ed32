/* Prints how many objects it has got from the collector. Loads the library that it is given. */
// build: -lgc
// build-shared: -shared -fPIC -lgc
#include <dlfcn.h>
#include <gc.h>
#include <stdio.h>

int main(int argc, char **argv) {
    GC_INIT();
    void *aligned = NULL;
    int count = !GC_posix_memalign(&aligned, 64, 100);
    for (void *object = GC_malloc_many(32); object; object = GC_NEXT(object)) count++;
    printf("%d\n", count + (GC_malloc(10) != NULL));
    return argc > 1 && !dlopen(argv[1], RTLD_NOW);
}
