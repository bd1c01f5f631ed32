/* Decides where one function's parameters and result are, from the calling convention and from DWARF. */
#ifndef TL_CODE_ARGUMENTS_LAYOUT_H
#define TL_CODE_ARGUMENTS_LAYOUT_H

#include "code/arguments/place.h"
#include "code/arguments/usage.h"
#include "code/symbols/parameters.h"

struct tl_call_layout {
    struct tl_module *module;
    const struct tl_function *function;
    bool is_future; /* it stands for a Rust `async fn`, and its spans begin at the first poll */
    bool has_dwarf;
    const char *no_dwarf; /* why not, for the user */
    struct tl_signature signature;
    /* One for each parameter: where the convention has it, as far as that is known, and where it is. */
    struct tl_value_place *conventional, *actual;
    bool is_all_conventional;     /* the convention has a place for every parameter */
    bool has_result_address;      /* as a hidden first argument */
    struct tl_value_place result; /* by the convention */
};

void tl_layout_read(struct tl_call_layout *layout, struct tl_module *module,
                    const struct tl_function *function, bool is_future);
void tl_layout_release(struct tl_call_layout *layout);
/* Whether the result is where the convention has it, since the optimiser may remove one. */
bool tl_layout_has_result(const struct tl_call_layout *layout, struct tl_callers *callers);

#endif
