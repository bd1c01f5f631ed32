// build-shared: -shared -fPIC -DLIBRARY
// A stand-in for a Unity player and its GameAssembly.so. Usage: player LIBRARY; with none it must be linked
// to one. -DRELEASE leaves the profiler interface out, as a build without it does.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#ifdef LIBRARY
struct type {
    const char *space, *name;
};
struct method {
    const struct type *type;
    const char *name;
};

static struct {
    void *own;
    int events;
    void (*shutdown)(void *), (*enter)(void *, const void *), (*leave)(void *, const void *);
    void (*allocation)(void *, void *, const void *);
    void (*gc)(void *, int, int), (*resize)(void *, int64_t), (*fileio)(void *, int, int);
    void (*start)(void *, unsigned long), (*end)(void *, unsigned long);
} profiler;

#ifndef RELEASE
void il2cpp_profiler_install(void *own, void *shutdown) {
    profiler.own = own, profiler.shutdown = shutdown;
}
void il2cpp_profiler_set_events(int events) {
    profiler.events = events;
}
void il2cpp_profiler_install_enter_leave(void *enter, void *leave) {
    profiler.enter = enter, profiler.leave = leave;
}
void il2cpp_profiler_install_allocation(void *allocation) {
    profiler.allocation = allocation;
}
void il2cpp_profiler_install_gc(void *gc, void *resize) {
    profiler.gc = gc, profiler.resize = resize;
}
void il2cpp_profiler_install_fileio(void *fileio) {
    profiler.fileio = fileio;
}
void il2cpp_profiler_install_thread(void *start, void *end) {
    profiler.start = start, profiler.end = end;
}
#endif

const char *il2cpp_method_get_name(const struct method *method) {
    return method->name;
}
const void *il2cpp_method_get_declaring_type(const struct method *method) {
    return method->type;
}
const char *il2cpp_class_get_name(const struct type *type) {
    return type->name;
}
const char *il2cpp_class_get_namespace(const struct type *type) {
    return type->space;
}
const char *il2cpp_class_get_assemblyname(const struct type *type) {
    return type ? "Assembly-CSharp" : NULL;
}
uint32_t il2cpp_object_get_size(const uint32_t *object) {
    return *object;
}
int il2cpp_init(const char *domain) {
    return *domain == 'R';
}
void il2cpp_shutdown(void) {
    if (profiler.shutdown) profiler.shutdown(profiler.own);
}

#define TELL(bit, callback, ...)                                                                             \
    if (profiler.events >> (bit)&1) profiler.callback(profiler.own, __VA_ARGS__)

static void *job(void *unused) {
    TELL(9, start, pthread_self());
    TELL(9, end, pthread_self());
    return unused;
}

void play(void) {
    static const struct type player = {"Game", "Player"}, bullet = {"", "Bullet"};
    static const struct method update = {&player, "Update"}, fire = {&player, "Fire"};
    static const int phases[] = {0, 6, 7, 1, 2, 8, 9, 3, 4, 5};
    for (int frame = 0; frame < 60; frame++) {
        TELL(12, enter, &update);
        for (uint32_t shot = 0, object = 48; shot < 3; shot++) {
            TELL(12, enter, &fire);
            TELL(7, allocation, &object, &bullet);
            TELL(12, leave, &fire);
        }
        for (int i = 0; i < 10 && frame % 30 == 0; i++) TELL(8, gc, phases[i], 0);
        TELL(12, leave, &update);
    }
    TELL(8, resize, 1 << 20);
    char bytes[500] = "";
    int zeros = open("/dev/zero", O_RDWR);
    if (write(zeros, bytes, 11) == 11) TELL(20, fileio, 0, 11);
    if (read(zeros, bytes, 500) == 500) TELL(20, fileio, 1, 500);
    pthread_t thread;
    pthread_create(&thread, NULL, job, NULL);
    pthread_join(thread, NULL);
}

// The search must start after this library, and so finds nothing.
int finds_itself(void) {
    return dlsym(RTLD_NEXT, "play") != NULL;
}
#else
__attribute__((weak)) int il2cpp_init(const char *domain);

int main(int count, char **words) {
    void *library = count > 1 ? dlopen(words[1], RTLD_NOW) : RTLD_DEFAULT;
    int (*init)(const char *) = count > 1 ? dlsym(library, "il2cpp_init") : (void *)il2cpp_init;
    printf("%d ", init("Root Domain"));
    ((void (*)(void))dlsym(library, "play"))();
    ((void (*)(void))dlsym(library, "il2cpp_shutdown"))();
    printf("%d\n", ((int (*)(void))dlsym(library, "finds_itself"))());
}
#endif
