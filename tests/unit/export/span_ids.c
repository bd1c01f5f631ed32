/* Values find their spans by id, where site and time cannot tell: in reports, in exports and after a cut. */
#include "output/export/cut.h"
#include "output/export/rows.h"
#include "reader/analysis/spans/by_argument.h"
#include "reader/analysis/why/surroundings.h"
#include "scratch.h"

#include <stdio.h>
#include <sys/mman.h>

enum { FUNCTION = 1, EXPRESSION };

static void write_argument(struct scratch *scratch, uint32_t thread, uint64_t time, uint64_t span,
                           uint8_t value) {
    struct tl_value_event argument = {EXPRESSION,          FUNCTION,    TL_VALUE_U8, TL_VALUE_IS_ARGUMENT,
                                      .data = {&value, 1}, .span = span};
    tl_write_event(scratch->writer, &(struct tl_event){TL_EVENT_VALUE, 1, thread, time, .value = argument});
}

/* Each call's argument is its duration. Four begin in one tick: on thread 2 an outer one with no argument,
 * one inside that, and a coroutine's that ends on thread 1; and on thread 1 one that ends first. */
static struct tl_capture *calls_of_one_tick(void) {
    struct scratch scratch = scratch_begin();
    tl_write_site(scratch.writer, &(struct tl_site){.id = FUNCTION, .kind = TL_SITE_HOOK, .name = "f"});
    tl_write_site(scratch.writer, &(struct tl_site){.id = EXPRESSION, .name = "x"});
    struct tl_span_encoder *spans[3];
    for (uint32_t id = 1; id <= 2; id++) {
        tl_write_thread(scratch.writer, &(struct tl_thread_record){.id = id, .process = 1, .name = ""});
        spans[id] = tl_span_encoder_new(scratch.writer, id);
        tl_span_begin(spans[id], FUNCTION, 1);
        tl_span_end(spans[id], 2);
    }
    tl_span_begin(spans[2], FUNCTION, 10);
    tl_span_begin(spans[2], FUNCTION, 10);
    write_argument(&scratch, 2, 10, tl_open_span_id(spans[2], 0), 20);
    tl_span_begin(spans[2], FUNCTION, 10);
    write_argument(&scratch, 2, 10, tl_open_span_id(spans[2], 0), 90);
    uint64_t parked = tl_span_park(spans[2], 15);
    tl_span_encoder_flush(spans[2]);
    tl_span_end(spans[2], 30);
    tl_span_end(spans[2], 50);

    tl_span_begin(spans[1], FUNCTION, 10);
    write_argument(&scratch, 1, 10, tl_open_span_id(spans[1], 0), 3);
    tl_span_end(spans[1], 13);
    tl_span_resume(spans[1], parked, FUNCTION, 10, 60);
    tl_span_end(spans[1], 100);
    for (uint32_t id = 1; id <= 2; id++) tl_span_encoder_close(spans[id]);
    return scratch_capture(&scratch);
}

static void assert_values_are_durations(const struct tl_capture *capture) {
    tl_argument_groups groups = tl_group_by_argument(capture, &TL_SELECT_ALL, "x");
    assert_int_equal(groups.count, 3);
    TL_EACH (group, &groups) assert_int_equal(group->total, *(const uint8_t *)group->value.data);
    tl_argument_groups_release(&groups);

    struct tl_subject subject = tl_subject_of(capture, FUNCTION, false);
    struct tl_ranking ranking = tl_ranking_of(capture, &TL_SELECT_ALL, &subject, 4);
    assert_int_equal(ranking.slowest.count, 4);
    TL_EACH (call, &ranking.slowest) {
        tl_call_values values = tl_call_values_of(capture, NULL, call);
        assert_int_equal(values.count, call->duration != 40);
        if (values.count) assert_int_equal(values.items[0].data.bytes[0], call->duration);
        tl_call_values_release(&values);
    }
    tl_ranking_release(&ranking);
    tl_map_release(&subject.sites);
}

static void reports_and_why_give_each_call_its_own_argument(void **state) {
    (void)state;
    struct tl_capture *capture = calls_of_one_tick();
    assert_values_are_durations(capture);
    tl_capture_close(capture);
}

static void a_cut_keeps_the_ids(void **state) {
    (void)state;
    struct tl_capture *whole = calls_of_one_tick(), *cut;
    struct tl_error error;
    int fd = memfd_create("cut", 0);
    assert_int_equal(
        tl_export_cut(whole, &(struct tl_selection){.since = 5, .until = UINT64_MAX}, fd, &error), 0);
    assert_int_equal(tl_capture_open_fd(fd, "cut", &cut, &error), 0);
    assert_values_are_durations(cut);
    tl_capture_close(cut);
    tl_capture_close(whole);
}

static int spell_row(void *text, const union tl_row_cell *row) {
    enum { DURATION = 4, ARGUMENTS = 11 };
    sprintf((char *)text + strlen(text), "%d%s ", (int)row[DURATION].count, row[ARGUMENTS].text);
    return 0;
}

static void rows_give_each_call_its_own_argument(void **state) {
    (void)state;
    struct tl_capture *capture = calls_of_one_tick();
    char text[256] = "";
    struct tl_selection second = {5, UINT64_MAX, .threads = &(uint32_t){2}, .thread_count = 1};
    assert_int_equal(
        tl_span_rows.walk(capture, &second, (struct tl_row_sink){.take = spell_row, .context = text}), 0);
    assert_string_equal(text, "20{\"x\":20} 40 ");
    tl_capture_close(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_and_why_give_each_call_its_own_argument),
        cmocka_unit_test(a_cut_keeps_the_ids),
        cmocka_unit_test(rows_give_each_call_its_own_argument),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
