#include "cli/input.h"

#include "reader/analysis/common/warnings.h"

static int read_range(const struct tl_arguments *arguments, uint64_t *since_ns, uint64_t *until_ns) {
    for (const struct tl_given_option *option = arguments->options; option->id; option++) {
        if (option->id != TL_OPTION_SINCE && option->id != TL_OPTION_UNTIL) continue;
        int status = tl_option_time(arguments, option, option->id == TL_OPTION_SINCE ? since_ns : until_ns);
        if (status) return status;
    }
    return *since_ns <= *until_ns ? 0 : tl_usage_error(arguments->command, "--since lies after --until");
}

int tl_input_open(struct tl_input *input, const struct tl_arguments *arguments, const char *path) {
    *input = (struct tl_input){.progress.label = "reading"};
    uint64_t since_ns = 0;
    uint64_t until_ns = UINT64_MAX;
    int status = read_range(arguments, &since_ns, &until_ns);
    if (status) return status;

    struct tl_error error;
    if (tl_capture_open(path ? path : TL_DEFAULT_CAPTURE, &input->capture, &error))
        return tl_report_failure(&error);
    input->selection = (struct tl_selection){
        .since = tl_capture_ticks(input->capture, since_ns),
        .until = until_ns == UINT64_MAX ? UINT64_MAX : tl_capture_ticks(input->capture, until_ns),
        .progress = tl_progress_update,
        .progress_context = &input->progress,
    };
    for (const struct tl_given_option *option = arguments->options; option->id && !status; option++)
        if (option->id == TL_OPTION_THREAD)
            status = tl_choose_threads(input->capture, option->value, &input->threads, &error)
                         ? tl_report_failure(&error)
                         : 0;
    input->selection.threads = input->threads.items;
    input->selection.thread_count = input->threads.count;
    if (status) tl_input_close(input);
    return status;
}

void tl_input_tell(void *input, const char *text) {
    tl_progress_clear(&((struct tl_input *)input)->progress);
    tl_complain("%s", text);
}

void tl_input_tell_warnings(const struct tl_input *input) {
    struct tl_warnings warnings = {0};
    tl_warn_about_capture(&warnings, input->capture);
    tl_warn_about_flight(&warnings, input->capture);
    TL_EACH (text, &warnings.texts) tl_complain("%s", *text);
    tl_warnings_release(&warnings);
}

void tl_input_close(struct tl_input *input) {
    tl_progress_clear(&input->progress);
    tl_capture_close(input->capture);
    TL_RELEASE(&input->threads);
}
