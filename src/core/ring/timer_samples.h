/* Where agents leave the samples that their CPU timers take, for the recorder to unwind. It is used only
 * where perf_event_open is refused. Each slot is a piece of the arena.
 *
 *     FREE -agent-> FILLING -agent-> FULL -recorder-> FREE
 */
#ifndef TL_CORE_RING_TIMER_SAMPLES_H
#define TL_CORE_RING_TIMER_SAMPLES_H

#include <stdatomic.h>
#include <stdint.h>

enum { TL_TIMER_SLOTS = 512, TL_TIMER_STACK_SIZE = 128 << 10, TL_TIMER_REGISTERS = 32 };

enum tl_timer_slot_state { TL_TIMER_FREE, TL_TIMER_FILLING, TL_TIMER_FULL };

struct tl_timer_sample {
    uint32_t pid, tid;
    uint32_t image;    /* differs after each fork and exec */
    uint32_t new_code; /* the thread waits until the recorder has read the process's mappings */
    uint64_t ns;
    uint64_t period_ns; /* 0 for a thread's first, which stands for one tick of the kernel */
    uint64_t pc, registers[TL_TIMER_REGISTERS]; /* by DWARF number */
    uint32_t known;                             /* a bit for each register */
    uint64_t stack_address, stack_size;
};

struct tl_timer_slot {
    struct tl_timer_sample sample;
    uint8_t stack[TL_TIMER_STACK_SIZE];
};

struct tl_timer_samples {
    uint64_t period_ns;    /* 0 unless they are wanted */
    _Atomic uint32_t bell; /* a futex: the slots want emptying */
    _Atomic uint32_t lost, threads_untimed;
    _Atomic uint32_t states[TL_TIMER_SLOTS]; /* futexes */
};

#endif
