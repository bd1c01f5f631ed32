/* An instruction's form is all of it but the values of its displacement and its immediate. A module has few
 * forms, so remembering them saves most of the decoder's work. */
#ifndef TL_CODE_PLAN_X86_64_FORMS_H
#define TL_CODE_PLAN_X86_64_FORMS_H

#include "core/base/map.h"

#include <stdbool.h>

/* Offsets and sizes are in bytes. The rest is as in struct tl_instruction. */
struct tl_x86_form {
    uint64_t size : 8, flow : 8, opcode_at : 8;
    uint64_t displacement_at : 4, displacement_size : 4, immediate_at : 4, immediate_size : 4;
    uint64_t is_immediate_signed : 1, is_direct : 1, has_reference : 1, movable : 1, takes_address : 1;
    uint64_t is_filler : 1, is_push : 1, is_pop : 1, through_register : 1, is_addition : 1;
};

/* Its size is 0 unless the code begins with a valid instruction. `known` may be NULL. */
struct tl_x86_form tl_form_of(struct tl_map *known, const uint8_t *code, size_t size);

#endif
