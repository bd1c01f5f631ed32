#include "reader/analysis/combined/remarks.h"

#include "core/base/search.h"
#include "core/base/text.h"

#include <string.h>

enum { NAMED_TWINS = 3 };

struct run {
    const struct tl_remark_record *begin, *end;
};

static struct run remarks_on(const struct tl_capture *capture, uint32_t site, const char *function) {
    const struct tl_catalog *catalog = tl_capture_catalog(capture);
    const struct tl_remark_record *all = catalog->remarks.items,
                                  wanted = {.site = site, .function = function};
    if (!all) return (struct run){0};
    return (struct run){
        all + TL_FIRST_WHERE(i, catalog->remarks.count, tl_compare_remark_subjects(&all[i], &wanted) >= 0),
        all + TL_FIRST_WHERE(i, catalog->remarks.count, tl_compare_remark_subjects(&all[i], &wanted) > 0)};
}

/* Remarks on one subject are sorted by their texts, so repeats are neighbours. */
static void add(tl_remarks *remarks, const char *text) {
    if (!remarks->count || strcmp(TL_LAST(remarks), text) != 0) TL_PUSH(remarks, text);
}

static tl_remarks site_remarks(const struct tl_capture *capture, uint32_t site, enum tl_remark_kind kind) {
    tl_remarks remarks = {0};
    for (struct run run = remarks_on(capture, site, ""); run.begin != run.end; run.begin++)
        if (run.begin->kind == kind) add(&remarks, run.begin->text);
    return remarks;
}

tl_remarks tl_site_twins(const struct tl_capture *capture, uint32_t site) {
    return site_remarks(capture, site, TL_REMARK_TWIN);
}

/* If the function has no module, this includes the twins of all functions of its name. */
tl_remarks tl_function_twins(const struct tl_capture *capture, const struct tl_stack_function *function) {
    tl_remarks twins = {0};
    for (struct run run = remarks_on(capture, 0, function->name); run.begin != run.end; run.begin++) {
        const struct tl_remark_record *remark = run.begin;
        bool is_meant = !function->module ||
                        (!strcmp(remark->symbol, function->symbol) &&
                         !strcmp(tl_capture_module(capture, remark->module)->name, function->module));
        if (remark->kind == TL_REMARK_TWIN && is_meant) add(&twins, remark->text);
    }
    return twins;
}

bool tl_is_twin_of_site(const struct tl_capture *capture, uint32_t site, const char *name) {
    for (struct run run = remarks_on(capture, site, ""); run.begin != run.end; run.begin++)
        if (run.begin->kind == TL_REMARK_TWIN && !strcmp(run.begin->text, name)) return true;
    return false;
}

tl_remarks tl_unfinished_reasons(const struct tl_capture *capture, uint32_t site, bool partial) {
    tl_remarks reasons = site_remarks(capture, site, TL_REMARK_UNFINISHED);
    if (tl_capture_site(capture, site)->switched_off)
        TL_PUSH(&reasons, "the budget switched its hook off during the call");
    if (!reasons.count)
        TL_PUSH(&reasons,
                partial ? "the events that ended it are missing from the capture"
                        : "the capture holds no end for it, as when it is still under way, or suspended "
                          "and never resumed");
    return reasons;
}

static char *list_twins(const char **twins, size_t count) {
    char *text = tl_strdup(twins[0]);
    for (size_t i = 1; i < TL_MIN(count, NAMED_TWINS + 1U); i++) {
        char *longer = i == NAMED_TWINS && count > i + 1
                           ? tl_format("%s and %zu more", text, count - i)
                           : tl_format("%s%s%s", text, i + 1 == count ? " and " : ", ", twins[i]);
        tl_free(text);
        text = longer;
    }
    return text;
}

char *tl_name_with_twins(char *name, const char **twins, size_t count) {
    if (!count) return name;
    char *list = list_twins(twins, count);
    char *text = tl_format("%s  (shares code with %s)", name, list);
    tl_free(list);
    tl_free(name);
    return text;
}

char *tl_name_with_site_twins(char *name, const struct tl_capture *capture, uint32_t site) {
    tl_remarks twins = tl_site_twins(capture, site);
    name = tl_name_with_twins(name, twins.items, twins.count);
    TL_RELEASE(&twins);
    return name;
}

void tl_warn_about_twins(struct tl_warnings *warnings, const struct tl_capture *capture, const char *name) {
    if (!name) return;
    tl_remarks twins = {0};
    TL_EACH (site, &tl_capture_catalog(capture)->sites)
        if (!twins.count && !strcmp(site->name, name)) twins = tl_site_twins(capture, site->id);
    if (!twins.count) twins = tl_function_twins(capture, &(struct tl_stack_function){.name = name});
    if (!twins.count) return;
    char *list = list_twins(twins.items, twins.count);
    char *text =
        tl_format("%s shares its code with %s, so they cannot be told apart and count as one", name, list);
    bool is_said = false;
    TL_EACH (said, &warnings->texts) is_said |= !strcmp(*said, text);
    if (!is_said) tl_warn(warnings, "%s", text);
    tl_free(text);
    tl_free(list);
    TL_RELEASE(&twins);
}
