#include "output/why/answer.h"

#include "core/base/units.h"
#include "reader/analysis/combined/remarks.h"

static void gather_warnings(struct tl_answer *answer) {
    const struct tl_ranking *ranking = &answer->causes.ranking;
    if (ranking->partial)
        tl_warn(&answer->warnings,
                "some calls are missing from the capture, so there may have been slower ones");
    uint64_t slowest = ranking->slowest.count ? ranking->slowest.items[0].duration : 0;
    if (ranking->worst_ns > tl_capture_ns(answer->capture, slowest))
        tl_warn(&answer->warnings, "the worst call, of %s at %s, was not kept; --trigger keeps slow calls",
                tl_show_time(ranking->worst_ns).text, tl_show_moment(ranking->worst_start_ns).text);
    tl_warn_about_twins(&answer->warnings, answer->capture, answer->name);
    for (size_t i = 0; i < answer->shown; i++) {
        for (const struct tl_explanation *link = &answer->causes.explained.items[i]; link;
             link = link->next) {
            tl_warn_about_twins(&answer->warnings, answer->capture, link->culprit);
            tl_warn_about_twins(&answer->warnings, answer->capture, link->culprit_callee);
        }
    }
    tl_warn_about_capture(&answer->warnings, answer->capture);
    tl_warn_about_flight(&answer->warnings, answer->capture);
}

bool tl_answer_find(struct tl_answer *answer, const struct tl_selection *selection, const char *name,
                    size_t count) {
    struct tl_selection quiet = *selection;
    quiet.progress = NULL;
    if (!tl_choose_subject(answer, &quiet, name)) return false;
    answer->causes = tl_causes_of(answer->capture, selection, &answer->subject, count);
    answer->shown = TL_MIN(answer->causes.explained.count, count);
    answer->hang = tl_hang_of(answer->capture, selection, &answer->subject, &answer->causes.ranking);
    gather_warnings(answer);
    return true;
}

bool tl_answer_find_hang(struct tl_answer *answer, const struct tl_selection *selection) {
    answer->hang = tl_hang_of(answer->capture, selection, NULL, NULL);
    gather_warnings(answer);
    return answer->hang.threads.count;
}

void tl_answer_release(struct tl_answer *answer) {
    tl_causes_release(&answer->causes);
    tl_hang_release(&answer->hang);
    tl_map_release(&answer->subject.sites);
    tl_warnings_release(&answer->warnings);
}
