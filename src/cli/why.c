#include "cli/commands.h"
#include "cli/input.h"
#include "output/why/answer.h"

enum { JSON = 1, FRAMES, COUNT };
enum { USUAL_COUNT = 3, MOST_COUNT = 10000 };

struct question {
    bool json, frames;
    uint64_t count;
    const char *name, *path;
};

static int read_question(const struct tl_arguments *arguments, struct question *question) {
    const struct tl_command *command = arguments->command;
    for (const struct tl_given_option *option = arguments->options; option->id; option++) {
        question->json |= option->id == JSON;
        question->frames |= option->id == FRAMES;
        if (option->id == COUNT && tl_option_count(arguments, option, &question->count)) return TL_EXIT_USAGE;
    }
    if (!question->count || question->count > MOST_COUNT)
        return tl_usage_error(command, "-n takes a number from 1 to %d", MOST_COUNT);
    if (question->frames && arguments->operand_count > 1)
        return tl_usage_error(command, "--frames takes no NAME, just a FILE");
    if (!question->frames && !arguments->operand_count)
        return tl_usage_error(command, "why needs the NAME of a function, zone or method, or --frames");
    question->name = question->frames ? NULL : arguments->operands[0];
    question->path = arguments->operands[!question->frames];
    return 0;
}

static int answer_question(const struct question *question, struct tl_input *input,
                           struct tl_answer *answer) {
    if (!tl_answer_find(answer, &input->selection, question->name, question->count)) return TL_EXIT_FAILURE;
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
    struct tl_answer answer = {.capture = input.capture};
    status = answer_question(&question, &input, &answer);
    tl_answer_release(&answer);
    tl_input_close(&input);
    return status;
}

static const struct tl_option options[] = {
    {COUNT, "count", 'n', "N", "how many of the slowest to explain; 3 unless given"},
    {FRAMES, "frames", 0, NULL, "explain the slowest frames; takes no NAME"},
    TL_SELECTION_OPTIONS,
    {JSON, "json", 0, NULL, "for scripts"},
    {0},
};

static const struct tl_example examples[] = {
    {"tickline why handle_request", "the slowest calls of a function in " TL_DEFAULT_CAPTURE},
    {"tickline why --frames -n 10 game.tick", "the ten slowest frames"},
    {"tickline why query --since 2s --thread worker", "leave out the start-up, and the other threads"},
    {0},
};

const struct tl_command tl_why_command = {
    .name = "why",
    .operands = "NAME [FILE]",
    .summary = "Explain the slowest calls of a function, zone or method, or the slowest frames",
    .options = options,
    .examples = examples,
    .max_operands = 2,
    .run = run,
};
