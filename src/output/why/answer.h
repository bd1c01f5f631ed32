/* This folder prints what `tickline why` has found, as text or JSON. It runs on the command's thread, and the
 * viewer's threads use parts of it. */
#ifndef TL_OUTPUT_WHY_ANSWER_H
#define TL_OUTPUT_WHY_ANSWER_H

#include "reader/analysis/common/warnings.h"
#include "reader/analysis/why/causes.h"
#include "reader/analysis/why/hang.h"

struct tl_answer {
    const struct tl_capture *capture;
    const char *name; /* NULL if it is only about a hang */
    struct tl_subject subject;
    struct tl_causes causes;
    size_t shown; /* how many of the explained calls to show */
    struct tl_hang hang;
    struct tl_warnings warnings;
    bool has_whole_stacks; /* in the text */
};

/* Explains the `count` slowest spans with that name, or with a NULL `name` the slowest frames. Set `capture`
 * first, and zero the rest. False after telling the user that there are none. */
bool tl_answer_find(struct tl_answer *answer, const struct tl_selection *selection, const char *name,
                    size_t count);
/* The same for a capture that ends in a hang, with no name. False, and silent, if it does not. */
bool tl_answer_find_hang(struct tl_answer *answer, const struct tl_selection *selection);
/* The first step of tl_answer_find: sets the name and the subject. */
bool tl_choose_subject(struct tl_answer *answer, const struct tl_selection *selection, const char *name);
void tl_answer_release(struct tl_answer *answer);

void tl_print_answer(const struct tl_answer *answer);
void tl_print_answer_as_json(const struct tl_answer *answer);

#endif
