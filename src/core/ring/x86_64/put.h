/* The fast way of core/ring/port.h for an event of one slot. It is inline because a call costs a twentieth of
 * a zone. */
#ifndef TL_CORE_RING_X86_64_PUT_H
#define TL_CORE_RING_X86_64_PUT_H

#include "core/base/compiler.h"
#include "core/ring/writer.h"

/* False if it has written nothing. From 1 to 2 the kernel jumps to 3 rather than interrupt. The C library's
 * rseq signature must come just before 3. It is odd, unlike the addresses that %r10 holds until then, so it
 * also tells success, and no failure path lies beyond the function's unwind information. */
TL_ALWAYS_INLINE bool tl_put_slot(ptrdiff_t thread, const _Atomic uint64_t *epoch, uint32_t tag,
                                  uint64_t sp) {
    // clang-format off
    __asm__ goto(
        "   mov %%fs:%c[rseq_cs](%[thread]), %%r11\n"
        "   lea 4f(%%rip), %%r10\n"
        "   mov %%r10, (%%r11)\n"
        "1: mov %%fs:%c[own_epoch](%[thread]), %%rax\n"
        "   cmp %%rax, (%[epoch])\n"
        "   jne 3f\n"
        "   mov %%fs:%c[ring](%[thread]), %%r10\n"
        "   mov %c[head](%%r10), %%r9\n"
        "   cmp %c[limit](%%r10), %%r9\n"
        "   jae 3f\n"
        "   and %c[mask](%%r10), %%r9\n"
        "   add %c[slots](%%r10), %%r9\n"
        "   prefetchw %c[ahead](%%r9)\n"
        "   rdtsc\n"
        "   mov %%eax, (%%r9)\n"
        "   mov %%edx, 4(%%r9)\n"
        "   mov %[sp], 7(%%r9)\n"
        "   mov %[tag], 12(%%r9)\n"
        "   addq %[size], %c[head](%%r10)\n"
        "2: mov $0x53053053, %%r10d\n"
        "3: movq $0, (%%r11)\n"
        "   test $1, %%r10b\n"
        "   jz %l[failed]\n"
        "   .pushsection __rseq_cs, \"aw\"\n"
        "   .balign 32\n"
        "4: .long 0, 0\n"
        "   .quad 1b, 2b - 1b, 3b\n"
        "   .popsection\n"
        :
        : [thread] "r"(thread), [epoch] "r"(epoch), [tag] "r"(tag), [sp] "r"(sp), [size] "i"(TL_SLOT_SIZE),
          [rseq_cs] "i"(TL_THREAD_RSEQ_CS), [own_epoch] "i"(TL_THREAD_EPOCH), [ring] "i"(TL_THREAD_RING),
          [head] "i"(TL_RING_HEAD), [limit] "i"(TL_RING_LIMIT), [mask] "i"(TL_RING_MASK), [slots] "i"(TL_RING_SLOTS),
          [ahead] "i"(TL_WRITE_AHEAD)
        : "rax", "rdx", "r9", "r10", "r11", "cc", "memory"
        : failed);
    // clang-format on
    return true;
failed:
    return false;
}

#endif
