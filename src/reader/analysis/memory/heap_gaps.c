#include "reader/analysis/memory/heap_gaps.h"

#include "core/format/tick/heap_marks.h"
#include "core/totals/run_totals.h"

#include <string.h>

static const struct {
    const char *name, *text;
} doubts[TL_HEAP_DOUBTS] = {
    [TL_DOUBT_STOPPED] = {"stopped", "live when the capture ends"},
    [TL_DOUBT_EXEC] = {"exec", "live at an exec"},
    [TL_DOUBT_NOT_KEPT] = {"not_kept", "perhaps freed in a part that was not kept"},
    [TL_DOUBT_LOST] = {"lost", "perhaps freed among events that were lost"},
};

const char *tl_heap_doubt_name(enum tl_heap_doubt doubt) {
    return doubts[doubt].name;
}

const char *tl_heap_doubt_text(enum tl_heap_doubt doubt) {
    return doubts[doubt].text;
}

static void add_flight(struct tl_heap_gaps *gaps, const struct tl_capture *capture) {
    struct tl_run_totals totals;
    if (!tl_run_totals_read(capture, &totals)) return;
    uint64_t end = 0;
    TL_EACH (range, &totals.kept) {
        if (range->since > end) TL_PUSH(&gaps->not_kept, end);
        end = range->until;
    }
    gaps->known_until = TL_MIN(gaps->known_until, end);
    gaps->marks_ends = true;
    tl_run_totals_release(&totals);
}

struct tl_heap_gaps tl_heap_gaps_of(const struct tl_capture *capture, uint64_t until) {
    const char *how = tl_capture_metadata(capture, TL_HEAP_KEY);
    bool is_cut_off = tl_capture_health(capture).cut_off;
    const struct tl_progress_record *progress = tl_capture_progress(capture, TL_SOURCE_HEAP);
    uint64_t complete_until = !is_cut_off ? UINT64_MAX : progress ? progress->until : 0;
    struct tl_heap_gaps gaps = {.known_until = TL_MIN(complete_until, tl_capture_length(capture)),
                                .marks_ends = how || is_cut_off,
                                .is_attached = how && strcmp(how, TL_ATTACHED) == 0};
    add_flight(&gaps, capture);
    TL_EACH (loss, &tl_capture_catalog(capture)->losses) {
        if (loss->cause == TL_LOSS_SWITCHED_OFF || loss->cause == TL_LOSS_TOO_DEEP || loss->time >= until)
            continue;
        uint32_t process = tl_capture_thread(capture, loss->thread)->process;
        tl_map_set(&gaps.losses, process, tl_map_get(&gaps.losses, process) + 1);
    }
    return gaps;
}

void tl_heap_gaps_release(struct tl_heap_gaps *gaps) {
    TL_RELEASE(&gaps->not_kept);
    tl_map_release(&gaps->losses);
}
