// What inspectors see, what they may do, and what each meter reads.
// build: -fno-builtin -Wno-psabi
#include "scene.h"

#ifdef __aarch64__
#include <arm_sve.h>
#define IN_REGISTERS 8
#else
#include <immintrin.h>
#define IN_REGISTERS 6
#endif
#include <time.h>

#define ARGUMENT(index) (long)tickline_invocation_argument(call, index)
#define DOUBLE(index) tickline_invocation_double_argument(call, index)
#define AVX __attribute__((noipa, target("avx")))
#define AVX512 __attribute__((noipa, target("avx512f")))

static void *returns_to;

KEPT long integers(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
    SPEND(1);
    returns_to = __builtin_return_address(0);
    return a + b + c + d + e + f + g + h + i + j;
}

KEPT double doubles(double a, float b, double c, double d, double e, double f, double g, double h, double i) {
    SPEND(1);
    return a + b + c + d + e + f + g + h + i;
}

KEPT long double extended(long double x) {
    SPEND(1);
    return x * 3;
}

INSPECTOR(see_integers) {
    EQUAL(tickline_invocation_thread_id(call), gettid());
    EQUAL(tickline_invocation_function(call), integers);
    EQUAL(tickline_invocation_stack_word(call, 1), IN_REGISTERS + 2);
    for (unsigned i = 0; i < 10; i++) out += sprintf(out, "%ld ", ARGUMENT(i));
}

INSPECTOR(see_result) {
    EQUAL(tickline_invocation_return_address(call), returns_to);
    sprintf(out + strlen(out), "= %ld", (long)tickline_invocation_result(call));
}

INSPECTOR(see_doubles) {
    sprintf(out, "%g %g %g %g ", DOUBLE(0), tickline_invocation_float_argument(call, 1), DOUBLE(7),
            DOUBLE(8));
}

INSPECTOR(see_double_result) {
    sprintf(out + strlen(out), "= %g", tickline_invocation_double_result(call));
}

SCENE(arguments_and_results) {
    INSPECT(integers, see_integers, see_result);
    INSPECT(doubles, see_doubles, see_double_result);
    EQUAL(integers(-1, 2, 3, 4, 5, 6, 7, 8, 9, 10), 53);
    CHECK(doubles(0.5, 1.5F, 1, 1, 1, 1, 1, 8.25, 9.5) == 24.75);
    TEXT(integers, "-1 2 3 4 5 6 7 8 9 10 = 53");
    TEXT(doubles, "0.5 1.5 8.25 9.5 = 24.75");
}

INSPECTOR(meddle) {
    free(calloc(1, 1000));
    snprintf(out, size, "%Lg %g", extended(2), doubles(1, 1, 1, 1, 1, 1, 1, 1, 1));
    SPEND(-2);
    errno = EDOM;
#ifdef __aarch64__
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,16,31\nmovi v\\n\\().16b, 255\n.endr");
#else
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7\nvcmptrueps %ymm\\n, %ymm\\n, %ymm\\n\n.endr");
    if (__builtin_cpu_supports("avx512f"))
        __asm__ volatile(".irp n, 0,1,2,16,31\nvpternlogd $255, %zmm\\n, %zmm\\n, %zmm\\n\n.endr");
#endif
}

static uint64_t read_and_meddle(void *data) {
    meddle(NULL, (char[32]){0}, 32, data);
    return spent;
}

SCENE(meddling) {
    meter = tickline_meter_new(read_and_meddle, NULL);
    HOOK(calloc);
    INSPECT(doubles, meddle, meddle);
    INSPECT(extended, meddle, meddle);
    errno = ERANGE;
    CHECK(doubles(1, 2, 3, 4, 5, 6, 7, 8, 9) == 45 && extended(0.5L) == 1.5L);
    EQUAL(errno, ERANGE);
    FIGURES(0, doubles, 1, 1, 1), FIGURES(0, extended, 1, 1, 1), FIGURES(0, calloc, 0, 0, 0);
    TEXT(doubles, "6 9");
}

static void use_vectors(void *function, void (*use)(void)) {
    meter = tickline_meter_new(read_and_meddle, NULL);
    INSPECT(function, meddle, meddle);
    use(), use();
    FIGURES(0, function, 2, 2, 1);
}

#ifdef __aarch64__
#define SVE __attribute__((noipa, target("+sve")))

typedef double pair __attribute__((vector_size(16)));

// clang-format off
KEPT pair add_two(pair a, pair b) { SPEND(1); return a + b; }
SVE svint64_t add_some(svbool_t lanes, svint64_t a, svint64_t b) { SPEND(1); return svadd_z(lanes, a, b); }
// clang-format on

static void use_neon(void) {
    pair sum = add_two((pair){1, 2}, (pair){10, 20});
    CHECK(sum[0] == 11 && sum[1] == 22);
}

SVE static void use_sve(void) {
    svint64_t sum = add_some(svptrue_b64(), svindex_s64(0, 1), svindex_s64(1, 1));
    EQUAL(svaddv(svptrue_b64(), sum), svcntd() * svcntd());
}

SCENE(vectors) {
    use_vectors(add_two, use_neon);
}

SCENE(widest_vectors) {
    use_vectors(add_some, use_sve);
}
#else
// clang-format off
AVX __m256d add_four(__m256d a, __m256d b) { SPEND(1); return a + b; }
AVX512 __m512d add_eight(__m512d a, __m512d b) { SPEND(1); return a + b; }
// clang-format on

AVX static void use_avx(void) {
    __m256d sum = add_four((__m256d){1, 2, 3, 4}, (__m256d){10, 20, 30, 40});
    for (int i = 0; i < 4; i++) CHECK(sum[i] == 11 * (i + 1));
}

AVX512 static void use_avx512(void) {
    __m512d sum = add_eight((__m512d){1, 2, 3, 4, 5, 6, 7, 8}, (__m512d){2, 4, 6, 8, 10, 12, 14, 16});
    for (int i = 0; i < 8; i++) CHECK(sum[i] == 3 * (i + 1));
}

SCENE(vectors) {
    use_vectors(add_four, use_avx);
}

SCENE(widest_vectors) {
    use_vectors(add_eight, use_avx512);
}
#endif

static long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

enum { MS = 1000000 };

KEPT void nap(void) {
    usleep(30000);
}

KEPT void spin(void) {
    for (long end = now(CLOCK_THREAD_CPUTIME_ID) + 30 * MS; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 100000; i++) continue;
}

// Each call costs no more than the meter rose by around it.
static void measure(tickline_meter *made, const char *unit) {
    meter = made;
    EQUAL(strcmp(tickline_meter_unit(meter), unit), 0);
    tickline_profiler_free(profiler);
    profiler = tickline_profiler_new();
    HOOK(nap), HOOK(spin);
    uint64_t before = tickline_meter_read(meter);
    nap(), spin();
    CHECK(TOTAL(0, nap) + TOTAL(0, spin) <= tickline_meter_read(meter) - before);
}

// At least. Arm's counter has a rate of its own.
static uint64_t cycles_in_ms(void) {
    uint64_t hertz = 350000000;
#ifdef __aarch64__
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
#endif
    return hertz / 1000;
}

SCENE(clocks) {
    measure(tickline_meter_new_wall_clock(), "ns");
    CHECK(TOTAL(0, nap) >= 30 * MS && TOTAL(0, spin) >= 29 * MS);
    measure(tickline_meter_new_cycles(), "cycles");
    CHECK(TOTAL(0, nap) >= 29 * cycles_in_ms() && TOTAL(0, spin) >= 29 * cycles_in_ms());
    measure(tickline_meter_new_cpu_time(), "ns");
    CHECK(TOTAL(0, nap) < TOTAL(0, spin) / 2 && TOTAL(0, spin) >= 30 * MS);
    measure(tickline_meter_new_user_time(), "ns");
    CHECK(TOTAL(0, nap) < TOTAL(0, spin));
}

SCENE(busy_cycles) {
    tickline_meter *busy = tickline_meter_new_busy_cycles();
    CHECK(busy);
    measure(busy, "cycles");
    CHECK(TOTAL(0, nap) < TOTAL(0, spin) / 2);
}

KEPT void allocate(void) {
    void *blocks[] = {malloc(1), calloc(1, 1), realloc(NULL, 1)};
    for (int i = 0; i < 3; i++) free(blocks[i]);
}

static void allocate_once(void) {
    uint64_t before = tickline_meter_read(meter);
    free(malloc(1));
    EQUAL(tickline_meter_read(meter) - before, 1);
}

KEPT void jump_to(void (*function)(void)) {
    function();
}

// Following the jump makes the profiler allocate too.
SCENE(allocations) {
    meter = tickline_meter_new_allocations();
    INSPECT(allocate, meddle, meddle);
    HOOK(jump_to);
    uint64_t before = tickline_meter_read(meter);
    jump_to(allocate);
    jump_to(nap);
    EQUAL(tickline_meter_read(meter) - before, 3);
    FIGURES(0, allocate, 1, 3, 3), FIGURES(0, jump_to, 2, 3, 3);
    join(start(call_it, allocate_once));
    CHECK(tickline_meter_total(meter) >= 4);
}

SCENE(call_counters) {
    tickline_meter *first = tickline_meter_new_calls((void *[]){allocate}, 1);
    tickline_meter *second = tickline_meter_new_calls((void *[]){extended}, 1);
    allocate();
    EQUAL(tickline_meter_read(first), 1), EQUAL(tickline_meter_read(second), 0);
    EQUAL(tickline_meter_add_function(second, allocate), 0);
    EQUAL(tickline_meter_add_function(meter, allocate), -EINVAL);
    tickline_meter_free(first);
    allocate(), extended(1), join(start(call_it, allocate));
    EQUAL(tickline_meter_read(second), 2), EQUAL(tickline_meter_total(second), 3);
}
