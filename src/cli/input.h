/* What the commands that read a capture share: opening it, and --since, --until and --thread. */
#ifndef TL_CLI_INPUT_H
#define TL_CLI_INPUT_H

#include "cli/commands.h"
#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "output/text/terminal.h"
#include "reader/analysis/common/thread_choice.h"

/* These lie above any command's own option ids. */
enum { TL_OPTION_SINCE = 1000, TL_OPTION_UNTIL, TL_OPTION_THREAD };

// clang-format off
#define TL_SELECTION_OPTIONS                                                                                 \
    {TL_OPTION_SINCE, "since", 0, "TIME", "only what starts from then on, such as 250us, 16ms or 2s"},       \
    {TL_OPTION_UNTIL, "until", 0, "TIME", "only what starts before then"},                                   \
    {TL_OPTION_THREAD, "thread", 0, "NAME", "only the threads with this name, glob or id; can be repeated"}
// clang-format on

/* Must not move while it is open. */
struct tl_input {
    struct tl_capture *capture;
    struct tl_selection selection; /* shows progress */
    struct tl_progress progress;   /* clear it before printing */
    tl_chosen_threads threads;
};

/* Returns 0, or says what is wrong and returns the exit status. A NULL `path` means the default. */
int tl_input_open(struct tl_input *input, const struct tl_arguments *arguments, const char *path);
/* Clears the progress and prints a sentence. `input` is a tl_input. */
void tl_input_tell(void *input, const char *text);
/* Prints what is missing from the capture. Damage shows only when it is read, so call this last. */
void tl_input_tell_warnings(const struct tl_input *input);
void tl_input_close(struct tl_input *input);

#endif
