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
        tl_warn_about_twins(&answer->warnings, answer->capture, answer->causes.explained.items[i].culprit);
        tl_warn_about_twins(&answer->warnings, answer->capture,
                            answer->causes.explained.items[i].culprit_callee);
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
    gather_warnings(answer);
    return true;
}

void tl_answer_release(struct tl_answer *answer) {
    tl_causes_release(&answer->causes);
    tl_map_release(&answer->subject.sites);
    tl_warnings_release(&answer->warnings);
}
