/* From the name that the user gave to the sites that it means. */
#include "code/symbols/nearest.h"
#include "code/symbols/plain_name.h"
#include "core/base/text.h"
#include "output/text/site_names.h"
#include "output/text/terminal.h"
#include "output/why/answer.h"
#include "reader/analysis/combined/remarks.h"
#include "reader/analysis/spans/frame_series.h"

#include <string.h>

static bool is_span(const struct tl_site *site) {
    return site->kind != TL_SITE_LABEL;
}

static void choose_series(struct tl_answer *answer, const char *name) {
    answer->name = name;
    answer->subject.is_frames = true;
    TL_EACH (site, &tl_capture_catalog(answer->capture)->sites)
        if (strcmp(site->name, name) == 0) tl_map_set(&answer->subject.sites, site->id, 1);
}

static bool choose_frames(struct tl_answer *answer, const struct tl_selection *selection) {
    struct tl_frame_stats stats = tl_frame_stats_of(answer->capture, selection);
    if (!stats.series.count) {
        tl_complain("%s has no frames; mark them with TL_FRAME_MARK(), or record with --frame FUNCTION",
                    tl_selects_all(selection) ? "the capture" : "this part of the capture");
        return false;
    }
    choose_series(answer, tl_capture_site(answer->capture, stats.series.items[0].site)->name);
    TL_EACH (series, &stats.series) {
        if (tl_map_get(&answer->subject.sites, series->site)) continue;
        const char *other = tl_capture_site(answer->capture, series->site)->name;
        tl_warn(&answer->warnings, "there are other frames too, such as '%s'; give 'tickline why' that name",
                other);
        break;
    }
    tl_frame_stats_release(&stats);
    return true;
}

/* Takes the name by which a report tells namesakes apart, too. */
static void choose_spans(struct tl_answer *answer, const char *name) {
    const struct tl_catalog *catalog = tl_capture_catalog(answer->capture);
    struct tl_site_names names = {.capture = answer->capture};
    TL_EACH (site, &catalog->sites)
        if (is_span(site) && strstr(name, site->name)) tl_site_names_add(&names, site->id);
    char *example = NULL;
    TL_EACH (site, &catalog->sites) {
        if (!is_span(site) || !strstr(name, site->name)) continue;
        char *label = tl_site_name(&names, site->id);
        char *in_module =
            tl_format("%s!%s", tl_capture_module(answer->capture, site->module)->name, site->name);
        if (!strcmp(name, site->name) || !strcmp(name, site->symbol) || !strcmp(name, label) ||
            !strcmp(name, in_module)) {
            tl_map_set(&answer->subject.sites, site->id, 1);
            if (!example) example = tl_strdup(label);
        }
        tl_free(label);
        tl_free(in_module);
    }
    if (answer->subject.sites.count > 1)
        tl_warn(&answer->warnings, "%zu spans have this name and are taken together; for one, write '%s'",
                answer->subject.sites.count, example);
    tl_free(example);
    tl_site_names_release(&names);
}

/* The span that `name` stands for once scopes or template arguments are left out; NULL unless there is one.
 */
static const char *complete(const struct tl_capture *capture, const char *name) {
    const char *found = NULL;
    TL_EACH (site, &tl_capture_catalog(capture)->sites) {
        char *plain = tl_plain_name(site->name);
        bool fits = is_span(site) && (!strcmp(plain, name) || tl_name_ends_in(plain, name));
        tl_free(plain);
        if (fits && found && strcmp(found, site->name) != 0) return NULL;
        if (fits) found = site->name;
    }
    return found;
}

/* The span under which the calls of a function of that name count, as they share their code; or NULL. */
static const char *find_twin(const struct tl_capture *capture, const char *name) {
    TL_EACH (site, &tl_capture_catalog(capture)->sites)
        if (tl_is_twin_of_site(capture, site->id, name)) return site->name;
    return NULL;
}

static bool names_frames(const struct tl_site *site) {
    return site->kind == TL_SITE_LABEL && site->use == TL_LABEL_FRAME;
}

/* Says why the name means no span. */
static void reject(const struct tl_capture *capture, const char *name) {
    const struct tl_catalog *catalog = tl_capture_catalog(capture);
    TL_EACH (refusal, &catalog->refusals) {
        if (strcmp(refusal->name, name) != 0) continue;
        tl_complain("'%s' could not be hooked: %s", name, refusal->reason);
        return;
    }
    struct tl_nearest nearest = {.wanted = name};
    TL_EACH (site, &catalog->sites)
        if (is_span(site) || names_frames(site)) tl_nearest_offer(&nearest, site->name);
    char *hint = tl_nearest_finish(&nearest);
    tl_complain("the capture has no span named '%s'%s", name,
                *hint ? hint
                      : "; 'tickline report' lists them, and 'tickline record -f NAME' times a function");
    tl_free(hint);
}

bool tl_choose_subject(struct tl_answer *answer, const struct tl_selection *selection, const char *name) {
    if (!name) return choose_frames(answer, selection);
    answer->name = name;
    choose_spans(answer, name);
    TL_EACH (site, &tl_capture_catalog(answer->capture)->sites)
        if (!answer->subject.sites.count && names_frames(site) && strcmp(site->name, name) == 0)
            choose_series(answer, name);
    const char *whole = answer->subject.sites.count ? NULL : complete(answer->capture, name);
    if (!whole && !answer->subject.sites.count) whole = find_twin(answer->capture, name);
    if (whole) choose_spans(answer, answer->name = whole);
    if (!answer->subject.sites.count) reject(answer->capture, name);
    return answer->subject.sites.count;
}
