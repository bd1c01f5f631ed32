#include "code/plan/survey.h"

#include "code/plan/instruction.h"
#include "code/symbols/linkage.h"
#include "code/symbols/unwind_info.h"
#include "core/base/compiler.h"
#include "core/base/cursor.h"

#include <stdlib.h>

enum { MAX_CODE_SPAN = 1U << 30, LABEL_ALIGNMENT = 8, LONGEST_FILL = 63 };

struct sweep {
    struct tl_survey *survey;
    TL_ARRAY(struct tl_link) addresses; /* those that functions take, any of which may be a jump table's */
    TL_ARRAY(uint64_t) dead_ends;       /* where filler follows an instruction that does not go on */
    struct tl_map forms;
    bool at_dead_end;
    bool runs_on; /* the latest instruction other than filler goes on to the next */
};

uint64_t tl_survey_fill_after_call(const struct tl_survey *survey, uint64_t address) {
    enum { LOCK = 0xf0 };
    size_t available = 0;
    const uint8_t *bytes = tl_module_bytes(survey->module, address, &available);
    uint64_t size = 0;
    while (size < TL_MIN(available, LONGEST_FILL) && bytes[size] == bytes[0] &&
           !(tl_marks_at(survey, address + size) & TL_MARK_TARGET))
        size++;
    uint64_t label = address + size;
    if (!size || label % LABEL_ALIGNMENT || !(tl_marks_at(survey, label) & TL_MARK_TARGET) ||
        bytes[0] == LOCK)
        return 0;
    /* If they are whole instructions, they may be run. */
    struct tl_instruction instruction;
    for (uint64_t at = address; at < label; at = tl_end_of(&instruction))
        if (!tl_decode(survey->module, at, label, &instruction) || instruction.looks_like_data) return size;
    return 0;
}

static void note_jump(struct tl_survey *survey, uint32_t from, uint64_t target) {
    tl_mark(survey, target, TL_MARK_TARGET);
    const struct tl_function *own = from == TL_NO_FUNCTION ? NULL : &survey->functions->items[from];
    if (own && target >= own->start && target < own->end) return;
    tl_mark(survey, target, TL_MARK_PINNED);
    if (!own) return;
    uint32_t to = tl_function_index(survey->module, target);
    uint64_t address = to == TL_NO_FUNCTION ? tl_plt_slot(survey->module, target) : target;
    if (address)
        TL_PUSH(&survey->links, (struct tl_link){from, to, address});
    else
        TL_PUSH(&survey->other_links, (struct tl_link){.from = from, .address = target});
}

static void note_instruction(struct sweep *sweep, uint32_t function,
                             const struct tl_instruction *instruction) {
    struct tl_survey *survey = sweep->survey;
    tl_mark(survey, instruction->address, TL_MARK_START);
    if (instruction->is_filler && sweep->at_dead_end) TL_PUSH(&sweep->dead_ends, instruction->address);
    sweep->at_dead_end = !tl_goes_on(instruction);
    if (!instruction->is_filler)
        sweep->runs_on = tl_goes_on(instruction) && instruction->flow != TL_FLOW_CALL;
    if (instruction->is_direct && instruction->flow == TL_FLOW_CALL)
        tl_mark(survey, instruction->target, TL_MARK_PINNED | TL_MARK_CALLED);
    else if (instruction->is_direct)
        note_jump(survey, function, instruction->target);
    if (instruction->has_reference)
        tl_mark(survey, instruction->reference, instruction->takes_address ? TL_MARK_POINTED : TL_MARK_READ);
    if (survey->module->is_position_dependent) tl_mark(survey, instruction->constant, TL_MARK_POINTED);
    if (function == TL_NO_FUNCTION) return;
    if (instruction->has_reference && instruction->takes_address)
        TL_PUSH(&sweep->addresses, (struct tl_link){function, TL_NO_FUNCTION, instruction->reference});
    if (instruction->flow == TL_FLOW_INDIRECT && instruction->has_reference)
        TL_PUSH(&survey->links, (struct tl_link){function, TL_NO_FUNCTION, instruction->reference});
}

static void sweep_range(struct sweep *sweep, uint32_t function, uint64_t address, uint64_t end) {
    struct tl_survey *survey = sweep->survey;
    for (bool after_call = false; address < end;) {
        struct tl_instruction instruction;
        if (!tl_decode_among(&sweep->forms, survey->module, address, end, &instruction)) {
            sweep->at_dead_end = false;
            address++;
            continue;
        }
        note_instruction(sweep, function, &instruction);
        address = tl_end_of(&instruction);
        /* __morestack calls the code after the return that follows the call to it. */
        if (after_call && instruction.flow == TL_FLOW_RETURN && address < end)
            tl_mark(survey, address, TL_MARK_POINTED);
        after_call = instruction.flow == TL_FLOW_CALL;
        if (after_call && address == end && function != TL_NO_FUNCTION)
            sweep->at_dead_end = true;
        else if (after_call)
            tl_mark(survey, address, TL_MARK_POINTED);
        if (after_call) address += tl_survey_fill_after_call(survey, address);
    }
}

/* How many zeros align the function that comes next, as mold fills between object files; 0 if it is not so.
 */
static uint64_t zeros_before_function(const struct tl_survey *survey, uint64_t start) {
    size_t available = 0;
    const uint8_t *bytes = tl_module_bytes(survey->module, start, &available);
    uint64_t size = 0;
    while (size < TL_MIN(available, LONGEST_FILL) && !bytes[size] &&
           !tl_function_at(survey->module, start + size))
        size++;
    uint64_t end = start + size;
    return size < (end & -end) && tl_function_at(survey->module, end) ? size : 0;
}

/* Code that no function covers may jump into those that do. */
static void sweep_gap(struct sweep *sweep, uint64_t start, uint64_t end) {
    if (start >= end) return;
    if (sweep->at_dead_end && zeros_before_function(sweep->survey, start)) {
        TL_PUSH(&sweep->dead_ends, start);
        return;
    }
    TL_EACH (section, &sweep->survey->module->sections)
        if (section->executable)
            sweep_range(sweep, TL_NO_FUNCTION, TL_MAX(start, section->address),
                        TL_MIN(end, section->address + section->size));
    if (!sweep->survey->module->sections.count) sweep_range(sweep, TL_NO_FUNCTION, start, end);
}

static void sweep_module(struct sweep *sweep) {
    struct tl_survey *survey = sweep->survey;
    uint64_t done = survey->low;
    for (uint32_t i = 0; i < survey->functions->count; i++) {
        const struct tl_function *function = &survey->functions->items[i];
        survey->surveyed[i].first_link = (uint32_t)survey->links.count;
        if (function->start < survey->low || function->end > survey->high) continue;
        sweep_gap(sweep, done, function->start);
        tl_mark(survey, function->start, TL_MARK_PINNED);
        sweep->at_dead_end = false;
        sweep->runs_on = true;
        sweep_range(sweep, i, function->start, function->end);
        if (sweep->runs_on && tl_module_frame_state(survey->module, function->end - 1) != TL_FRAME_LIVE)
            TL_PUSH(&survey->other_links,
                    (struct tl_link){.from = i, .address = tl_survey_fall_through(survey, function->end)});
        done = function->end;
    }
    survey->surveyed[survey->functions->count].first_link = (uint32_t)survey->links.count;
    sweep_gap(sweep, done, survey->high);
}

static void note_pointer(void *survey, uint64_t address) {
    tl_mark(survey, address, TL_MARK_POINTED);
}

static void note_landing_pad(void *survey, uint64_t owner, uint64_t pad) {
    tl_mark(survey, pad, TL_MARK_PINNED);
    tl_survey_claim(survey, tl_function_index(((struct tl_survey *)survey)->module, owner), pad);
}

/* Where addresses need no relocation, any word may be one. */
static void scan_for_pointers(struct tl_survey *survey) {
    TL_EACH (segment, &survey->module->segments) {
        struct tl_cursor words = tl_cursor_over(segment->bytes, segment->size);
        tl_take(&words, -segment->address % sizeof(uint64_t));
        while (words.left >= sizeof(uint64_t)) {
            uint64_t word = tl_take_u64(&words);
            if (tl_marks_at(survey, word) & TL_MARK_START) tl_mark(survey, word, TL_MARK_POINTED);
        }
    }
}

/* A table of 32-bit distances from its own start. Nothing says how long it is, so it goes on for as long as
 * its entries lead into code, up to the next address that is taken. */
static void scan_jump_table(struct tl_survey *survey, uint32_t user, uint64_t table, uint64_t next) {
    size_t available = 0;
    const uint8_t *bytes = tl_module_bytes(survey->module, table, &available);
    struct tl_cursor entries = tl_cursor_over(bytes, TL_MIN(available, next - table));
    while (entries.left >= sizeof(int32_t)) {
        uint64_t target = table + (uint64_t)(int32_t)tl_take_u32(&entries);
        if (target == table || target < survey->low || target > survey->high) return;
        /* A case that cannot happen may lead anywhere, such as to the function's end. */
        if (!(tl_marks_at(survey, target) & TL_MARK_START) || target == survey->functions->items[user].end)
            continue;
        bool is_own = tl_function_index(survey->module, target) == user;
        tl_mark(survey, target, is_own ? TL_MARK_CASE : TL_MARK_PINNED);
        tl_survey_claim(survey, user, target);
        survey->surveyed[user].has_table |= is_own;
    }
}

static int by_address(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_link *)left)->address, ((const struct tl_link *)right)->address);
}

static void scan_jump_tables(struct sweep *sweep) {
    TL_SORT(&sweep->addresses, by_address);
    uint64_t next = UINT64_MAX;
    for (size_t i = sweep->addresses.count; i--;) {
        const struct tl_link *taken = &sweep->addresses.items[i];
        if (tl_function_index(sweep->survey->module, taken->address) == TL_NO_FUNCTION)
            scan_jump_table(sweep->survey, taken->from, taken->address, next);
        if (i && taken[-1].address != taken->address) next = taken->address;
    }
}

/* Within a function, filler is only believed if it aligns what follows. */
static void mark_padding(struct tl_survey *survey, uint64_t start) {
    uint64_t end = start;
    struct tl_instruction filler;
    while (!(tl_marks_at(survey, end) & TL_MARK_REACHED) &&
           tl_decode(survey->module, end, survey->high, &filler) && filler.is_filler)
        end = tl_end_of(&filler);
    for (uint64_t zeros = zeros_before_function(survey, end);
         zeros && !(tl_marks_at(survey, end) & TL_MARK_REACHED); zeros--)
        end++;
    if (end % LABEL_ALIGNMENT && tl_function_at(survey->module, start)) return;
    for (uint64_t at = start; at < end && !(tl_marks_at(survey, at) & TL_MARK_READ); at++)
        tl_mark(survey, at, TL_MARK_PADDING);
}

static void find_code(struct tl_survey *survey) {
    TL_EACH (segment, &survey->module->segments) {
        if (!segment->executable || segment->writable) continue;
        if (!survey->high) survey->low = segment->address;
        if (segment->address + segment->size - survey->low <= MAX_CODE_SPAN)
            survey->high = segment->address + segment->size;
    }
    survey->high = TL_MAX(survey->low, survey->high);
    survey->marks = tl_alloc(survey->high - survey->low + 1, 1);
}

struct tl_survey *tl_survey_new(struct tl_module *module) {
    struct tl_survey *survey = TL_NEW(struct tl_survey);
    survey->module = module;
    survey->functions = tl_module_functions(module);
    survey->surveyed = tl_alloc(survey->functions->count + 1, sizeof *survey->surveyed);
    find_code(survey);

    struct sweep sweep = {.survey = survey};
    sweep_module(&sweep);
    tl_module_each_pointer(module, note_pointer, survey);
    if (module->is_position_dependent) scan_for_pointers(survey);
    tl_survey_find_fragments(survey);
    tl_module_each_landing_pad(module, note_landing_pad, survey);
    scan_jump_tables(&sweep);
    tl_survey_join_fragments(survey);
    TL_EACH (dead_end, &sweep.dead_ends) mark_padding(survey, *dead_end);
    tl_map_release(&sweep.forms);
    TL_RELEASE(&sweep.addresses);
    TL_RELEASE(&sweep.dead_ends);
    return survey;
}

void tl_survey_free(struct tl_survey *survey) {
    if (!survey) return;
    TL_RELEASE(&survey->links);
    TL_RELEASE(&survey->other_links);
    tl_free(survey->extended.items);
    tl_free(survey->surveyed);
    tl_free(survey->marks);
    tl_free(survey);
}
