// Subscribers to <tickline/runtime.h>, which print what they hear. Usage: subscribers SCENE
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickline/il2cpp.h>

#define CHECK(condition)                                                                                     \
    if (!(condition)) exit((fprintf(stderr, "line %d: %s\n", __LINE__, #condition), 1))

static tickline_runtime vm = {.name = "vm"};

static void print_enter(void *data, tickline_runtime *runtime, const void *method) {
    printf("%s+%s ", (char *)data, tickline_method_name(runtime, method));
}

static void print_leave(void *data, tickline_runtime *runtime, const void *method,
                        tickline_leave_reason how) {
    printf("%s-%s/%d ", (char *)data, tickline_method_name(runtime, method), how);
}

static void print_code(void *data, tickline_runtime *runtime, const void *method, const void *code,
                       size_t size) {
    printf("%s:%s@%p+%zu ", (char *)data, tickline_method_name(runtime, method), code, size);
}

static void print_shutdown(void *data, tickline_runtime *runtime) {
    printf("%s:%s-ends ", (char *)data, runtime->name);
}

static int add_printer(char *name, uint32_t mask) {
    return tickline_subscribe(&(tickline_subscriber){
        sizeof(tickline_subscriber), name, mask, .method_entered = print_enter, .method_left = print_leave,
        .code_compiled = print_code, .shutdown = print_shutdown});
}

static void report_everything(void) {
    tickline_method_enter(&vm, "f");
    tickline_method_leave(&vm, "f", TICKLINE_TAIL_CALLED);
    tickline_object_allocated(&vm, (void *)16, "T", 8);
    tickline_gc_event(&vm, TICKLINE_GC_RESTARTED, 2);
    tickline_heap_resized(&vm, 4096, 1);
    tickline_file_io(&vm, TICKLINE_FILE_READ, 1ULL << 40, NULL, 0);
    tickline_thread_started(&vm, 5, NULL);
    tickline_thread_ended(&vm, 5);
    tickline_code_compiled(&vm, "f", (void *)32, 4);
    tickline_runtime_shutdown(&vm);
}

static void order(void) {
    CHECK(!TL_RUNTIME_WANTS(TICKLINE_ALL_EVENTS) && !tickline_method_wanted(&vm, "f"));
    int a = add_printer("a", TICKLINE_METHODS), b = add_printer("b", TICKLINE_METHODS);
    CHECK(TL_RUNTIME_WANTS(TICKLINE_METHODS) && !TL_RUNTIME_WANTS(TICKLINE_FILES));
    CHECK(tickline_method_wanted(&vm, "f") && !tickline_unsubscribe(a));
    int c = add_printer("c", TICKLINE_METHODS), d = add_printer("d", 0);
    int mute =
        tickline_subscribe(&(tickline_subscriber){sizeof(tickline_subscriber), .mask = TICKLINE_ALL_EVENTS});
    CHECK(!tickline_subscriber_set_mask(d, TICKLINE_COMPILATIONS));
    report_everything();
    CHECK(!tickline_unsubscribe(b) && !tickline_unsubscribe(c) && !tickline_unsubscribe(d));
    CHECK(!tickline_unsubscribe(mute) && !TL_RUNTIME_WANTS(TICKLINE_ALL_EVENTS));
    CHECK(tickline_unsubscribe(a) == -ENOENT && tickline_subscriber_set_mask(0, 1) == -ENOENT);
    CHECK(tickline_subscribe(NULL) == -EINVAL && tickline_subscribe(&(tickline_subscriber){0}) == -EINVAL);
    tickline_subscriber newer[2] = {{.size = sizeof newer}, {.size = 1}};
    CHECK(tickline_subscribe(newer) == -E2BIG);
}

static int leaver;

static void leave_and_add(void *data, tickline_runtime *runtime, const void *method) {
    print_enter(data, runtime, method);
    CHECK(!tickline_unsubscribe(leaver) && add_printer("new", TICKLINE_METHODS) > 0);
}

static void from_callback(void) {
    leaver = tickline_subscribe(&(tickline_subscriber){sizeof(tickline_subscriber), "leaver",
                                                       TICKLINE_METHODS, .method_entered = leave_and_add});
    add_printer("b", TICKLINE_METHODS);
    tickline_method_enter(&vm, "f");
    tickline_method_enter(&vm, "g");
}

enum { REPORTERS = 3, REPORTS = 10000, STEADY = 100 };

struct listener {
    int rank;
    atomic_bool is_gone;
    atomic_long heard;
};

static __thread int last_rank;
static atomic_int running = REPORTERS;

static void hear(void *data, tickline_runtime *runtime, const void *method) {
    struct listener *listener = data;
    CHECK(runtime == &vm && method && !listener->is_gone && listener->rank > last_rank);
    last_rank = listener->rank;
    listener->heard++;
}

static int add_listener(struct listener *listener) {
    static int rank;
    listener->rank = ++rank;
    listener->is_gone = false;
    return tickline_subscribe(&(tickline_subscriber){sizeof(tickline_subscriber), listener, TICKLINE_METHODS,
                                                     .method_entered = hear});
}

static void *report(void *unused) {
    for (int i = 0; i < REPORTS; i++) {
        last_rank = 0;
        tickline_method_enter(&vm, "f");
        tickline_method_leave(&vm, "f", TICKLINE_RETURNED);
    }
    running--;
    return unused;
}

// Those that stay hear every report once and in order, and none hears any after it has left.
static void churn(void) {
    static struct listener steady[STEADY], fickle[STEADY];
    int ids[STEADY];
    for (int i = 0; i < STEADY; i++) {
        ids[i] = add_listener(&fickle[i]);
        add_listener(&steady[i]);
    }
    pthread_t threads[REPORTERS];
    for (int i = 0; i < REPORTERS; i++) pthread_create(&threads[i], NULL, report, NULL);
    for (int i = 0; running; i = (i + 1) % STEADY) {
        CHECK(!tickline_unsubscribe(ids[i]));
        fickle[i].is_gone = true;
        CHECK(!tickline_subscriber_set_mask(ids[(i + 1) % STEADY], i % 2));
        ids[i] = add_listener(&fickle[i]);
    }
    for (int i = 0; i < REPORTERS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < STEADY; i++) CHECK(steady[i].heard == steady[0].heard);
    printf("%ld\n", (long)steady[0].heard);
}

static void on_method(void *own, const void *method) {
    printf("%s:%s ", (char *)own, (const char *)method);
}

static void on_object(void *own, void *object, void *type) {
    printf("%s:%s@%p ", (char *)own, (char *)type, object);
}

static void on_pair(void *own, int first, int second) {
    printf("%s:%d,%d ", (char *)own, first, second);
}

static void on_size(void *own, int64_t size) {
    printf("%s:%lld ", (char *)own, (long long)size);
}

static void on_thread(void *own, unsigned long id) {
    printf("%s:t%lu ", (char *)own, id);
}

static void on_end(void *own) {
    printf("%s:end ", (char *)own);
}

static void il2cpp_style(void) {
    tickline_il2cpp_set_events(-1);
    tickline_il2cpp_install_enter_leave(on_method, on_method);
    tickline_il2cpp_install("a", on_end);
    tickline_il2cpp_install_enter_leave(on_method, NULL);
    tickline_il2cpp_install_gc(NULL, on_size);
    tickline_il2cpp_install_allocation(on_object);
    tickline_il2cpp_set_events(1 << 12 | 1 << 8);
    tickline_il2cpp_install("b", NULL);
    tickline_il2cpp_set_events(1 << 7 | 1 << 8 | 1 << 9 | 1 << 20);
    tickline_il2cpp_install_allocation(on_object);
    tickline_il2cpp_install_gc(on_pair, NULL);
    tickline_il2cpp_install_fileio(on_pair);
    tickline_il2cpp_install_thread(on_thread, on_thread);
    report_everything();
}

int main(int count, char **words) {
    CHECK(count == 2);
    if (!strcmp(words[1], "order")) order();
    if (!strcmp(words[1], "callback")) from_callback();
    if (!strcmp(words[1], "churn")) churn();
    if (!strcmp(words[1], "il2cpp")) il2cpp_style();
}
