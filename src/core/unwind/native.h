/* The registers of the processor that this is built for. Each has a header that defines the same names:
 *
 *     TL_NATIVE_SP, TL_NATIVE_FP  DWARF's numbers
 *     TL_RED_ZONE                 how much of the stack below its pointer a function may use
 *     TL_SIGNAL_FRAME_SIZE        about how much a signal takes
 *     TL_RETURN_FROM_SIGNAL       the instructions by which debuggers know a signal's restorer
 *     tl_signature_bits           what struct tl_unwinder is to clear from return addresses
 *     tl_registers_here           the registers at this point; they hold until the calling function returns
 *     tl_registers_of_context     those that a signal has interrupted */
#ifndef TL_CORE_UNWIND_NATIVE_H
#define TL_CORE_UNWIND_NATIVE_H

#ifdef __aarch64__
#include "core/unwind/aarch64/native.h"
#else
#include "core/unwind/x86_64/native.h"
#endif

#endif
