#include "code/plan/inline_calls.h"

#include "code/plan/instruction.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { LOOK_BACK = 96, HIGHEST_NUMBER = 1023, UNKNOWN = -1 };

/* What looks like a system call, with the constants that are last loaded before it. */
struct inline_call {
    uint64_t address;
    long number, option;
};

struct search {
    const struct tl_module *module;
    size_t segment, offset;
};

static struct inline_call describe(const struct tl_segment *segment, size_t offset) {
    struct inline_call call = {segment->address + offset, UNKNOWN, UNKNOWN};
    for (size_t back = TL_SHORTEST_INSTRUCTION; back <= TL_MIN(offset, LOOK_BACK);
         back += TL_SHORTEST_INSTRUCTION) {
        const uint8_t *code = segment->bytes + offset - back;
        uint32_t value = 0;
        if (!memcmp(code, TL_SYSTEM_CALL_CODE, sizeof TL_SYSTEM_CALL_CODE - 1)) break;
        enum tl_call_part part = tl_call_part(code, back, &value);
        long *known = part == TL_CALL_NUMBER ? &call.number : &call.option;
        if (part && value <= HIGHEST_NUMBER && *known == UNKNOWN) *known = value;
    }
    return call;
}

static bool next_call(struct search *search, struct inline_call *call) {
    for (; search->segment < search->module->segments.count; search->segment++, search->offset = 0) {
        const struct tl_segment *segment = &search->module->segments.items[search->segment];
        if (!segment->executable) continue;
        const uint8_t *found =
            tl_find_system_call(segment->bytes + search->offset, segment->size - search->offset);
        if (!found) continue;
        search->offset = (size_t)(found - segment->bytes) + 1;
        *call = describe(segment, search->offset - 1);
        return true;
    }
    return false;
}

/* TL_NO_FUNCTION if those bytes are a part of something else, or of our own code. */
static uint32_t function_making(struct tl_module *module, const struct inline_call *call) {
    uint32_t index = tl_function_index(module, call->address);
    const struct tl_function *function =
        index == TL_NO_FUNCTION ? NULL : &tl_module_functions(module)->items[index];
    if (!function || tl_is_own_function(module, function)) return TL_NO_FUNCTION;
    uint64_t at = function->start;
    for (struct tl_instruction instruction;
         at < call->address && tl_decode(module, at, UINT64_MAX, &instruction);)
        at = tl_end_of(&instruction);
    return at == call->address ? index : TL_NO_FUNCTION;
}

static enum tl_intercept intercept_for(const struct inline_call *call) {
    if (call->number == SYS_seccomp || (call->number == SYS_prctl && call->option == PR_SET_SECCOMP))
        return TL_INTERCEPT_INLINE_SECCOMP;
    return call->number == SYS_prctl && call->option == PR_SET_TSC ? TL_INTERCEPT_INLINE_SET_TSC
                                                                   : TL_INTERCEPT_NONE;
}

void tl_wish_inline_intercepts(struct tl_wish_list *list) {
    struct tl_module *module = list->planner->module;
    struct search search = {module, 0, 0};
    for (struct inline_call call; !tl_module_is_runtime(module) && next_call(&search, &call);) {
        struct tl_wish *wish =
            intercept_for(&call) ? tl_wish_for(list, function_making(module, &call)) : NULL;
        if (!wish || wish->intercept) continue;
        wish->intercept = (uint8_t)intercept_for(&call);
        wish->follow = true; /* there is no second chance */
    }
}

static bool may_call_inline(const struct tl_wish_list *list,
                            bool (*matters)(const struct tl_module *module, long number)) {
    struct tl_module *module = list->planner->module;
    struct search search = {module, 0, 0};
    for (struct inline_call call; !tl_module_is_runtime(module) && next_call(&search, &call);) {
        uint32_t function =
            matters(list->planner->module, call.number) ? function_making(module, &call) : TL_NO_FUNCTION;
        uint64_t place = tl_map_get(&list->places, function);
        if (function != TL_NO_FUNCTION && !(place && list->wishes.items[place - 1].intercept)) return true;
    }
    return false;
}

static bool changes_pages(const struct tl_module *module, long number) {
    (void)module;
    return number == UNKNOWN || tl_call_changes_pages(number);
}

bool tl_changes_pages_inline(const struct tl_wish_list *list) {
    return may_call_inline(list, changes_pages);
}

/* A static program's C library has calls of unknown number that close nothing. */
static bool closes_descriptors(const struct tl_module *module, long number) {
    if (number == UNKNOWN) return !module->is_static;
#ifdef SYS_dup2
    if (number == SYS_dup2) return true;
#endif
    return number == SYS_close || number == SYS_close_range || number == SYS_dup3;
}

bool tl_closes_descriptors_inline(const struct tl_wish_list *list) {
    return may_call_inline(list, closes_descriptors);
}
