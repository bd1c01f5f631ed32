// A runtime that reports through <tickline/runtime.h>. Usage: engine SCENE [dump]
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <tickline/runtime.h>
#include <tickline/tickline.h>
#include <unistd.h>

struct handle {
    const char *name;
    int described;
};

static void describe(const void *handle, tickline_description *description, void *data) {
    struct handle *own = (struct handle *)handle;
    own->described++;
    snprintf(description->name, sizeof description->name, "%s", own->name);
    snprintf(description->file, sizeof description->file, "%s", (const char *)data);
}

static tickline_runtime vm = {"vm", describe, describe, "scripts/game.vm", NULL};
static struct handle outer = {"outer", 0}, inner = {"inner(int)", 0}, tree = {"Tree", 0};

// They return before the method ends, as an interpreter's do.
__attribute__((noipa)) void enter(struct handle *method) {
    if (TL_RUNTIME_WANTS(TICKLINE_METHODS)) tickline_method_enter(&vm, method);
}

__attribute__((noipa)) void leave(struct handle *method) {
    if (TL_RUNTIME_WANTS(TICKLINE_METHODS)) tickline_method_leave(&vm, method, TICKLINE_RETURNED);
}

__attribute__((noipa)) void leaf(void) {
    TL_ZONE("scoped");
    enter(&inner);
    leave(&inner);
}

static void nesting(void) {
    static tickline_site loose = {"loose", __FILE__, __LINE__, 0, TICKLINE_SITE_ZONE, TICKLINE_ON, NULL};
    for (int i = 0; i < 1000; i++) {
        enter(&outer);
        leaf();
        tickline_zone_begin(&loose, loose.name);
        enter(&inner);
        leave(&inner);
        tickline_zone_end();
        leave(&outer);
    }
    printf("%d %d\n", outer.described, inner.described);
}

static void errors(void) {
    static jmp_buf handler;
    for (volatile int i = 0; i < 10; i++) {
        enter(&outer);
        if (!setjmp(handler)) {
            enter(&inner);
            enter(&inner);
            longjmp(handler, 1);
        }
        leave(&outer);
    }
    for (int i = 0; i < 3; i++) leave(&inner);
    tickline_method_enter(&vm, NULL);
    tickline_method_leave(NULL, &outer, TICKLINE_THREW);
}

static void reuse(void) {
    enter(&outer);
    leave(&outer);
    tickline_runtime_forget(&vm, &outer);
    outer.name = "successor";
    enter(&outer);
    leave(&outer);
}

static void processes(void) {
    pid_t child = fork();
    enter(&outer);
    leave(&outer);
    if (!child) _exit(0);
    waitpid(child, NULL, 0);
}

static void *named_thread(void *name) {
    tickline_thread_started(&vm, 7, (const char *)name);
    tickline_thread_ended(&vm, 7);
    return NULL;
}

static void the_rest(void) {
    for (size_t i = 1; i <= 100; i++) tickline_object_allocated(&vm, (void *)(i * 16), &tree, i);
    for (int i = 0; i < 3; i++) {
        tickline_gc_event(&vm, TICKLINE_GC_STOPPING, 1);
        tickline_gc_event(&vm, TICKLINE_GC_START, 1);
        usleep(2000);
        tickline_gc_event(&vm, TICKLINE_GC_END, 1);
        tickline_gc_event(&vm, TICKLINE_GC_RESTARTED, 1);
    }
    tickline_gc_event(&vm, TICKLINE_GC_RESTARTED, 1);
    tickline_gc_event(&vm, (tickline_gc_step)15, 1);
    tickline_heap_resized(&vm, 4096, 100);
    tickline_file_io(&vm, TICKLINE_FILE_READ, 300, "level.dat", tickline_now());
    tickline_file_io(&vm, TICKLINE_FILE_WRITE, 20, NULL, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, named_thread, (void *)"mixer");
    pthread_join(thread, NULL);
    tickline_runtime_shutdown(&vm);
}

int main(int count, char **words) {
    if (count > 2) tickline_set_enabled(true);
    if (!strcmp(words[1], "nesting")) nesting();
    if (!strcmp(words[1], "errors")) errors();
    if (!strcmp(words[1], "reuse")) reuse();
    if (!strcmp(words[1], "processes")) processes();
    if (!strcmp(words[1], "rest")) the_rest();
    return count > 2 ? tickline_dump("capture.tick") : 0;
}
