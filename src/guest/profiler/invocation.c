#include "guest/profiler/user_code.h"

uint64_t tickline_invocation_stack_word(const tickline_invocation *invocation, unsigned index) {
    return invocation->at_exit ? 0 : tl_tap_stack_arguments(invocation->tap)[index];
}

uintptr_t tickline_invocation_argument(const tickline_invocation *invocation, unsigned index) {
    return invocation->at_exit ? 0 : tl_tap_argument(invocation->tap, index);
}

union floating {
    uint64_t bits;
    double wide;
    float narrow;
};

static union floating floating_argument(const tickline_invocation *invocation, unsigned index) {
    if (index >= TL_FLOAT_REGISTER_ARGUMENTS)
        return (union floating){
            tickline_invocation_stack_word(invocation, index - TL_FLOAT_REGISTER_ARGUMENTS)};
    return (union floating){invocation->at_exit ? 0 : tl_saved_vector(invocation->vectors, index)};
}

double tickline_invocation_double_argument(const tickline_invocation *invocation, unsigned index) {
    return floating_argument(invocation, index).wide;
}

float tickline_invocation_float_argument(const tickline_invocation *invocation, unsigned index) {
    return floating_argument(invocation, index).narrow;
}

uintptr_t tickline_invocation_result(const tickline_invocation *invocation) {
    return invocation->at_exit ? tl_tap_result(invocation->tap) : 0;
}

static union floating floating_result(const tickline_invocation *invocation) {
    return (union floating){invocation->at_exit ? tl_saved_vector(invocation->vectors, 0) : 0};
}

double tickline_invocation_double_result(const tickline_invocation *invocation) {
    return floating_result(invocation).wide;
}

float tickline_invocation_float_result(const tickline_invocation *invocation) {
    return floating_result(invocation).narrow;
}

void *tickline_invocation_function(const tickline_invocation *invocation) {
    return invocation->hook->address;
}

void *tickline_invocation_return_address(const tickline_invocation *invocation) {
    return (void *)tl_tap_return_address(invocation->tap);
}

uint32_t tickline_invocation_thread_id(const tickline_invocation *invocation) {
    return invocation->tid;
}
