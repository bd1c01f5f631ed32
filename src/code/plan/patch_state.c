#include "code/plan/patch_state.h"

void tl_patch_state_free(struct tl_patch_state *state) {
    tl_free(state->plan);
    tl_map_release(&state->claims.bits);
    tl_map_release(&state->targets);
    tl_map_release(&state->faults);
    TL_RELEASE(&state->leaky);
    TL_RELEASE(&state->refusals);
    tl_free(state);
}

bool tl_patch_state_target(const struct tl_patch_state *state, uint32_t function, uint32_t *target) {
    for (; state; state = state->earlier) {
        uint64_t found = tl_map_get(&state->targets, function);
        if (found) *target = (uint32_t)found - 1;
        if (found) return true;
    }
    return false;
}

const char *tl_patch_state_fault(const struct tl_patch_state *state, uint32_t function) {
    while (state && !tl_map_get(&state->faults, function)) state = state->earlier;
    return state ? (const char *)(uintptr_t)tl_map_get(&state->faults, function) : NULL;
}
