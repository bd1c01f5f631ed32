// reports FORMAT STEP...: takes the steps with every function hooked, and prints the report. The meter is a
// counter that each function advances by its own cost.
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <tickline/profiler.h>

#define KEPT __attribute__((noipa))
#define PLAYER(name, cost, ...)                                                                              \
    KEPT void name(long n);                                                                                  \
    KEPT void name(long n) {                                                                                 \
        counter += (cost);                                                                                   \
        __VA_ARGS__;                                                                                         \
        last = n;                                                                                            \
    }

static __thread uint64_t counter;
static __thread volatile long last;
static tickline_profiler *profiler;
static tickline_report *report;
static const char *label;
static atomic_bool done;

void Q(long n);
PLAYER(B, 3)
PLAYER(C, 4)
PLAYER(A, 2, C(0), B(0))
PLAYER(D, 7, C(0))
PLAYER(G, 5)
PLAYER(F, 4, G(0))
PLAYER(E, 3, F(0))
PLAYER(P, 1, if (n) Q(0))
PLAYER(Q, 2, P(0))
PLAYER(W, n)
PLAYER(R, 1, if (n) R(n - 1))
PLAYER(L, 1)
PLAYER(S, 1, A(0), report = tickline_profiler_report(profiler))
PLAYER(T, 1, W(n))

KEPT void oddly_named(long n) __asm__("\"odd<&'>\xff\"");
PLAYER(oddly_named, 1)

/* 2,048 links, each of which calls the next if asked to. */
enum { LINKS = 2048 };
static void (*const links[LINKS])(long n);
static __thread int next_link;
#define TWICE(each, name) each(name##0) each(name##1)
#define TIMES_8(each, name)                                                                                  \
    TWICE(each, name##00) TWICE(each, name##01) TWICE(each, name##10) TWICE(each, name##11)
#define TIMES_32(each, name)                                                                                 \
    TIMES_8(each, name##00) TIMES_8(each, name##01) TIMES_8(each, name##10) TIMES_8(each, name##11)
#define TIMES_128(each, name)                                                                                \
    TIMES_32(each, name##00) TIMES_32(each, name##01) TIMES_32(each, name##10) TIMES_32(each, name##11)
#define TIMES_512(each, name)                                                                                \
    TIMES_128(each, name##00) TIMES_128(each, name##01) TIMES_128(each, name##10) TIMES_128(each, name##11)
#define EACH_LINK(each)                                                                                      \
    TIMES_512(each, link_00) TIMES_512(each, link_01) TIMES_512(each, link_10) TIMES_512(each, link_11)

KEPT static void go_on(long n) {
    counter++;
    if (n) links[next_link++ % LINKS](n - 1);
}

#define DEFINE(name)                                                                                         \
    KEPT static void name(long n) {                                                                          \
        go_on(n);                                                                                            \
        last = n;                                                                                            \
    }
#define LIST(name) name,
#ifdef WITH_LINKS
EACH_LINK(DEFINE)
static void (*const links[LINKS])(long n) = {EACH_LINK(LIST)};
#endif

static uint64_t read_counter(void *data) {
    (void)data;
    return counter;
}

static void note_argument(const tickline_invocation *call, char *out, size_t size, void *data) {
    (void)data;
    snprintf(out, size, "%lu", tickline_invocation_argument(call, 0));
}

/* A long label leaves no NUL. */
static void note_label(const tickline_invocation *call, char *out, size_t size, void *data) {
    (void)call;
    (void)data;
    memcpy(out, label, strnlen(label, size));
}

static void *keep_busy(void *first) {
    for (long i = (long)first; !done; i++) {
        next_link = (int)(i * 7 % 64);
        go_on(1 + i % 5);
        T(i % 1000);
    }
    return NULL;
}

static void check_links_and_figures(const tickline_report *snapshot, unsigned thread) {
    for (const tickline_node *node = tickline_report_first_root(snapshot, thread); node;
         node = tickline_node_next(node)) {
        assert(node->depth == (node->parent ? node->parent->depth + 1 : 0));
        assert(!node->first_child || node->first_child->parent == node);
        assert(!node->next_sibling || node->next_sibling->total <= node->total);
        assert(node->worst <= node->total && (node->calls || !node->total));
    }
}

static void watch_busy_threads(void) {
    pthread_t threads[3];
    for (long i = 0; i < 3; i++) pthread_create(&threads[i], NULL, keep_busy, (void *)i);
    // A round counts only if there were calls since the last reset.
    for (int round = 0; round < 100; round += tickline_report_first_root(report, 0) != NULL) {
        if (round % 40 == 10 && tickline_report_first_root(report, 0)) tickline_profiler_reset(profiler);
        tickline_report_free(report);
        report = tickline_profiler_report(profiler);
        for (unsigned i = 0; i < tickline_report_thread_count(report); i++)
            check_links_and_figures(report, i);
    }
    done = true;
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void call_every_pair(void) {
    for (int first = 0; first < LINKS; first++) {
        for (int second = 1; second <= 20; second++) {
            next_link = first + second;
            links[first](1);
        }
    }
}

static const struct player {
    char letter;
    void (*function)(long n);
    tickline_inspector inspect;
} cast[] = {{'A', A, NULL},          {'B', B, NULL},          {'C', C, NULL},       {'D', D, NULL},
            {'E', E, NULL},          {'F', F, NULL},          {'G', G, NULL},       {'P', P, NULL},
            {'Q', Q, NULL},          {'S', S, NULL},          {'T', T, NULL},       {'O', oddly_named, NULL},
            {'W', W, note_argument}, {'R', R, note_argument}, {'L', L, note_label}, {0, NULL, NULL}};

/* A letter and its argument, or a word. After a +, it runs on a thread of its own. */
static void *take_step(void *words) {
    char *step = words;
    pthread_t thread;
    label = step + 1;
    if (step[0] == '+' && !pthread_create(&thread, NULL, take_step, step + 1)) pthread_join(thread, NULL);
    if (!strcmp(step, "deep")) go_on(LINKS);
    if (!strcmp(step, "wide")) call_every_pair();
    if (!strcmp(step, "busy")) watch_busy_threads();
    for (const struct player *player = cast; player->letter; player++)
        if (player->letter == step[0]) player->function(strtol(step + 1, NULL, 10));
    return NULL;
}

static void check_bad_input(void) {
    unsigned count = tickline_report_thread_count(report);
    assert(!tickline_report_first_root(report, count) && !tickline_report_thread_id(report, count));
    assert(!tickline_profiler_report(NULL) && !tickline_report_first_root(NULL, 0) &&
           !tickline_node_next(NULL));
    assert(tickline_report_print(NULL, TICKLINE_REPORT_XML, stdout) == -EINVAL);
    assert(tickline_report_print(report, TICKLINE_REPORT_XML, NULL) == -EINVAL);
    assert(tickline_report_print(report, (tickline_report_format)3, stdout) == -EINVAL);
    FILE *full = fopen("/dev/full", "w");
    assert(full && tickline_report_print(report, TICKLINE_REPORT_JSON, full) == -ENOSPC);
    fclose(full);
}

static void *take_report(void *unused) {
    if (!report) report = tickline_profiler_report(profiler);
    return unused;
}

int main(int argc, char **argv) {
    tickline_meter *meter = tickline_meter_new(read_counter, NULL);
    profiler = tickline_profiler_new();
    for (const struct player *player = cast; player->letter; player++)
        if (tickline_profiler_instrument_with_inspector(profiler, player->function, meter, player->inspect,
                                                        NULL))
            return 1;
    if (links[0] && tickline_profiler_instrument_matching(profiler, "link_*", meter, NULL, NULL) != LINKS)
        return 2;
    for (int i = 2; i < argc; i++) take_step(argv[i]);

    pthread_t thread;
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 32 << 10);
    if (pthread_create(&thread, &small_stack, take_report, NULL) || pthread_join(thread, NULL)) return 3;
    tickline_profiler_free(profiler);
    tickline_meter_free(meter);

    for (unsigned i = 0; i < tickline_report_thread_count(report); i++) check_links_and_figures(report, i);
    check_bad_input();
    tickline_report_format format = argv[1][0] == 'x' ? TICKLINE_REPORT_XML : TICKLINE_REPORT_TEXT;
    int result = tickline_report_print(report, argv[1][0] == 'j' ? TICKLINE_REPORT_JSON : format, stdout);
    tickline_report_free(report);
    return -result;
}
