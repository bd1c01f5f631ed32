/* What `why` has found, and its two ways out. */
#ifndef TL_OUTPUT_WHY_ANSWER_H
#define TL_OUTPUT_WHY_ANSWER_H

#include "reader/analysis/common/warnings.h"
#include "reader/analysis/why/causes.h"

struct tl_answer {
    const struct tl_capture *capture;
    const char *name;
    struct tl_subject subject;
    struct tl_causes causes;
    size_t shown; /* of the explained calls */
    struct tl_warnings warnings;
};

/* Sets the name and the subject, or says what is wrong and returns the exit status. A NULL `name` stands for
 * the frames. */
int tl_choose_subject(struct tl_answer *answer, const struct tl_selection *selection, const char *name);

/* Shortened to fit a table. Free with tl_free. */
char *tl_show_call_value(const struct tl_call_value *value, bool is_whole);

void tl_print_answer(const struct tl_answer *answer);
void tl_print_answer_as_json(const struct tl_answer *answer);

#endif
