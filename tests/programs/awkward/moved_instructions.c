// Each kind of instruction that knows its own address, as the first of a function.
// processor: aarch64
// build:
// exit: 0
// calls: near_address 100
// calls: page_address 100
// calls: load_word 100
// calls: load_long 100
// calls: load_signed 100
// calls: load_float 100
// calls: load_double 100
// calls: load_vector 100
// calls: load_nothing 100
// calls: prefetch 100
// calls: if_zero 100
// calls: if_high_bit 100
// calls: if_lower 100
// calls: always 100
// calls: just_jump 100
// calls: call_first 100
// calls: call_register_first 100
// calls: after_pad 100
// calls: signed_by_b 100
// calls: add_atomically 100
// calls: with_detour 100
// calls: triple 600
// calls-or-refused: only_load_exclusive 100
// unfinished: *call_first *call_register_first
#include "assembly.h"
#include <stdio.h>

#define FUNCTION(name, code) BEGIN(name) code "\n" END(name)

// clang-format off
__asm__(".text; .balign 8; .word 0; .Ldata: .word 0x89abcdef, 0x01234567, 0x76543210, 0x3edcba98; .skip 5000\n"
        FUNCTION(triple, "add x0, x0, x0, lsl 1; ret")
        FUNCTION(near_address, "adr x1, .Ldata + 3; ldrb w0, [x1]; ret")
        FUNCTION(page_address, "adrp x17, .Ldata; ldr w0, [x17, :lo12:.Ldata]; ret")
        FUNCTION(load_word, "ldr w0, .Ldata; ret")
        FUNCTION(load_long, "ldr x16, .Ldata; add x0, x0, x16; ret")
        FUNCTION(load_signed, "ldrsw x0, .Ldata; ret")
        FUNCTION(load_float, "ldr s1, .Ldata; fmov x0, d1; ret")
        FUNCTION(load_double, "ldr d31, .Ldata; fmov x0, d31; ret")
        FUNCTION(load_vector, "ldr q16, .Ldata; mov x0, v16.d[1]; ret")
        FUNCTION(load_nothing, "ldr xzr, .Ldata; ret")
        FUNCTION(prefetch, "prfm pldl1keep, .Ldata; ret")
        FUNCTION(if_zero, "cbz x0, 1f; mov x0, 5; 1: add x0, x0, 1; ret")
        FUNCTION(if_high_bit, "tbnz x0, 63, triple; b triple")
        FUNCTION(if_lower, "b.lo 1f; mov x0, 5; 1: ret")
        FUNCTION(compare_first, "cmp x0, 50; b if_lower")
        FUNCTION(always, "b.al triple")
        FUNCTION(just_jump, "b triple")
        FUNCTION(untimed, "ret")
        /* These call without a frame, so their callee seems to take their place, and they stay unfinished. */
        FUNCTION(call_first, "bl untimed; adr x1, call_first; sub x0, x30, x1; ret x9")
        FUNCTION(call_register_first, "blr x1; adr x1, call_register_first; sub x0, x30, x1; ret x9")
        FUNCTION(to_call_first, "mov x9, x30; b call_first")
        FUNCTION(to_call_register_first, "mov x9, x30; adr x1, untimed; b call_register_first")
        FUNCTION(after_pad, "hint 34; b triple")
        FUNCTION(signed_by_b, "hint 27; hint 31; b triple")
        FUNCTION(add_atomically, "1: ldxr x2, [x1]; add x2, x2, x0; stxr w3, x2, [x1]; cbnz w3, 1b; mov x0, x2; ret")
        FUNCTION(only_load_exclusive, "ldxr x0, [x1]; ret")
        FUNCTION(with_detour, "str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16; b .Ldetour\n"
                              ".Lback: ldr x30, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore x30; b triple")
        ".Ldetour: ldr x0, [x1]; b .Lback\n");
// clang-format on

typedef unsigned long function(unsigned long, unsigned long *);
function near_address, page_address, load_word, load_long, load_signed, load_float, load_double, load_vector,
    load_nothing, prefetch, if_zero, if_high_bit, compare_first, always, just_jump, to_call_first,
    to_call_register_first, after_pad, signed_by_b, add_atomically, only_load_exclusive, with_detour;

int main(void) {
    function *functions[] = {near_address,
                             page_address,
                             load_word,
                             load_long,
                             load_signed,
                             load_float,
                             load_double,
                             load_vector,
                             load_nothing,
                             prefetch,
                             if_zero,
                             if_high_bit,
                             compare_first,
                             always,
                             just_jump,
                             to_call_first,
                             to_call_register_first,
                             after_pad,
                             signed_by_b,
                             add_atomically,
                             only_load_exclusive,
                             with_detour};
    unsigned long shared = 1;
    for (unsigned i = 0; i < sizeof functions / sizeof *functions; i++) {
        unsigned long sum = 0;
        for (unsigned long n = 0; n < 100; n++) sum = sum * 31 + functions[i](n % 3 ? n : -n, &shared);
        printf("%u: %lx\n", i, sum);
    }
}
