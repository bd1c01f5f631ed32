/* How often diff catches a slowdown and how often it cries wolf, on pools of invented runs with seeded noise.
 */
#include "reader/analysis/diff/diff.h"
#include "scratch.h"

#include <math.h>
#include <stdio.h>
#include <tickline/capture.h>
#include <unistd.h>

enum { FUNCTIONS = 100, FRAMES = 200, POOL = 40, DRAWS = 400, LIMIT = 10 };
enum { SMALL_FUNCTION = 20, UNEVEN_FUNCTION = 3, SAMPLE_NS = 1000000 };
enum { HOOKS = 1, ZONES = 2, FRAME_MARKS = 4, SAMPLES = 8, USUAL = HOOKS | FRAME_MARKS | SAMPLES };

/* The shares by which parts of the program have grown. */
struct slowdown {
    double one, all, tail, frames;
};

struct inventing {
    tickline_writer *writer;
    unsigned contents;
    double now, next_sample;
};

static uint64_t seed;

static double uniform(void) {
    enum { STEPS = 1 << 30 };
    return ((double)random_below(&seed, STEPS) + 0.5) / STEPS;
}

static double jitter(double deviation) {
    double radius = sqrt(-2 * log(uniform()));
    return exp(deviation * radius * cos(2 * M_PI * uniform()));
}

static void add(const struct inventing *run, tickline_record record, double time) {
    record.size = sizeof record;
    record.pid = record.tid = 1;
    record.time_ns = (uint64_t)time;
    assert_int_equal(tickline_writer_add(run->writer, &record), 0);
}

/* A sample's interrupt lengthens the call that it hits. */
static void work(struct inventing *run, const char *name, double ns, bool is_span) {
    tickline_stack_frame place = {.function = name, .module = "app", .module_path = "app"};
    while (run->next_sample < run->now + ns) {
        if (run->contents & SAMPLES)
            add(run,
                (tickline_record){.kind = TICKLINE_RECORD_SAMPLE,
                                  .sample = {.stack = &place, .period_ns = SAMPLE_NS}},
                run->next_sample);
        run->next_sample += SAMPLE_NS;
        ns += 10000 * jitter(0.3);
    }
    if (is_span && run->contents & (HOOKS | ZONES))
        add(run,
            (tickline_record){
                .kind = TICKLINE_RECORD_SPAN,
                .duration_ns = (uint64_t)ns,
                .span = {.name = name,
                         .kind = run->contents & HOOKS ? TICKLINE_SPAN_HOOK : TICKLINE_SPAN_ZONE}},
            run->now);
    run->now += ns + 1;
}

/* The noise is that of a virtual machine. Each run has a speed of its own, as has each function in it. One
 * run in ten has a neighbour on the core, which slows some functions much more than others. Some calls stall.
 */
static void play(struct inventing *run, struct slowdown slowdown, bool has_neighbour) {
    char names[FUNCTIONS][16];
    double usual_ns[FUNCTIONS], speed = jitter(0.025) * (1 + slowdown.all), frame_ns = 0;
    for (int i = 0; i < FUNCTIONS; i++) {
        snprintf(names[i], sizeof names[i], "function%d", i);
        usual_ns[i] = 200000.0 / (i + 1) * speed * jitter(0.015) * (has_neighbour ? 1 + 0.3 * uniform() : 1);
        frame_ns += usual_ns[i];
    }
    usual_ns[SMALL_FUNCTION] *= 1 + slowdown.one;
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < FUNCTIONS; i++) {
            double ns = usual_ns[i] * jitter(0.05);
            if (i == UNEVEN_FUNCTION && frame % 20 == 0) ns *= 6 * (1 + slowdown.tail);
            if (uniform() < ns / 1e8) ns += 500000 * jitter(1);
            work(run, names[i], ns, true);
        }
        work(run, "unhooked", frame_ns * (0.1 + 1.1 * slowdown.frames), false);
        if (run->contents & FRAME_MARKS)
            add(run, (tickline_record){.kind = TICKLINE_RECORD_FRAME_MARK, .frame_mark.name = "frame"},
                run->now);
    }
}

static tl_diff_runs invent_pool(uint64_t pool_seed, size_t count, unsigned contents,
                                struct slowdown slowdown) {
    tl_diff_runs pool = {0};
    seed = pool_seed;
    char path[32];
    snprintf(path, sizeof path, "gate-%d.tick", getpid());
    while (pool.count < count) {
        struct inventing run = {.contents = contents, .next_sample = SAMPLE_NS * uniform()};
        assert_int_equal(tickline_writer_open(path, NULL, &run.writer), 0);
        play(&run, slowdown, pool.count % 10 == 9);
        assert_int_equal(tickline_writer_finish(run.writer), 0);
        tickline_writer_close(run.writer);
        struct tl_capture *capture = NULL;
        assert_int_equal(tl_capture_open(path, &capture, NULL), 0);
        unlink(path);
        TL_PUSH(&pool, tl_diff_run_of(capture, &TL_SELECT_ALL));
        tl_capture_close(capture);
    }
    return pool;
}

static void release_pool(tl_diff_runs *pool) {
    TL_EACH (run, pool) tl_diff_run_release(run);
    TL_RELEASE(pool);
}

static void shuffle(const tl_diff_runs *pool) {
    for (size_t left = pool->count; left > 1; left--) {
        struct tl_diff_run *drawn = &pool->items[random_below(&seed, left)], last = pool->items[left - 1];
        pool->items[left - 1] = *drawn;
        *drawn = last;
    }
}

/* Percentages of the draws. */
struct rates {
    double failed, changed, failed_by[TL_MEASURES];
};

/* The sides share no run, even if they come from one pool. */
static struct rates draw(const tl_diff_runs *old, const tl_diff_runs *new, size_t runs) {
    struct rates rates = {0};
    for (int i = 0; i < DRAWS; i++) {
        shuffle(old);
        shuffle(new);
        struct tl_diff diff = {.runs = {{old->items, runs, runs}, {new->items + runs, runs, runs}}};
        tl_diff_compare(&diff);
        assert_true(tl_diff_has_evidence(&diff));
        bool failed = false, changed = false;
        for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) {
            bool is_over = false;
            TL_EACH (row, &diff.sections[measure].rows) {
                is_over |= tl_diff_is_over(row, LIMIT);
                changed |= row->change <= TL_GONE;
            }
            rates.failed_by[measure] += 100.0 * is_over / DRAWS;
            failed |= is_over;
        }
        rates.failed += 100.0 * failed / DRAWS;
        rates.changed += 100.0 * changed / DRAWS;
        tl_diff_release(&diff);
    }
    print_message("%zu a side: the gate fails %.1f%%; a row is changed in %.1f%%\n", runs, rates.failed,
                  rates.changed);
    return rates;
}

static tl_diff_runs usual;

static int invent_usual(void **state) {
    (void)state;
    usual = invent_pool(1, POOL, USUAL, (struct slowdown){0});
    return 0;
}

static int release_usual(void **state) {
    (void)state;
    release_pool(&usual);
    return 0;
}

static void unchanged_runs_pass_and_show_no_change(void **state) {
    (void)state;
    struct rates rates = draw(&usual, &usual, 5);
    assert_true(rates.failed <= 2 && rates.changed <= 4);
}

/* One run cannot tell a neighbour from a slowdown, so this pool ends before the first. */
static void single_runs_on_a_quiet_machine_show_no_change(void **state) {
    (void)state;
    tl_diff_runs quiet = invent_pool(2, 9, USUAL, (struct slowdown){0});
    struct rates rates = draw(&quiet, &quiet, 1);
    release_pool(&quiet);
    assert_true(rates.failed <= 2 && rates.changed <= 4);
}

static void assert_caught(struct slowdown slowdown, enum tl_measure measure) {
    tl_diff_runs slower = invent_pool(3 + measure, POOL / 2, USUAL, slowdown);
    struct rates rates = draw(&usual, &slower, 5);
    release_pool(&slower);
    assert_true(rates.failed >= 95);
    assert_true(rates.failed_by[measure] >= 90);
}

static void five_runs_show_one_small_function_20_percent_slower(void **state) {
    (void)state;
    assert_caught((struct slowdown){.one = 0.2}, TL_MEDIAN);
}

static void five_runs_show_all_functions_20_percent_slower(void **state) {
    (void)state;
    assert_caught((struct slowdown){.all = 0.2}, TL_WHOLE_RUN);
}

static void five_runs_show_frames_20_percent_slower(void **state) {
    (void)state;
    assert_caught((struct slowdown){.frames = 0.2}, TL_FRAME_MEDIAN);
}

static void five_runs_show_a_p99_20_percent_slower(void **state) {
    (void)state;
    assert_caught((struct slowdown){.tail = 0.2}, TL_P99);
}

static void one_run_never_passes_a_program_50_percent_slower(void **state) {
    (void)state;
    for (unsigned contents = HOOKS; contents <= SAMPLES; contents *= 2) {
        tl_diff_runs old = invent_pool(20 + contents, POOL / 4, contents, (struct slowdown){0});
        tl_diff_runs new = invent_pool(40 + contents, POOL / 4, contents, (struct slowdown){.all = 0.5});
        assert_true(draw(&old, &new, 1).failed > 99.99);
        release_pool(&old);
        release_pool(&new);
    }
}

static void students_quantiles_are_those_of_the_tables(void **state) {
    (void)state;
    const double cases[][3] = {{0.025, 1, 12.706}, {0.025, 2, 4.303}, {0.005, 5, 4.032}, {0.0005, 8, 5.041}};
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        assert_true(fabs(tl_student_quantile(cases[i][0], cases[i][1]) - cases[i][2]) < 0.001);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unchanged_runs_pass_and_show_no_change),
        cmocka_unit_test(single_runs_on_a_quiet_machine_show_no_change),
        cmocka_unit_test(five_runs_show_one_small_function_20_percent_slower),
        cmocka_unit_test(five_runs_show_all_functions_20_percent_slower),
        cmocka_unit_test(five_runs_show_frames_20_percent_slower),
        cmocka_unit_test(five_runs_show_a_p99_20_percent_slower),
        cmocka_unit_test(one_run_never_passes_a_program_50_percent_slower),
        cmocka_unit_test(students_quantiles_are_those_of_the_tables),
    };
    return cmocka_run_group_tests(tests, invent_usual, release_usual);
}
