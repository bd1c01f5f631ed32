// Calls, totals and worst cases, where every function has a known cost.
#include "scene.h"

#include <sys/wait.h>

// clang-format off
KEPT void cast_b(void) { SPEND(3); }
KEPT void cast_c(void) { SPEND(4); }
KEPT void cast_a(void) { SPEND(2); cast_c(); cast_b(); }
KEPT void cast_d(void) { SPEND(7); cast_c(); }
KEPT void cast_g(void) { SPEND(5); }
KEPT void cast_f(void) { SPEND(4); cast_g(); }
KEPT void cast_e(void) { SPEND(3); cast_f(); }
void cast_q(void);
KEPT void cast_p(bool asked) { SPEND(1); if (asked) cast_q(); }
KEPT void cast_q(void) { SPEND(2); cast_p(false); }
KEPT void costs(long cost, const char *label) { SPEND(cost); }
KEPT void recurse(int n) { SPEND(1); if (n) recurse(n - 1); SPEND(0); }
void pong(int n);
KEPT void ping(int n) { SPEND(1); if (n) pong(n - 1); }
KEPT void pong(int n) { SPEND(1); if (n) ping(n - 1); }
KEPT void glob_one(void) { SPEND(42); }
KEPT void glob_two(void) { SPEND(48); }
KEPT void glob_three(void) { SPEND(50); }
KEPT void through(void (*function)(void)) { SPEND(100); function(); }
KEPT void release(void *block) { SPEND(7); free(block); }
KEPT void sort_two(int *pair, int (*order)(const void *, const void *)) { SPEND(1); qsort(pair, 2, 4, order); }
KEPT int compare(const void *left, const void *right) { SPEND(20); return 0; }
KEPT void reenter(void (*function)(void)) { SPEND(1); function(); SPEND(1); }
// clang-format on

// No room for a jump: two landing pads, or one byte with no padding near it.
void cramped(void);
#ifdef __aarch64__
__asm__(".text\n.p2align 2\n.globl cramped\n.type cramped, @function\n"
        "cramped: hint 34; hint 36; ret\n.size cramped, 12");
#else
__asm__(".text\n.type before, @function\nbefore: .fill 300, 1, 0xf8\n.size before, . - before\n"
        ".type cramped, @function\ncramped: ret\n.size cramped, 1\n"
        ".type after, @function\nafter: .fill 300, 1, 0xf8\nret\n.size after, . - after");
#endif

INSPECTOR(label) {
    snprintf(out, size, "%s", (const char *)tickline_invocation_argument(call, 1));
}

INSPECTOR(number) {
    snprintf(out, size, "%d", (int)tickline_invocation_argument(call, 0));
}

static void hook_cast(void) {
    EQUAL(tickline_profiler_instrument_matching(profiler, "cast_?", meter, NULL, NULL), 9);
}

SCENE(nothing) {
    hook_cast();
    EQUAL(tickline_profiler_thread_count(profiler), 0);
    FIGURES(0, cast_a, 0, 0, 0);
    TEXT(cast_a, "");
}

SCENE(once_and_again) {
    HOOK(costs);
    EQUAL(tickline_profiler_instrument(profiler, costs, tickline_meter_new_cycles()), -EEXIST);
    costs(1000, "");
    EQUAL(tickline_profiler_thread_count(profiler), 1);
    FIGURES(0, costs, 1, 1000, 1000);
    costs(1000, "");
    FIGURES(0, costs, 2, 2000, 1000);
}

static bool not_third(const char *name, void *data) {
    EQUAL(tickline_profiler_thread_count(data), 0);
    return strcmp(name, "glob_three") != 0;
}

SCENE(filter) {
    EQUAL(tickline_profiler_instrument_matching(profiler, "glob_*", meter, not_third, profiler), 2);
    glob_one(), glob_two(), glob_three();
    FIGURES(0, glob_one, 1, 42, 42), FIGURES(0, glob_two, 1, 48, 48), FIGURES(0, glob_three, 0, 0, 0);
}

SCENE(callees) {
    hook_cast();
    cast_a();
    FIGURES(0, cast_a, 1, 9, 9), FIGURES(0, cast_c, 1, 4, 4), FIGURES(0, cast_b, 1, 3, 3);
    cast_d();
    FIGURES(0, cast_d, 1, 11, 11), FIGURES(0, cast_c, 2, 8, 4);
    cast_e();
    FIGURES(0, cast_e, 1, 12, 12), FIGURES(0, cast_f, 1, 9, 9), FIGURES(0, cast_g, 1, 5, 5);
    cast_p(true);
    FIGURES(0, cast_p, 2, 4, 4), FIGURES(0, cast_q, 1, 3, 3);
    cast_q();
    FIGURES(0, cast_p, 3, 5, 4), FIGURES(0, cast_q, 2, 6, 3);
}

SCENE(worst_case) {
    INSPECT(costs, label, NULL);
    costs(0, "free");
    TEXT(costs, "");
    costs(1, "first"), costs(3, "second"), costs(2, "third");
    FIGURES(0, costs, 4, 6, 3);
    costs(3, "as bad");
    TEXT(costs, "second");
}

SCENE(recursion) {
    INSPECT(recurse, number, NULL);
    HOOK(ping), HOOK(pong);
    recurse(2);
    FIGURES(0, recurse, 3, 3, 3), TEXT(recurse, "2");
    recurse(4999);
    FIGURES(0, recurse, 5003, 5003, 5000), TEXT(recurse, "4999");
    ping(999);
    FIGURES(0, ping, 500, 1000, 1000), FIGURES(0, pong, 500, 999, 999);
}

SCENE(tail_calls) {
    HOOK(cast_e), HOOK(through), HOOK(release), HOOK(sort_two);
    for (int i = 0; i < 2; i++) {
        cast_e(), through(cast_d), through(glob_one), release(malloc(1)), sort_two((int[]){1, 2}, compare);
    }
    FIGURES(0, cast_e, 2, 24, 12), FIGURES(0, through, 4, 506, 142), FIGURES(0, release, 2, 14, 7);
    FIGURES(0, sort_two, 2, 42, 21);
    HOOK(cast_f), HOOK(cast_d);
    cast_e(), through(cast_d);
    FIGURES(0, cast_e, 3, 36, 12), FIGURES(0, cast_f, 1, 9, 9), FIGURES(0, cast_d, 1, 11, 11);
    FIGURES(0, through, 5, 617, 142);
}

SCENE(thread_order) {
    hook_cast();
    join(start(call_it, cast_a)), join(start(call_it, cast_d)), cast_b();
    EQUAL(tickline_profiler_thread_count(profiler), 3);
    FIGURES(0, cast_a, 1, 9, 9), FIGURES(0, cast_c, 1, 4, 4), FIGURES(0, cast_d, 0, 0, 0);
    FIGURES(1, cast_d, 1, 11, 11), FIGURES(1, cast_c, 1, 4, 4), FIGURES(2, cast_b, 1, 3, 3);
    EQUAL(tickline_profiler_thread_id(profiler, 2), gettid());
}

static void *cost_and_free(void *cost) {
    release(malloc(1));
    costs((long)cost, "");
    return NULL;
}

// The C library calls free on a thread after its destructors.
SCENE(threads_in_turn) {
    HOOK(costs), HOOK(free);
    for (long i = 0; i < 1100; i++) join(start(cost_and_free, (void *)i));
    unsigned count = tickline_profiler_thread_count(profiler);
    long next = 0;
    for (unsigned i = 0; i < count; i++) {
        if (tickline_profiler_thread_id(profiler, i) == (uint32_t)gettid()) continue;
        FIGURES(i, costs, 1, next, next);
        next++;
    }
    EQUAL(next, 1100);
    tickline_profiler_reset(profiler);
    long before = mapped_pages();
    for (long i = 0; i < 200; i++) join(start(cost_and_free, NULL));
    tickline_profiler_reset(profiler);
    CHECK(mapped_pages() - before < 200);
}

static pthread_barrier_t all_here;

static void meet(void) {
    cast_b();
    pthread_barrier_wait(&all_here);
    pthread_barrier_wait(&all_here);
    cast_c();
}

SCENE(threads_at_once) {
    static pthread_t threads[1100];
    pthread_barrier_init(&all_here, NULL, 1101);
    HOOK(cast_b);
    for (int i = 0; i < 1100; i++) threads[i] = start(call_it, meet);
    pthread_barrier_wait(&all_here);
    HOOK(cast_c);
    pthread_barrier_wait(&all_here);
    for (int i = 0; i < 1100; i++) join(threads[i]);
    EQUAL(tickline_profiler_thread_count(profiler), 1100);
    for (int i = 0; i < 1100; i++) FIGURES(i, cast_b, 1, 3, 3), FIGURES(i, cast_c, 1, 4, 4);
}

static void end_thread(void) {
    SPEND(10);
    pthread_exit(NULL);
}

static void enter_and_end(void) {
    reenter(end_thread);
}

SCENE(thread_ends_within) {
    HOOK(reenter);
    join(start(call_it, enter_and_end));
    FIGURES(0, reenter, 1, 11, 11);
}

static void remove_reenter(void) {
    EQUAL(tickline_profiler_remove(profiler, reenter), 0);
}

static void reset(void) {
    tickline_profiler_reset(profiler);
}

static void hook_reenter(void) {
    HOOK(reenter);
}

SCENE(remove_and_reset) {
    reenter(hook_reenter);
    FIGURES(0, reenter, 0, 0, 0);
    reenter(cast_b), reenter(remove_reenter), reenter(cast_b);
    FIGURES(0, reenter, 2, 5, 5);
    EQUAL(tickline_profiler_remove(profiler, reenter), -ENOENT);
    HOOK(reenter);
    reenter(cast_c);
    FIGURES(0, reenter, 3, 11, 6);
    reenter(reset);
    EQUAL(tickline_profiler_thread_count(profiler), 0);
    reenter(cast_b);
    FIGURES(0, reenter, 1, 5, 5);
}

SCENE(several_profilers) {
    tickline_profiler *other = tickline_profiler_new();
    HOOK(cast_a), HOOK(cast_b);
    EQUAL(tickline_profiler_instrument(other, cast_a, meter), 0);
    cast_a();
    tickline_profiler_reset(profiler);
    cast_a();
    FIGURES(0, cast_a, 1, 9, 9);
    tickline_profiler_free(profiler);
    profiler = other;
    cast_a();
    FIGURES(0, cast_a, 3, 27, 9), FIGURES(0, cast_b, 0, 0, 0);
}

static pid_t child;

static void split(void) {
    child = fork();
}

SCENE(forks) {
    HOOK(reenter);
    reenter(split);
    HOOK(cast_b);
    cast_b();
    join(start(call_it, cast_b));
    FIGURES(0, reenter, 1, 2, 2), FIGURES(0, cast_b, 1, 3, 3), FIGURES(1, cast_b, 1, 3, 3);
    EQUAL(tickline_profiler_thread_id(profiler, 0), gettid());
    int status = 0;
    if (child) EQUAL(waitpid(child, &status, 0), child);
    EQUAL(status, 0);
}

// Their addresses are those of PLT entries in a program that is not position-independent.
SCENE(library_functions) {
    size_t (*volatile length)(const char *) = strlen;
    char *(*volatile find)(const char *, int) = strrchr;
    void (*volatile sort)(void *, size_t, size_t, __compar_fn_t) = qsort;
    HOOK(length), HOOK(sort);
    CHECK(tickline_profiler_instrument_matching(profiler, "strrchr", meter, NULL, NULL) > 0);
    EQUAL(length("four") + length("two"), 7);
    sort((int[]){1, 2}, 2, 4, compare);
    EQUAL(*find("ab", 'b'), 'b');
    FIGURES(0, length, 2, 0, 0), FIGURES(0, sort, 1, 20, 20);
    EQUAL(tickline_profiler_unmeasured_count(profiler, 0, length), 0);
#ifdef __PIE__
    EQUAL(CALLS(0, find), 1);
#endif
}

SCENE(keeps_no_descriptor) {
    int first_free = dup(0);
    close(first_free);
    HOOK(cast_b);
    for (int i = 0; i < 20; i++) EQUAL(dup(0), first_free + i);
    HOOK(qsort);
}

INSPECTOR(fill) {
    memset(out, 0xff, size);
}

SCENE(bad_input) {
    static int data;
    void *not_code[] = {
        &data, &(int){0}, malloc(1), (void *)1, (void *)-1, "text", (char *)glob_one + (rounds + 1)};
    for (size_t i = 0; i < sizeof not_code / sizeof *not_code; i++) {
        EQUAL(tickline_profiler_instrument(profiler, not_code[i], meter), -ENOTSUP);
        EQUAL(tickline_profiler_remove(profiler, not_code[i]), -ENOENT);
        FIGURES(0, not_code[i], 0, 0, 0);
    }
    EQUAL(tickline_profiler_instrument(profiler, cramped, meter), -ENOTSUP);
    CHECK(*tickline_profiler_refusal(profiler));
    cramped();
    EQUAL(tickline_profiler_instrument(profiler, tickline_profiler_reset, meter), -ENOTSUP);
    EQUAL(tickline_profiler_instrument(profiler, NULL, meter), -EINVAL);
    EQUAL(tickline_profiler_instrument(profiler, cast_a, NULL), -EINVAL);
    EQUAL(tickline_profiler_instrument(NULL, cast_a, meter), -EINVAL);
    EQUAL(tickline_profiler_instrument_matching(profiler, NULL, meter, NULL, NULL), -EINVAL);
    EQUAL(tickline_profiler_instrument_matching(profiler, "no_such_*", meter, NULL, NULL), 0);
    CHECK(!tickline_meter_new(NULL, NULL) && errno == EINVAL);
    CHECK(!tickline_meter_new_calls(not_code, 1) && errno == ENOTSUP);
    INSPECT(cast_b, fill, fill);
    cast_b();
    char text[4];
    EQUAL(tickline_profiler_worst_info(profiler, 0, cast_b, text, sizeof text), TICKLINE_INFO_SIZE - 1);
    EQUAL(strlen(text), 3);
    EQUAL(tickline_profiler_worst_info(profiler, 0, cast_b, NULL, 0), TICKLINE_INFO_SIZE - 1);
    EQUAL(tickline_profiler_worst_info(profiler, 1, cast_b, text, sizeof text), 0);
    FIGURES(1, cast_b, 0, 0, 0), FIGURES(-1U, cast_b, 0, 0, 0), FIGURES(0, NULL, 0, 0, 0);
    int made = 1;
    while (tickline_profiler_new()) made++;
    EQUAL(made, 256);
}
