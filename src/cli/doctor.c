#include "cli/commands.h"
#include "core/base/memory.h"
#include "output/text/terminal.h"
#include "recorder/doctor/checks.h"

#include <signal.h>

enum { NAME_WIDTH = 18 };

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
