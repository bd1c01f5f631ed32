#include "cli/input.h"

#include "code/symbols/nearest.h"

#include <fnmatch.h>
#include <stdlib.h>

static int read_range(const struct tl_arguments *arguments, uint64_t *since_ns, uint64_t *until_ns) {
    for (const struct tl_given_option *option = arguments->options; option->id; option++) {
        if (option->id != TL_OPTION_SINCE && option->id != TL_OPTION_UNTIL) continue;
        int status = tl_option_time(arguments, option, option->id == TL_OPTION_SINCE ? since_ns : until_ns);
        if (status) return status;
    }
    return *since_ns <= *until_ns ? 0 : tl_usage_error(arguments->command, "--since lies after --until");
}

static bool is_named(const struct tl_thread_record *thread, const char *name) {
    char tid[16];
    snprintf(tid, sizeof tid, "%u", thread->tid);
    return strcmp(thread->name, name) == 0 || strcmp(tid, name) == 0 || !fnmatch(name, thread->name, 0);
}

static int select_threads(struct tl_input *input, const char *name) {
    const struct tl_catalog *catalog = tl_capture_catalog(input->capture);
    size_t before = input->threads.count;
    TL_EACH (thread, &catalog->threads)
        if (is_named(thread, name)) TL_PUSH(&input->threads, thread->id);
    if (input->threads.count > before) return 0;

    struct tl_nearest nearest = {.wanted = name};
    TL_EACH (thread, &catalog->threads) tl_nearest_offer(&nearest, thread->name);
    char *hint = tl_nearest_finish(&nearest);
    tl_complain("the capture has no thread named '%s'%s", name,
                *hint ? hint : "; 'tickline report --by-thread' lists them");
    tl_free(hint);
    return TL_EXIT_FAILURE;
}

static void sort_threads(struct tl_input *input) {
    TL_SORT(&input->threads, tl_compare_u32);
    size_t count = 0;
    TL_EACH (id, &input->threads)
        if (!count || input->threads.items[count - 1] != *id) input->threads.items[count++] = *id;
    input->selection.threads = input->threads.items;
    input->selection.thread_count = count;
}

int tl_input_open(struct tl_input *input, const struct tl_arguments *arguments, const char *path) {
    *input = (struct tl_input){.progress.label = "reading"};
    uint64_t since_ns = 0;
    uint64_t until_ns = UINT64_MAX;
    int status = read_range(arguments, &since_ns, &until_ns);
    if (status) return status;

    struct tl_error error;
    status = tl_capture_open(path ? path : TL_DEFAULT_CAPTURE, &input->capture, &error);
    if (status) {
        tl_complain("%s", error.message);
        return TL_EXIT_FAILURE;
    }
    input->selection = (struct tl_selection){
        .since = tl_capture_ticks(input->capture, since_ns),
        .until = until_ns == UINT64_MAX ? UINT64_MAX : tl_capture_ticks(input->capture, until_ns),
        .progress = tl_progress_update,
        .progress_context = &input->progress,
    };
    for (const struct tl_given_option *option = arguments->options; option->id && !status; option++)
        if (option->id == TL_OPTION_THREAD) status = select_threads(input, option->value);
    sort_threads(input);
    if (status) tl_input_close(input);
    return status;
}

void tl_input_close(struct tl_input *input) {
    tl_progress_clear(&input->progress);
    tl_capture_close(input->capture);
    TL_RELEASE(&input->threads);
}
