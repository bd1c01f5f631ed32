#include "output/report/sections.h"

/* The sections print in this order. */
static const struct tl_report_section *const sections[] = {
    &tl_overview_section,    &tl_kept_section,     &tl_spans_section,   &tl_tree_section,
    &tl_by_argument_section, &tl_meters_section,   &tl_samples_section, &tl_off_cpu_section,
    &tl_locks_section,       &tl_io_section,       &tl_frames_section,  &tl_heap_section,
    &tl_collections_section, &tl_counters_section, &tl_values_section,  &tl_instants_section,
    &tl_messages_section,    &tl_refused_section,
};

static void explain_emptiness(const struct tl_report *report) {
    bool narrowed = !tl_selects_all(report->selection);
    puts(narrowed ? "\nNothing was recorded in this part of the capture."
                  : "\nNothing was recorded. 'tickline record -f PATTERN' times the functions that match.");
}

static void print_warnings(const struct tl_report *report) {
    fflush(stdout); /* Warnings come last, where they are noticed. */
    if (report->warnings.texts.count) fputc('\n', stderr);
    TL_EACH (text, &report->warnings.texts) tl_complain("warning: %s", *text);
}

struct gathered {
    void *figures[TL_COUNT(sections)];
    bool has_any;
    /* "by_thread" follows the first section that contributes to it. NULL if none does. */
    const struct tl_report_section *before_threads;
};

static struct gathered gather(struct tl_report *report) {
    struct gathered all = {0};
    for (size_t i = 0; i < TL_COUNT(sections); i++) {
        all.figures[i] = sections[i]->gather ? sections[i]->gather(report) : NULL;
        all.has_any |= all.figures[i] != NULL;
        if (!all.before_threads && report->thread_items.count) all.before_threads = sections[i];
    }
    tl_warn_about_capture(&report->warnings, report->capture);
    return all;
}

static bool is_shown(const struct gathered *all, size_t section) {
    return !sections[section]->gather || all->figures[section];
}

static void release(struct tl_report *report, struct gathered *all) {
    for (size_t i = 0; i < TL_COUNT(sections); i++)
        if (is_shown(all, i) && sections[i]->release) sections[i]->release(all->figures[i]);
    TL_EACH (item, &report->thread_items) TL_RELEASE(&item->groups);
    TL_RELEASE(&report->thread_items);
    tl_map_release(&report->thread_places);
    tl_warnings_release(&report->warnings);
}

void tl_report_print(struct tl_report *report, struct tl_progress *progress) {
    struct gathered all = gather(report);
    tl_progress_clear(progress);
    for (size_t i = 0; i < TL_COUNT(sections); i++)
        if (is_shown(&all, i)) sections[i]->print(report, all.figures[i]);
    if (!all.has_any) explain_emptiness(report);
    print_warnings(report);
    release(report, &all);
}

static void write_threads(struct tl_json *json, const struct tl_report *report) {
    TL_JSON_EACH (json, "by_thread", item, &report->thread_items) {
        tl_json_write_thread(json, report->capture, item->thread);
        TL_EACH (part, &item->groups) part->write(report, part->group, json);
    }
}

void tl_json_write_report(struct tl_json *json, struct tl_report *report, struct tl_progress *progress) {
    report->json = true;
    struct gathered all = gather(report);
    if (progress) tl_progress_clear(progress);
    for (size_t i = 0; i < TL_COUNT(sections); i++) {
        if (is_shown(&all, i)) sections[i]->write_json(report, all.figures[i], json);
        if (sections[i] == all.before_threads) write_threads(json, report);
    }
    release(report, &all);
}

void tl_report_print_as_json(struct tl_report *report, struct tl_progress *progress) {
    struct tl_json json = TL_JSON_TO_STDOUT;
    TL_JSON_OBJECT (&json, NULL) tl_json_write_report(&json, report, progress);
    tl_json_finish(&json);
}
