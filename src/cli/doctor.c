#include "cli/commands.h"
#include "core/base/memory.h"
#include "output/text/terminal.h"
#include "reader/analysis/spans/span_stats.h"
#include "recorder/doctor/self_test.h"

#include <signal.h>

enum { NAME_WIDTH = 18 };

static bool has_a_call(const char *path) {
    struct tl_capture *capture = NULL;
    if (tl_capture_open(path, &capture, NULL)) return false;
    struct tl_span_stats stats = tl_span_stats_of(capture, &TL_SELECT_ALL);
    bool found = stats.calls > 0;
    tl_span_stats_release(&stats);
    tl_capture_close(capture);
    return found;
}

static void print_finding(const char *name, struct tl_finding finding) {
    tl_print(TL_STYLE_BOLD, "%-*s ", NAME_WIDTH, name);
    tl_print(finding.works ? TL_STYLE_PLAIN : TL_STYLE_WARNING, "%-4s", finding.works ? "yes" : "no");
    tl_print(TL_STYLE_PLAIN, " %s", finding.detail);
    if (finding.advice) {
        printf("\n%*s", NAME_WIDTH + 6, "");
        tl_print(TL_STYLE_PLAIN, "to allow it, %s", finding.advice);
    }
    putchar('\n');
    tl_free(finding.detail);
    tl_free(finding.advice);
}

static int run(struct tl_arguments *arguments) {
    (void)arguments;
    /* If it is ignored, no child can be waited for. */
    signal(SIGCHLD, SIG_DFL);
    print_finding("hooks", tl_try_hooks(has_a_call));
    for (const struct tl_doctor_check *check = tl_doctor_checks; check->name; check++)
        print_finding(check->name, check->try());
    return 0;
}

const struct tl_command tl_doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "Say what this machine allows, and how to allow more",
    .options = (const struct tl_option[]){{0}},
    .examples = (const struct tl_example[]){{"tickline doctor", "as the user who will record"}, {0}},
    .run = run,
};
