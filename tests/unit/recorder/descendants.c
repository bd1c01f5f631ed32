/* Following real processes through /proc, with polls at chosen moments. */
#include "recorder/sources/polled/descendants.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

struct tally {
    unsigned met, left;
};

static void visit(void *context, struct tl_descendant *process, bool has_run) {
    (void)has_run;
    struct tally *tally = context;
    tally->met += !process->state;
    process->state = tally;
}

static void leave(void *context, struct tl_descendant *process) {
    struct tally *tally = context;
    tally->left += process->state != NULL;
}

/* The lineage's list of roots is a little out of date, so it still names the child. */
static void a_child_is_not_met_again_between_its_end_and_its_reaping(void **state) {
    (void)state;
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) _exit(pause());
    struct tally tally = {0};
    struct tl_descendants descendants;
    struct tl_lineage *lineage = tl_lineage_new((uint32_t)child, -1);
    tl_descendants_begin(&descendants, (uint32_t)child, lineage,
                         (struct tl_descendant_visitor){visit, leave, &tally});
    tl_descendants_poll(&descendants);

    siginfo_t info;
    kill(child, SIGKILL);
    assert_int_equal(waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT), 0);
    tl_descendants_part_with(&descendants, (uint32_t)child);
    assert_int_equal(tally.left, 1);
    tl_descendants_poll(&descendants);
    assert_int_equal(waitpid(child, NULL, 0), child);
    tl_descendants_poll(&descendants);
    assert_int_equal(descendants.processes.count, 0);

    tl_descendants_end(&descendants);
    tl_lineage_free(lineage);
    assert_int_equal(tally.met, 1);
    assert_int_equal(tally.left, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_is_not_met_again_between_its_end_and_its_reaping)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
