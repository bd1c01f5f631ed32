/* Finds the bounds of code that has neither a symbol nor unwind information, such as OpenGL's dispatch stubs.
 *
 * Such a function is the run of instructions that can be reached from its start without a gap. Every other
 * jump counts as a tail call, which does no harm, since these functions are only ever followed. */
#include "code/plan/instruction.h"
#include "code/plan/survey.h"
#include "core/base/cursor.h"
#include "core/base/map.h"
#include "core/base/search.h"

#include <string.h>

enum { MAX_CASES = 4096 };

struct walk {
    struct tl_survey *survey;
    uint64_t start, end, limit;
    struct tl_map targets;
    TL_ARRAY(struct tl_link) links; /* also those that stay within it */
    TL_ARRAY(uint64_t) taken;       /* addresses, any of which may be a jump table's */
    bool jumps_indirectly;
};

static size_t listed_count(const struct tl_survey *survey) {
    return tl_module_functions(survey->module)->count;
}

bool tl_survey_is_unlisted(const struct tl_survey *survey, uint32_t function) {
    return function >= listed_count(survey);
}

uint32_t tl_survey_function_at(const struct tl_survey *survey, uint64_t address) {
    uint32_t found = tl_function_index(survey->module, address);
    const struct tl_function *functions = survey->functions->items;
    for (size_t i = listed_count(survey); found == TL_NO_FUNCTION && i < survey->functions->count; i++)
        if (address >= functions[i].start && address < functions[i].end) found = (uint32_t)i;
    return found;
}

uint64_t tl_survey_fall_through(const struct tl_survey *survey, uint64_t end) {
    struct tl_instruction filler;
    while (!tl_function_at(survey->module, end) && tl_decode(survey->module, end, survey->high, &filler) &&
           filler.is_filler)
        end = tl_end_of(&filler);
    return end;
}

/* Where the next function begins, or the code ends. */
static uint64_t limit_of(const struct tl_survey *survey, uint64_t address) {
    const struct tl_function *functions = survey->functions->items;
    size_t listed = listed_count(survey), next = TL_FIRST_WHERE(i, listed, functions[i].start > address);
    uint64_t limit = TL_MIN(tl_module_code_limit(survey->module, address), survey->high);
    if (next < listed) limit = TL_MIN(limit, functions[next].start);
    for (size_t i = listed; i < survey->functions->count; i++)
        if (functions[i].start > address) limit = TL_MIN(limit, functions[i].start);
    return limit;
}

static void note_target(struct walk *walk, uint64_t target) {
    tl_mark(walk->survey, target, TL_MARK_TARGET | TL_MARK_PINNED);
    tl_map_set(&walk->targets, target, 1);
    TL_PUSH(&walk->links, (struct tl_link){.address = target});
}

static void note_instruction(struct walk *walk, const struct tl_instruction *instruction) {
    tl_mark(walk->survey, instruction->address, TL_MARK_START);
    if (instruction->is_direct && instruction->flow != TL_FLOW_CALL) note_target(walk, instruction->target);
    if (instruction->has_reference && instruction->takes_address)
        TL_PUSH(&walk->taken, instruction->reference);
    if (instruction->flow != TL_FLOW_INDIRECT) return;
    if (instruction->has_reference)
        TL_PUSH(&walk->links, (struct tl_link){.to = TL_NO_FUNCTION, .address = instruction->reference});
    walk->jumps_indirectly |= !instruction->has_reference;
    if (walk->survey->module->is_position_dependent) TL_PUSH(&walk->taken, instruction->constant);
}

/* A table holds distances from its own start, or in code that is not PIC, addresses. */
static void note_cases(struct walk *walk, uint64_t table) {
    bool is_absolute = walk->survey->module->is_position_dependent;
    /* What follows a table that lies among the code may be more data. */
    uint64_t limit = table >= walk->start ? TL_MIN(table, walk->limit) : walk->limit;
    size_t available = 0;
    const uint8_t *bytes = tl_module_bytes(walk->survey->module, table, &available);
    struct tl_cursor entries = tl_cursor_over(bytes, available);
    for (unsigned i = 0; i < MAX_CASES; i++) {
        uint64_t target =
            is_absolute ? tl_take_u64(&entries) : table + (uint64_t)(int32_t)tl_take_u32(&entries);
        if (entries.failed || target < walk->start || target >= limit ||
            !(tl_marks_at(walk->survey, target) & TL_MARK_START))
            return;
        note_target(walk, target);
    }
}

/* Where the code goes on after an instruction that does not; 0 if nothing so far leads there. */
static uint64_t next_label(struct walk *walk) {
    while (walk->jumps_indirectly && walk->taken.count)
        note_cases(walk, walk->taken.items[--walk->taken.count]);
    struct tl_instruction filler;
    for (uint64_t at = walk->end; at < walk->limit; at = tl_end_of(&filler)) {
        if (tl_map_get(&walk->targets, at)) return tl_marks_at(walk->survey, at) & TL_MARK_CALLED ? 0 : at;
        if (!tl_decode(walk->survey->module, at, walk->limit, &filler) || !filler.is_filler) break;
    }
    return 0;
}

static bool decode_code(const struct walk *walk, uint64_t address, struct tl_instruction *instruction) {
    return tl_decode(walk->survey->module, address, walk->limit, instruction) &&
           !instruction->looks_like_data && !(tl_marks_at(walk->survey, address) & TL_MARK_READ);
}

/* A call that never returns may be followed by anything, most often after some filler. */
static bool is_end_of_call(const struct walk *walk, uint64_t back) {
    uint64_t next = tl_survey_fall_through(walk->survey, back);
    struct tl_instruction instruction;
    return !decode_code(walk, next, &instruction) ||
           (next != back && tl_marks_at(walk->survey, next) & (TL_MARK_CALLED | TL_MARK_POINTED));
}

/* False if it leads to what is no code. */
static bool walk_code(struct walk *walk) {
    struct tl_instruction instruction;
    bool goes_on = false;
    for (uint64_t at = walk->start; at && at < walk->limit; at = goes_on ? walk->end : next_label(walk)) {
        if (!decode_code(walk, at, &instruction)) return false;
        note_instruction(walk, &instruction);
        walk->end = tl_end_of(&instruction);
        goes_on = tl_goes_on(&instruction) &&
                  !(instruction.flow == TL_FLOW_CALL && is_end_of_call(walk, walk->end));
    }
    if (goes_on) TL_PUSH(&walk->links, (struct tl_link){.address = walk->end});
    return walk->end > walk->start;
}

/* All that may run out of memory comes before any change that counts. */
static uint32_t add_function(const struct walk *walk) {
    struct tl_survey *survey = walk->survey;
    uint32_t index = (uint32_t)survey->functions->count;
    TL_RESERVE(&survey->other_links, survey->other_links.count + walk->links.count);
    survey->surveyed = tl_realloc(survey->surveyed, index + 2UL, sizeof *survey->surveyed);
    struct tl_function *functions = tl_realloc(survey->extended.items, index + 1UL, sizeof *functions);
    if (!survey->extended.count && index)
        memcpy(functions, survey->functions->items, index * sizeof *functions);

    functions[index] = (struct tl_function){.start = walk->start, .end = walk->end, .original = index};
    survey->extended = (struct tl_functions){functions, index + 1UL};
    survey->functions = &survey->extended;
    survey->surveyed[index] = survey->surveyed[index + 1] =
        (struct tl_surveyed){.first_link = (uint32_t)survey->links.count,
                             .owner = TL_NO_FUNCTION,
                             .next_fragment = TL_NO_FUNCTION};
    tl_mark(survey, walk->start, TL_MARK_PINNED);
    TL_EACH (link, &walk->links)
        if (link->address < walk->start || link->address >= walk->end)
            TL_PUSH(&survey->other_links, (struct tl_link){index, link->to, link->address});
    return index;
}

uint32_t tl_survey_discover(struct tl_survey *survey, uint64_t address) {
    uint32_t function = tl_survey_function_at(survey, address);
    if (function != TL_NO_FUNCTION || address < survey->low || survey->module->is_go) return function;
    struct walk walk = {survey, address, address, .limit = limit_of(survey, address)};
    if (walk_code(&walk)) function = add_function(&walk);
    tl_map_release(&walk.targets);
    TL_RELEASE(&walk.links);
    TL_RELEASE(&walk.taken);
    return function;
}
