#include "output/report/sections.h"

/* In the order in which they print. */
static const struct tl_report_section *const sections[] = {
    &tl_overview_section,    &tl_kept_section,   &tl_spans_section,    &tl_tree_section,
    &tl_by_argument_section, &tl_meters_section, &tl_samples_section,  &tl_off_cpu_section,
    &tl_io_section,          &tl_frames_section, &tl_heap_section,     &tl_collections_section,
    &tl_counters_section,    &tl_values_section, &tl_instants_section, &tl_messages_section,
    &tl_refused_section,
};

static void explain_emptiness(const struct tl_report *report) {
    bool narrowed = !tl_selects_all(report->selection);
    puts(narrowed ? "\nNothing was recorded in this part of the capture."
                  : "\nNothing was recorded. 'tickline record -f PATTERN' times the functions that match.");
}

static void print_warnings(const struct tl_report *report) {
    fflush(stdout); /* so that they come last, where the eye is */
    if (report->warnings.texts.count) fputc('\n', stderr);
    TL_EACH (text, &report->warnings.texts) tl_complain("warning: %s", *text);
}

/* Returns whether any section has something to say. */
static bool gather(struct tl_report *report, void *figures[]) {
    bool any = false;
    for (size_t i = 0; i < TL_COUNT(sections); i++) {
        figures[i] = sections[i]->gather ? sections[i]->gather(report) : NULL;
        any |= figures[i] != NULL;
    }
    tl_warn_about_capture(&report->warnings, report->capture);
    return any;
}

/* Prints, unless there is a `root` to add to. */
static void show(struct tl_report *report, void *figures[], json_t *root) {
    for (size_t i = 0; i < TL_COUNT(sections); i++) {
        if (sections[i]->gather && !figures[i]) continue;
        if (root)
            sections[i]->add_json(report, figures[i], root);
        else
            sections[i]->print(report, figures[i]);
        if (sections[i]->release) sections[i]->release(figures[i]);
    }
}

void tl_report_print(struct tl_report *report, struct tl_progress *progress) {
    void *figures[TL_COUNT(sections)];
    bool any = gather(report, figures);
    tl_progress_clear(progress);
    show(report, figures, NULL);
    if (!any) explain_emptiness(report);
    print_warnings(report);
    tl_warnings_release(&report->warnings);
}

json_t *tl_report_as_json(struct tl_report *report) {
    report->json = true;
    report->thread_items = json_object();
    void *figures[TL_COUNT(sections)];
    gather(report, figures);
    json_t *root = json_object();
    show(report, figures, root);
    json_decref(report->thread_items);
    tl_warnings_release(&report->warnings);
    return root;
}
