/* Finds the pieces that compilers split off from functions, with or without symbols, and whose they are. */
#include "code/plan/survey.h"

#include "code/plan/instruction.h"
#include "code/symbols/unwind_info.h"

/* In `owner`, until the fragments are joined. */
#define SHARED (TL_NO_FUNCTION - 1)

static bool may_be_fragment(const struct tl_survey *survey, const struct tl_function *function) {
    return !function->symbol_count && !(tl_marks_at(survey, function->start) & TL_MARK_CALLED);
}

/* No call arrives with a stack frame already built. */
static bool arrives_with_frame(const struct tl_survey *survey, uint64_t address) {
    return tl_module_frame_state(survey->module, address) == TL_FRAME_LIVE;
}

/* Compilers that leave epilogues out may also describe a late prologue from the function's start. Only the C
 * library's assembly has pieces with names of their own. */
static bool begins_with_frame(const struct tl_survey *survey, const struct tl_function *function) {
    if (!TL_EPILOGUES_ARE_DESCRIBED && function->symbol_count && !survey->module->is_static &&
        !tl_module_is_runtime(survey->module))
        return false;
    return arrives_with_frame(survey, function->start);
}

void tl_survey_find_fragments(struct tl_survey *survey) {
    const struct tl_function *functions = survey->functions->items;
    for (uint32_t i = 0; i < survey->functions->count; i++) {
        struct tl_surveyed *surveyed = &survey->surveyed[i];
        surveyed->owner = surveyed->next_fragment = TL_NO_FUNCTION;
        surveyed->is_fragment = functions[i].is_cold ||
                                (!(tl_marks_at(survey, functions[i].start) & TL_MARK_CALLED) &&
                                 !functions[i].is_signal_frame && begins_with_frame(survey, &functions[i]));
    }
    /* A fragment may begin with a part that needs no stack frame. Linkers put cold code first. */
    TL_EACH (link, &survey->links)
        if (link->to < link->from && !survey->surveyed[link->from].is_fragment &&
            may_be_fragment(survey, &functions[link->to]) && arrives_with_frame(survey, link->address))
            survey->surveyed[link->to].is_fragment = true;
    /* A fragment may need no stack frame at all: then only a jump table leads to it, and it jumps back. */
    TL_EACH (link, &survey->links)
        if (link->to != TL_NO_FUNCTION && link->from < link->to &&
            link->address != functions[link->to].start && may_be_fragment(survey, &functions[link->from]) &&
            !(tl_marks_at(survey, functions[link->from].start) & (TL_MARK_TARGET | TL_MARK_POINTED)))
            survey->surveyed[link->from].is_fragment = true;
    TL_EACH (link, &survey->links)
        if (link->to != TL_NO_FUNCTION && link->address != functions[link->from].end)
            tl_survey_claim(survey, link->from, link->address);
}

void tl_survey_claim(struct tl_survey *survey, uint32_t function, uint64_t address) {
    if (function == TL_NO_FUNCTION || survey->surveyed[function].is_fragment) return;
    uint32_t holder = tl_function_index(survey->module, address);
    if (holder == TL_NO_FUNCTION || !survey->surveyed[holder].is_fragment) return;
    uint32_t *owner = &survey->surveyed[holder].owner;
    *owner = *owner == TL_NO_FUNCTION || *owner == function ? function : SHARED;
}

void tl_survey_join_fragments(struct tl_survey *survey) {
    /* A fragment that only an absolute jump table leads to shows its owner by jumping back into it. */
    TL_EACH (link, &survey->links)
        if (link->to != TL_NO_FUNCTION && survey->surveyed[link->from].owner == TL_NO_FUNCTION &&
            link->address != survey->functions->items[link->to].start)
            tl_survey_claim(survey, link->to, survey->functions->items[link->from].start);
    /* BOLT makes several fragments of a function, which lead to each other. */
    TL_EACH (link, &survey->links)
        if (link->to != TL_NO_FUNCTION && survey->surveyed[link->from].owner < SHARED &&
            survey->surveyed[link->to].owner == TL_NO_FUNCTION &&
            link->address != survey->functions->items[link->from].end)
            tl_survey_claim(survey, survey->surveyed[link->from].owner, link->address);
    for (uint32_t i = 0; i < survey->functions->count; i++) {
        struct tl_surveyed *fragment = &survey->surveyed[i];
        if (fragment->owner == SHARED) fragment->owner = TL_NO_FUNCTION;
        if (fragment->owner == TL_NO_FUNCTION) continue;
        struct tl_surveyed *owner = &survey->surveyed[fragment->owner];
        fragment->next_fragment = owner->next_fragment;
        owner->next_fragment = i;
        owner->has_table |= fragment->has_table;
    }
}
