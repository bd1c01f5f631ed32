#include "reader/analysis/common/warnings.h"

#include "core/base/intern.h"
#include "core/base/text.h"
#include "core/capture/chunk_reader.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const loss_causes[] = {
    [0] = "for an unknown reason",
    [TL_LOSS_RING_FULL] =
        "because the recorder fell behind; hook fewer functions, or record without --drop, --keep or -p",
    [TL_LOSS_NO_RING] = "because more than 16,384 threads ran at once, or a seccomp filter forbade recording",
    [TL_LOSS_DAMAGED_RING] = "because the program overwrote the memory that it shares with the recorder",
    [TL_LOSS_OVERWRITTEN] = "because the oldest made room for new ones; see tickline_set_memory_limit",
    [TL_LOSS_TOO_DEEP] = "because calls nested over 4 million deep; leave the recursive function out with -x",
    [TL_LOSS_SWITCHED_OFF] = "while recording was switched off",
    [TL_LOSS_WRONG_TIME] =
        "because their times were impossible, as when the clock differs between cores or processes",
};

void tl_warn(struct tl_warnings *warnings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    TL_PUSH(&warnings->texts, tl_vformat(format, arguments));
    va_end(arguments);
}

static void warn_about_late_sources(struct tl_warnings *warnings, const struct tl_capture *capture) {
    uint64_t until = UINT64_MAX;
    for (enum tl_source_kind source = 0; source < TL_SOURCE_KINDS; source++)
        if (tl_capture_progress(capture, source))
            until = TL_MIN(until, tl_capture_complete_until(capture, source));
    if (until != UINT64_MAX)
        tl_warn(warnings,
                "the capture is complete up to %.3fs; later events, and waits that had not ended by then, "
                "may be missing",
                (double)tl_capture_ns(capture, until) / 1e9);
}

static void warn_about_health(struct tl_warnings *warnings, struct tl_capture_health health) {
    if (health.cut_off)
        tl_warn(warnings, "the capture is cut off, or still being recorded; this is the part that is whole");
    if (health.damaged_parts)
        tl_warn(warnings, "the capture is damaged in %" PRIu64 " place%s; this is the part that is whole",
                health.damaged_parts, health.damaged_parts == 1 ? "" : "s");
    if (health.unclocked)
        tl_warn(warnings,
                "the clock's rate is missing from the capture, so times are right only in proportion");
}

static void warn_about_losses(struct tl_warnings *warnings, const struct tl_catalog *catalog) {
    uint64_t lost[TL_COUNT(loss_causes)] = {0};
    TL_EACH (loss, &catalog->losses) lost[loss->cause < TL_COUNT(lost) ? loss->cause : 0] += loss->events;
    for (size_t cause = 0; cause < TL_COUNT(lost); cause++)
        if (lost[cause])
            tl_warn(warnings, "%" PRIu64 " event%s lost %s", lost[cause],
                    lost[cause] == 1 ? " was" : "s were", loss_causes[cause]);
}

void tl_warn_about_capture(struct tl_warnings *warnings, const struct tl_capture *capture) {
    const struct tl_catalog *catalog = tl_capture_catalog(capture);
    warn_about_health(warnings, tl_capture_health(capture));
    warn_about_late_sources(warnings, capture);
    warn_about_losses(warnings, catalog);
    struct tl_intern said = {0}; /* each of many processes may have had the same trouble */
    TL_EACH (text, &catalog->warnings) {
        struct tl_key key = tl_text_key(*text);
        if (!tl_intern_get(&said, key)) tl_warn(warnings, "%s", *text);
        tl_intern_set(&said, key, 1);
    }
    tl_intern_release(&said);
}

void tl_warn_about_flight(struct tl_warnings *warnings, const struct tl_capture *capture) {
    struct tl_chunk_run totals = tl_capture_chunks(capture, TL_CHUNK_TOTALS);
    if (totals.begin != totals.end)
        tl_warn(warnings,
                "this is a flight recording: single calls, samples and other events come only from "
                "the parts that were kept; 'tickline report' lists those, and the whole run's worst");
}

void tl_warnings_release(struct tl_warnings *warnings) {
    TL_EACH (text, &warnings->texts) tl_free(*text);
    TL_RELEASE(&warnings->texts);
}

uint64_t tl_lost_events(const struct tl_capture *capture) {
    uint64_t lost = 0;
    TL_EACH (loss, &tl_capture_catalog(capture)->losses) lost += loss->events;
    return lost;
}

uint64_t tl_measuring_cost_ns(const struct tl_capture *capture, uint64_t calls) {
    const char *event_ps = tl_capture_metadata(capture, "event_cost_ps");
    return event_ps ? calls * 2 * strtoull(event_ps, NULL, 10) / 1000 : 0;
}
