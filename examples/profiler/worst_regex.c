/* Finds the line of its input on which regexec works hardest:
 *
 *     worst_regex '^(a*)(a*)(a*)\3\2\1$' < lines.txt
 */
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <tickline/profiler.h>

/* The subject is regexec's second argument. */
static void note_subject(const tickline_invocation *call, char *out, size_t size, void *data) {
    (void)data;
    snprintf(out, size, "%s", (const char *)tickline_invocation_argument(call, 1));
}

/* Stands for the code under study, which knows nothing of the profiler. */
static unsigned count_matches(const regex_t *regex) {
    unsigned matches = 0;
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        matches += regexec(regex, line, 0, NULL, 0) == 0;
    }
    return matches;
}

static void print_findings(tickline_profiler *profiler, void *function) {
    char subject[TICKLINE_INFO_SIZE];
    tickline_profiler_worst_info(profiler, 0, function, subject, sizeof subject);
    printf("the worst took %" PRIu64 " ns: %s\n\n", tickline_profiler_worst_duration(profiler, 0, function),
           subject);

    tickline_report *report = tickline_profiler_report(profiler);
    tickline_report_print(report, TICKLINE_REPORT_TEXT, stdout);
    tickline_report_free(report);
}

int main(int argc, char **argv) {
    regex_t regex;
    if (argc != 2 || regcomp(&regex, argv[1], REG_EXTENDED | REG_NOSUB)) {
        fputs("usage: worst_regex EXTENDED-REGULAR-EXPRESSION < LINES\n", stderr);
        return 2;
    }

    /* By the wall clock, the worst call could be just the one during which the thread was preempted. */
    tickline_meter *meter = tickline_meter_new_cpu_time();
    tickline_profiler *profiler = tickline_profiler_new();
    void *function = (void *)regexec;
    int result = tickline_profiler_instrument_with_inspector(profiler, function, meter, note_subject, NULL);
    if (result) {
        fprintf(stderr, "cannot hook regexec: %s\n", tickline_profiler_refusal(profiler));
    } else {
        printf("%u lines match; ", count_matches(&regex));
        print_findings(profiler, function);
    }

    tickline_profiler_free(profiler);
    tickline_meter_free(meter);
    regfree(&regex);
    return result != 0;
}
