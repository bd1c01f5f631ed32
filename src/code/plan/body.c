#include "code/plan/body.h"

#include "code/symbols/unwind_info.h"
#include "core/base/compiler.h"
#include "core/base/cursor.h"
#include "core/base/map.h"

#include <stdlib.h>
#include <string.h>

static const char *const HOLDS_DATA = "it has data among its code";

struct reading {
    const struct tl_survey *survey;
    uint32_t function;
    struct tl_body *body;
    struct tl_map decoded; /* sizes, by address */
    TL_ARRAY(uint64_t) waiting;
    bool jumps_indirectly;
    bool has_unread; /* bytes that are neither decoded nor padding */
    const char *fault;
};

#define EACH_PIECE(piece, reading)                                                                           \
    for (uint32_t piece = (reading)->function; piece != TL_NO_FUNCTION;                                      \
         piece = (reading)->survey->surveyed[piece].next_fragment)

static const struct tl_function *piece_at(const struct reading *reading, uint64_t address) {
    EACH_PIECE(index, reading) {
        const struct tl_function *piece = &reading->survey->functions->items[index];
        if (address >= piece->start && address < piece->end) return piece;
    }
    return NULL;
}

static void read_from(struct reading *reading, uint64_t address) {
    const struct tl_function *piece = piece_at(reading, address);
    while (piece && address < piece->end && !tl_map_get(&reading->decoded, address)) {
        struct tl_step step = {.target = TL_NO_STEP, .first_source = TL_NO_STEP, .next_source = TL_NO_STEP};
        const struct tl_instruction *instruction = &step.instruction;
        if (!tl_decode(reading->survey->module, address, piece->end, &step.instruction) ||
            instruction->looks_like_data) {
            reading->fault = HOLDS_DATA;
            return;
        }
        tl_map_set(&reading->decoded, address, instruction->size);
        TL_PUSH(&reading->body->steps, step);
        if (instruction->is_direct && instruction->flow != TL_FLOW_CALL)
            TL_PUSH(&reading->waiting, instruction->target);
        reading->jumps_indirectly |= instruction->flow == TL_FLOW_INDIRECT && !instruction->has_reference;
        if (!tl_goes_on(instruction)) return;
        address = tl_end_of(instruction);
        uint64_t fill =
            instruction->flow == TL_FLOW_CALL ? tl_survey_fill_after_call(reading->survey, address) : 0;
        if (!fill) continue;
        tl_map_set(&reading->decoded, address, fill);
        return;
    }
}

/* Compilers leave a trap where nothing leads. It is no sign of labels that we do not know. */
static uint64_t trap_size(const struct reading *reading, uint64_t address) {
    struct tl_instruction trap;
    if (reading->has_unread || !tl_decode(reading->survey->module, address, reading->survey->high, &trap))
        return 0;
    return trap.flow == TL_FLOW_TRAP ? trap.size : 0;
}

/* Reads on from each place not yet decoded that has one of these marks; with none, from every such place. */
static void read_marked(struct reading *reading, unsigned marks) {
    reading->has_unread = false;
    EACH_PIECE(index, reading) {
        const struct tl_function *piece = &reading->survey->functions->items[index];
        for (uint64_t at = piece->start, size = 0; at < piece->end && !reading->fault;
             at += TL_MAX(size, 1)) {
            unsigned found = tl_marks_at(reading->survey, at);
            size = tl_map_get(&reading->decoded, at);
            if (size || (found & TL_MARK_PADDING)) continue;
            if ((marks && !(found & marks)) || !(found & TL_MARK_START)) {
                size = trap_size(reading, at);
                reading->has_unread |= !size;
                continue;
            }
            for (read_from(reading, at); reading->waiting.count;)
                read_from(reading, reading->waiting.items[--reading->waiting.count]);
            size = tl_map_get(&reading->decoded, at);
        }
    }
}

/* What no known branch reaches is code only if there is an indirect jump that could. */
static void read_code(struct reading *reading) {
    read_marked(reading, TL_MARK_PINNED | TL_MARK_CASE);
    if (reading->has_unread && reading->jumps_indirectly) read_marked(reading, TL_MARK_POINTED);
    if (reading->has_unread) read_marked(reading, TL_MARK_PINNED | TL_MARK_CASE); /* to count again */
    reading->body->is_opaque = reading->has_unread && reading->jumps_indirectly;
    if (reading->body->is_opaque) read_marked(reading, 0);
}

static int by_address(const void *left, const void *right) {
    const struct tl_step *steps[] = {left, right};
    return TL_COMPARE(steps[0]->instruction.address, steps[1]->instruction.address);
}

static uint32_t step_at(const struct tl_body *body, uint64_t address) {
    struct tl_step key = {.instruction.address = address};
    const struct tl_step *step = bsearch(&key, body->steps.items, body->steps.count, sizeof key, by_address);
    return step ? (uint32_t)(step - body->steps.items) : TL_NO_STEP;
}

static bool jumps_through_table(const struct reading *reading, uint32_t index) {
    const struct tl_step *step = &reading->body->steps.items[index];
    if (index && step[-1].instruction.is_addition)
        return reading->survey->surveyed[reading->function].has_table || reading->body->is_opaque;
    size_t available = 0;
    const uint8_t *table = tl_module_bytes(reading->survey->module, step->instruction.constant, &available);
    struct tl_cursor entries = tl_cursor_over(table, available);
    uint64_t first = tl_take_u64(&entries);
    return reading->survey->module->is_position_dependent && piece_at(reading, first) &&
           first != reading->survey->functions->items[reading->function].start;
}

/* Unwind information that leaves out epilogues shows a frame at every tail call. */
static bool has_frame(const struct reading *reading, const struct tl_instruction *jump) {
    struct tl_module *module = reading->survey->module;
    if (tl_module_frame_state(module, jump->address) != TL_FRAME_LIVE) return false;
    if (TL_EPILOGUES_ARE_DESCRIBED) return true;
    if (!jump->is_direct) return !jump->follows_epilogue;
    uint32_t callee = tl_function_index(module, jump->target);
    if (callee == TL_NO_FUNCTION) return !tl_plt_slot(module, jump->target);
    return reading->survey->functions->items[callee].start != jump->target ||
           reading->survey->surveyed[callee].is_fragment;
}

static const char *link_jump(const struct reading *reading, uint32_t index) {
    struct tl_module *module = reading->survey->module;
    struct tl_step *steps = reading->body->steps.items;
    struct tl_step *step = &steps[index];
    const struct tl_instruction *jump = &step->instruction;
    step->target = jump->is_direct ? step_at(reading->body, jump->target) : TL_NO_STEP;
    if (step->target != TL_NO_STEP) {
        step->next_source = steps[step->target].first_source;
        steps[step->target].first_source = index;
        return NULL;
    }
    if (has_frame(reading, jump)) {
        bool never_taken = jump->target == piece_at(reading, jump->address)->end;
        return !jump->is_direct || never_taken ? NULL : "it shares code with another function";
    }
    if (!jump->is_direct)
        step->exit = jumps_through_table(reading, index) ? TL_EXIT_NONE : TL_EXIT_INDIRECT;
    else if (!tl_function_at(module, jump->target) && tl_plt_slot(module, jump->target))
        step->exit = TL_EXIT_PLT;
    else
        step->exit = TL_EXIT_TAIL;
    return NULL;
}

/* A call at the very end is one that never returns. */
static bool runs_off_the_end(const struct reading *reading, uint32_t index) {
    const struct tl_step *steps = reading->body->steps.items;
    const struct tl_instruction *last = &steps[index].instruction;
    if (tl_end_of(last) != piece_at(reading, last->address)->end) return false;
    for (; last->is_filler; last = &steps[--index].instruction)
        if (!index || tl_end_of(&steps[index - 1].instruction) != last->address)
            return index == reading->body->entry;
    return tl_goes_on(last) && last->flow != TL_FLOW_CALL;
}

/* Falling through into the next function is a tail call, unless the stack frame is still built. */
static bool may_run_on(const struct reading *reading, const struct tl_instruction *last) {
    enum tl_frame_state frame = tl_module_frame_state(reading->survey->module, last->address);
    if (frame != TL_FRAME_UNKNOWN) return frame == TL_FRAME_NONE;
    int depth = 0;
    TL_EACH (step, &reading->body->steps) depth += step->instruction.is_push - step->instruction.is_pop;
    return depth <= 0 || tl_survey_is_unlisted(reading->survey, reading->function);
}

/* glibc before 2.37 jumps over a lock prefix while there is just one thread. Neither form may move. */
static bool shares_all_but_prefix(struct tl_step *step) {
    enum { LOCK = 0xf0 };
    struct tl_instruction *whole = &step[-1].instruction, *rest = &step->instruction;
    if (whole->bytes[0] != LOCK || whole->address + 1 != rest->address || tl_end_of(whole) != tl_end_of(rest))
        return false;
    whole->movable = rest->movable = false;
    return true;
}

static const char *check_operands(const struct reading *reading, const struct tl_instruction *instruction) {
    const struct tl_module *module = reading->survey->module;
    uint64_t entry = reading->survey->functions->items[reading->function].start;
    if (instruction->flow == TL_FLOW_CALL && instruction->is_direct && instruction->target != entry &&
        piece_at(reading, instruction->target))
        return "it calls into its own middle";
    if (instruction->has_reference && !instruction->takes_address &&
        step_at(reading->body, instruction->reference) != TL_NO_STEP)
        return HOLDS_DATA;
    const struct tl_section *sections =
        instruction->has_reference ? tl_module_section(module, "__rseq_cs") : NULL;
    /* The start-up code, which has no unwind information, takes the address of whatever follows .data. */
    if (sections && instruction->reference - sections->address < sections->size &&
        tl_module_frame_state(reading->survey->module, instruction->address) != TL_FRAME_UNKNOWN)
        return "it holds a restartable sequence";
    /* Distances from such a label leave no trace of where they lead. */
    uint64_t label = instruction->takes_address ? instruction->reference : instruction->constant;
    if (reading->jumps_indirectly && label != entry && piece_at(reading, label) &&
        (instruction->takes_address || module->is_position_dependent))
        reading->body->is_opaque = true;
    return NULL;
}

static const char *study_step(const struct reading *reading, uint32_t index) {
    struct tl_step *step = &reading->body->steps.items[index];
    const struct tl_instruction *instruction = &step->instruction;
    const struct tl_instruction *before = index ? &step[-1].instruction : NULL;
    if (before && tl_end_of(before) > instruction->address && !shares_all_but_prefix(step))
        return "it jumps into the middle of an instruction";
    unsigned pinning = TL_MARK_PINNED | TL_MARK_POINTED | (reading->has_unread ? TL_MARK_TARGET : 0);
    unsigned marks = tl_marks_at(reading->survey, instruction->address);
    step->pinned = (marks & pinning) || (before && before->flow == TL_FLOW_CALL);
    step->is_only_case = !step->pinned && (marks & TL_MARK_CASE);
    step->pinned |= step->is_only_case;
    if (runs_off_the_end(reading, index)) {
        if (!may_run_on(reading, instruction)) return "it runs on into the next function";
        step->fall_through = tl_survey_fall_through(reading->survey, tl_end_of(instruction));
    }
    const char *fault = check_operands(reading, instruction);
    if (fault) return fault;
    if (instruction->flow == TL_FLOW_RETURN) step->exit = TL_EXIT_RETURN;
    bool jumps = instruction->flow >= TL_FLOW_BRANCH && instruction->flow <= TL_FLOW_INDIRECT;
    fault = jumps ? link_jump(reading, index) : NULL;
    /* A jump to a sum, with no table that explains it. */
    if (instruction->flow == TL_FLOW_INDIRECT && !instruction->has_reference && before &&
        before->is_addition && !reading->survey->surveyed[reading->function].has_table)
        reading->body->is_opaque = true;
    return fault;
}

/* A probe between the two halves could make the store fail for ever. */
static bool splits_exclusive_pair(const struct tl_body *body) {
    bool loads = false, stores = false;
    TL_EACH (step, &body->steps) {
        loads |= step->instruction.loads_exclusive;
        stores |= step->instruction.stores_exclusive;
    }
    return loads != stores;
}

bool tl_is_cancellable_routine(const struct tl_survey *survey, uint32_t function) {
    enum { LONGEST = 96 };
    const struct tl_function *routine = &survey->functions->items[function];
    size_t size = routine->end - routine->start, available = 0;
    const uint8_t *code =
        size <= LONGEST ? tl_module_bytes(survey->module, routine->start, &available) : NULL;
    return available >= size && code &&
           memmem(code, size, TL_CANCELLABLE_NUMBER_CODE, sizeof TL_CANCELLABLE_NUMBER_CODE - 1) &&
           memmem(code, size, TL_CANCELLABLE_CHECK_CODE, sizeof TL_CANCELLABLE_CHECK_CODE - 1) &&
           memmem(code, size, TL_SYSTEM_CALL_CODE, sizeof TL_SYSTEM_CALL_CODE - 1);
}

const char *tl_body_read(const struct tl_survey *survey, uint32_t function, struct tl_body *body) {
    struct reading reading = {.survey = survey, .function = function, .body = body};
    body->steps.count = 0;
    if (tl_is_cancellable_routine(survey, function)) return "cancellation knows it by its address";
    read_code(&reading);
    tl_map_release(&reading.decoded);
    TL_RELEASE(&reading.waiting);
    if (reading.fault) return reading.fault;
    if (!body->steps.count) return "it is not in read-only code";
    TL_SORT(&body->steps, by_address);
    body->entry = step_at(body, survey->functions->items[function].start);
    if (body->entry == TL_NO_STEP) return HOLDS_DATA;
    if (splits_exclusive_pair(body)) return "it holds half of an exclusive load and store";
    const char *fault = NULL;
    for (uint32_t i = 0; i < body->steps.count && !fault; i++) fault = study_step(&reading, i);
    return fault;
}

/* The addition leaves nothing of use in the flags, so a stub may compare the sum. */
static bool is_plain_dispatch(const struct tl_body *body, const struct tl_step *step) {
    return step != body->steps.items && step[-1].instruction.is_addition &&
           step->instruction.through_register && !step->exit && !step->pinned &&
           step->first_source == TL_NO_STEP;
}

static bool may_dispatch(const struct tl_step *step) {
    return step->instruction.flow == TL_FLOW_INDIRECT && !step->instruction.has_reference;
}

bool tl_body_reroute_cases(struct tl_body *body, bool *needed) {
    bool any = false;
    TL_EACH (step, &body->steps) {
        if (may_dispatch(step) && !is_plain_dispatch(body, step)) return false;
        any |= may_dispatch(step);
    }
    if (!any || body->is_opaque) return false;
    any = false;
    for (size_t i = 0; i < body->steps.count; i++) {
        struct tl_step *step = &body->steps.items[i];
        if (needed[i] && step->is_only_case && step->instruction.size < TL_HOP_SIZE) {
            step->pinned = false;
            step->route = TL_ROUTE_CASE;
            any = true;
        } else if (may_dispatch(step)) {
            step->route = TL_ROUTE_DISPATCH;
            needed[i] = true;
        }
    }
    return any;
}
