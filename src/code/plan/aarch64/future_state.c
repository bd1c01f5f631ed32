#include "code/plan/future_state.h"

/* The agent's intercepts on this processor do not take an offset. */
// NOLINTNEXTLINE(readability-non-const-parameter): the other processor's writes to them
bool tl_find_future_state(const struct tl_module *module, uint64_t start, uint64_t end, unsigned *argument,
                          uint64_t *offset) {
    (void)module, (void)start, (void)end, (void)argument, (void)offset;
    return false;
}
