/* This folder prints what `tickline why` has found, as text or JSON. It runs on the command's thread, and the
 * viewer's threads use parts of it. */
#ifndef TL_OUTPUT_WHY_ANSWER_H
#define TL_OUTPUT_WHY_ANSWER_H

#include "reader/analysis/common/warnings.h"
#include "reader/analysis/why/causes.h"

struct tl_answer {
    const struct tl_capture *capture;
    const char *name;
    struct tl_subject subject;
    struct tl_causes causes;
    size_t shown; /* how many of the explained calls to show */
    struct tl_warnings warnings;
};

/* Explains the `count` slowest spans with that name, or with a NULL `name` the slowest frames. Set `capture`
 * first, and zero the rest. False after telling the user that there are none. */
bool tl_answer_find(struct tl_answer *answer, const struct tl_selection *selection, const char *name,
                    size_t count);
/* The first step of that: sets the name and the subject. */
bool tl_choose_subject(struct tl_answer *answer, const struct tl_selection *selection, const char *name);
void tl_answer_release(struct tl_answer *answer);

/* Shows a value, shortened to fit a table unless `is_whole`. Free with tl_free. */
char *tl_show_call_value(const struct tl_call_value *value, bool is_whole);

void tl_print_answer(const struct tl_answer *answer);
void tl_print_answer_as_json(const struct tl_answer *answer);

#endif
