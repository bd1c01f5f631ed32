/* Writes code for this processor. Each has a header that defines the same names:
 *
 *     TL_STUB_REACH            how far an area may lie from all that tl_code_to_reach gives
 *     tl_code_study_processor  comes before the rest, and before any routine runs
 *     tl_code_page_size
 *     tl_code_protection       what the loader has given the module's code
 *     tl_code_reaches          whether the next can
 *     tl_code_aim              points four bytes, which will lie at `place`, at an address
 *     tl_code_store            changes code that may be running
 *     tl_code_flush            makes code of what has been written as data
 *     tl_code_tell_threads     has other threads drop the instructions that they have fetched */
#ifndef TL_GUEST_PATCH_CODE_H
#define TL_GUEST_PATCH_CODE_H

#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "core/protocol/plan.h"

#include <sys/mman.h>

#ifdef __aarch64__
#include "guest/patch/aarch64/code.h"
#else
#include "guest/patch/x86_64/code.h"
#endif

#endif
