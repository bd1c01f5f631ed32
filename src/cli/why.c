#include "cli/commands.h"
#include "cli/input.h"
#include "core/base/text.h"
#include "output/why/answer.h"

#include <sys/stat.h>
#include <unistd.h>

enum { JSON = 1, FRAMES, COUNT, STACKS };
enum { USUAL_COUNT = 3, MOST_COUNT = 10000 };

struct question {
    bool json, frames, stacks;
    uint64_t count;
    const char *name, *path;
};

/* A program is often named after one of its functions, so a file of that name is not enough. */
static bool is_capture(const char *operand) {
    if (tl_ends_with(operand, ".tick")) return true;
    struct stat status;
    if (stat(operand, &status) || !S_ISREG(status.st_mode)) return false;
    struct tl_capture *capture = NULL;
    struct tl_error error;
    if (tl_capture_open(operand, &capture, &error)) return false;
    tl_capture_close(capture);
    return true;
}

static int ask_for_name(const struct tl_command *command) {
    return tl_usage_error(command,
                          "why needs the NAME of a function, zone or method, or --frames, unless the "
                          "capture ends in a hang");
}

static int read_question(const struct tl_arguments *arguments, struct question *question) {
    const struct tl_command *command = arguments->command;
    for (const struct tl_given_option *option = arguments->options; option->id; option++) {
        question->json |= option->id == JSON;
        question->frames |= option->id == FRAMES;
        question->stacks |= option->id == STACKS;
        if (option->id == COUNT && tl_option_count(arguments, option, &question->count)) return TL_EXIT_USAGE;
    }
    if (!question->count || question->count > MOST_COUNT)
        return tl_usage_error(command, "-n takes a number from 1 to %d", MOST_COUNT);
    if (question->frames && arguments->operand_count > 1)
        return tl_usage_error(command, "--frames takes no NAME, just a FILE");
    bool has_name = !question->frames && arguments->operand_count &&
                    (arguments->operand_count > 1 || !is_capture(arguments->operands[0]));
    question->name = has_name ? arguments->operands[0] : NULL;
    question->path = arguments->operands[has_name];
    if (!question->frames && !arguments->operand_count && access(TL_DEFAULT_CAPTURE, F_OK))
        return ask_for_name(command);
    return 0;
}

static int find_answer(const struct tl_command *command, const struct question *question,
                       struct tl_input *input, struct tl_answer *answer) {
    if (question->name || question->frames)
        return tl_answer_find(answer, &input->selection, question->name, question->count) ? 0
                                                                                          : TL_EXIT_FAILURE;
    if (tl_answer_find_hang(answer, &input->selection)) return 0;
    if (!question->path) return ask_for_name(command);
    tl_complain("the capture shows no hang of 200 ms or more, so why needs a span's NAME before the file; "
                "'tickline report %s' lists them",
                question->path);
    return TL_EXIT_FAILURE;
}

static int answer_question(const struct tl_command *command, const struct question *question,
                           struct tl_input *input, struct tl_answer *answer) {
    int status = find_answer(command, question, input, answer);
    if (status) return status;
    tl_progress_clear(&input->progress);
    if (question->json) {
        tl_print_answer_as_json(answer);
        return 0;
    }
    tl_print_answer(answer);
    fflush(stdout);
    if (answer->warnings.texts.count) fputc('\n', stderr);
    TL_EACH (text, &answer->warnings.texts) tl_complain("warning: %s", *text);
    return 0;
}

static int run(struct tl_arguments *arguments) {
    struct question question = {.count = USUAL_COUNT};
    struct tl_input input;
    int status = read_question(arguments, &question);
    if (!status) status = tl_input_open(&input, arguments, question.path);
    if (status) return status;
    struct tl_answer answer = {.capture = input.capture, .has_whole_stacks = question.stacks};
    status = answer_question(arguments->command, &question, &input, &answer);
    tl_answer_release(&answer);
    tl_input_close(&input);
    return status;
}

static const struct tl_option options[] = {
    {COUNT, "count", 'n', "N", "how many of the slowest to explain; 3 unless given"},
    {FRAMES, "frames", 0, NULL, "explain the slowest frames; takes no NAME"},
    {STACKS, "stacks", 0, NULL, "show whole stacks and names, where the text would cut them"},
    TL_SELECTION_OPTIONS,
    {JSON, "json", 0, NULL, "for scripts"},
    {0},
};

static const struct tl_example examples[] = {
    {"tickline why handle_request", "the slowest calls of a function in " TL_DEFAULT_CAPTURE},
    {"tickline why --frames -n 10 game.tick", "the ten slowest frames"},
    {"tickline why query --since 2s --thread worker", "leave out the start-up, and the other threads"},
    {"tickline why hung.tick", "who waits for whom, if the capture ends in a hang"},
    {0},
};

const struct tl_command tl_why_command = {
    .name = "why",
    .operands = "[NAME] [FILE]",
    .summary = "Explain the slowest calls of a function, zone or method, or the slowest frames",
    .options = options,
    .examples = examples,
    .max_operands = 2,
    .run = run,
};
