#include "model.h"
#include "reader/analysis/why/causes.h"

#include <stdlib.h>
#include <string.h>

enum { SUBJECT = 1, WANTED = 7 };
enum { IN_USUAL = 2, IN_RARE }; /* stacks, each under that of the subject */

static int falling(const void *left, const void *right) {
    return TL_COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

static void check_ranking(const struct model *model, const struct tl_capture *capture,
                          const struct tl_selection *selection, uint32_t site) {
    TL_ARRAY(uint64_t) durations = {0};
    TL_EACH (call, &model->calls)
        if (call->site == site && call->finished && !call->is_repeat &&
            tl_selects_time(selection, call->start) && tl_selects_thread(selection, call->thread))
            TL_PUSH(&durations, call->end - call->start);
    TL_SORT(&durations, falling);
    struct tl_subject subject = {0};
    tl_map_set(&subject.sites, site, 1);
    struct tl_ranking ranking = tl_ranking_of(capture, selection, &subject, WANTED);
    assert_int_equal(ranking.slowest.count, TL_MIN(durations.count, (size_t)WANTED));
    struct tl_explainer explainer = tl_explainer_new(capture, &ranking);
    for (size_t rank = 0; rank < ranking.slowest.count && rank < durations.count; rank++) {
        struct tl_explanation why = tl_explain(&explainer, &ranking.slowest.items[rank]);
        assert_int_equal(why.evidence.duration_ns, durations.items[rank]);
        tl_explanation_release(&why);
    }
    tl_explainer_release(&explainer);
    tl_ranking_release(&ranking);
    tl_map_release(&subject.sites);
    TL_RELEASE(&durations);
}

static void the_slowest_calls_are_found_in_any_selection(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        struct model model = model_run((struct model_options){seed, 3000, seed * 30, .ops_per_parking = 40});
        struct tl_capture *capture = open_bytes(model.file.bytes, model.file.size);
        uint64_t random = seed;
        for (int i = 0; i < 20; i++) {
            struct tl_selection selection = i ? model_selection(&model, &random) : TL_SELECT_ALL;
            uint32_t site = model.calls.items[random_below(&random, model.calls.count)].site;
            check_ranking(&model, capture, &selection, site);
        }
        tl_capture_close(capture);
        model_release(&model);
    }
}

struct scene {
    struct scratch scratch;
    struct tl_span_encoder *spans;
    struct tl_capture *capture;
    struct tl_causes causes;
};

static void write_switch(struct scene *scene, enum tl_switch_reason reason, uint64_t start, uint64_t end) {
    tl_write_event(scene->scratch.writer, &(struct tl_event){TL_EVENT_SWITCH, 1, 1, start, end - start,
                                                             .off_cpu = {.reason = reason}});
}

static void write_samples(struct scene *scene, uint32_t stack, uint64_t start, uint64_t end) {
    for (uint64_t time = start + 5; time < end; time += 10)
        tl_write_event(scene->scratch.writer,
                       &(struct tl_event){TL_EVENT_SAMPLE, 1, 1, time, .sample = {stack, 1, 10}});
}

/* Nine calls that run for 100 in `usual`. A tenth begins at 2000. */
static struct scene begin_scene(void) {
    struct scene scene = {.scratch = scratch_begin()};
    struct tl_writer *writer = scene.scratch.writer;
    tl_write_thread(writer, &(struct tl_thread_record){.id = 1, .process = 1});
    tl_write_site(writer, &(struct tl_site){.id = SUBJECT, .kind = TL_SITE_HOOK, .name = "subject"});
    static const char *const functions[] = {"", "subject", "usual", "rare"};
    for (uint32_t id = 1; id < TL_COUNT(functions); id++) {
        tl_write_stack_frame(writer, &(struct tl_stack_frame_record){.id = id, .function = functions[id]});
        tl_write_stack(writer, &(struct tl_stack_record){.id = id, .caller = id > 1, .stack_frame = id});
    }
    scene.spans = tl_span_encoder_new(writer, 1);
    for (uint64_t start = 0; start < 1800; start += 200) {
        tl_span_begin(scene.spans, SUBJECT, start);
        tl_span_end(scene.spans, start + 100);
        write_samples(&scene, IN_USUAL, start, start + 100);
        write_switch(&scene, TL_SWITCH_BLOCKED, start + 100, start + 200);
    }
    tl_span_begin(scene.spans, SUBJECT, 2000);
    return scene;
}

static const struct tl_explanation *explain_scene(struct scene *scene, uint64_t end) {
    tl_span_end(scene->spans, end);
    tl_span_encoder_close(scene->spans);
    scene->capture = scratch_capture(&scene->scratch);
    struct tl_subject subject = {0};
    tl_map_set(&subject.sites, SUBJECT, 1);
    scene->causes = tl_causes_of(scene->capture, &TL_SELECT_ALL, &subject, 1);
    tl_map_release(&subject.sites);
    return scene->causes.explained.items;
}

static void end_scene(struct scene *scene) {
    tl_causes_release(&scene->causes);
    tl_capture_close(scene->capture);
}

static void overlapping_parts_count_once_and_a_collection_wins(void **state) {
    (void)state;
    struct scene scene = begin_scene();
    write_switch(&scene, TL_SWITCH_BLOCKED, 2100, 2500);
    write_switch(&scene, TL_SWITCH_PREEMPTED, 2490, 2530);
    tl_span_pause(scene.spans, TL_PAUSE_RING_FULL, 2150, 2250);
    tl_write_event(scene.scratch.writer,
                   &(struct tl_event){TL_EVENT_GC_PHASE, 1, 2, 2200, 260, .gc = {TL_GC_PAUSE, 1}});
    uint64_t id = tl_span_park(scene.spans, 2600);
    write_switch(&scene, TL_SWITCH_BLOCKED, 2610, 2620);
    tl_span_resume(scene.spans, id, SUBJECT, 2000, 2670);
    const struct tl_explanation *why = explain_scene(&scene, 2700);
    const uint64_t expected[TL_PARTS] = {200, 90, 30, 260, 50, 70};
    assert_memory_equal(why->evidence.part_ns, expected, sizeof expected);
    assert_int_equal(why->cause, TL_PART_GC);
    end_scene(&scene);
}

static void the_cause_is_the_part_that_grew_and_not_the_largest(void **state) {
    (void)state;
    struct scene scene = begin_scene();
    write_switch(&scene, TL_SWITCH_BLOCKED, 2100, 2160);
    const struct tl_explanation *why = explain_scene(&scene, 2160);
    assert_int_equal(why->cause, TL_PART_BLOCKED);
    assert_null(why->culprit);
    assert_non_null(strstr(why->advice, "too thin"));
    end_scene(&scene);
}

static void the_culprit_is_the_function_that_grew_and_not_the_largest(void **state) {
    (void)state;
    struct scene scene = begin_scene();
    write_samples(&scene, IN_USUAL, 2000, 2100);
    write_samples(&scene, IN_RARE, 2100, 2160);
    assert_string_equal(explain_scene(&scene, 2160)->culprit, "rare");
    end_scene(&scene);
}

static void time_in_the_kernel_goes_to_the_samples_around_it(void **state) {
    (void)state;
    struct scene scene = begin_scene();
    write_samples(&scene, IN_USUAL, 2000, 2100);
    write_samples(&scene, IN_RARE, 2100, 2110);
    write_samples(&scene, 0, 2110, 3000);
    assert_string_equal(explain_scene(&scene, 3000)->culprit, "rare");
    end_scene(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slowest_calls_are_found_in_any_selection),
        cmocka_unit_test(overlapping_parts_count_once_and_a_collection_wins),
        cmocka_unit_test(the_cause_is_the_part_that_grew_and_not_the_largest),
        cmocka_unit_test(the_culprit_is_the_function_that_grew_and_not_the_largest),
        cmocka_unit_test(time_in_the_kernel_goes_to_the_samples_around_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
