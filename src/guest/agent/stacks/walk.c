#include "guest/agent/stacks/walk.h"

#include "core/base/syscall.h"
#include "core/ring/state.h"
#include "core/unwind/native.h"
#include "guest/agent/stacks/code.h"
#include "guest/patch/stack.h"

#include <elf.h>
#include <errno.h>

enum { PAGE = 4096, LONGEST_STRETCH = 256 * PAGE, FRAME_REACH = 128, COUNT_BITS = 24 };

/* What this thread's last walk found readable: the first page, above the number of pages. It is one word
 * because a signal handler may walk too. */
static __thread uint64_t readable __attribute__((tls_model("initial-exec")));

/* Tests the address with the system call that a seccomp filter is likeliest to allow. That returns at
 * once. */
static bool can_read(uint64_t address) {
    return !tl_ring_forbids(TL_CALLS_FUTEX) &&
           tl_futex_wait((_Atomic uint32_t *)(address / PAGE * PAGE), UINT32_MAX - 1, 0) != -EFAULT;
}

static bool is_known_readable(uint64_t address) {
    uint64_t pages = readable;
    return address / PAGE - (pages >> COUNT_BITS) < pages % (1 << COUNT_BITS);
}

bool tl_stack_peek(void *to, uint64_t address, size_t size) {
    uint64_t last = address + size - 1, here = (uintptr_t)__builtin_frame_address(0);
    /* The pages of an earlier walk may be those of a coroutine's stack that is gone. */
    bool is_on_stack = address > here &&
                       (last / PAGE == here / PAGE || (is_known_readable(here) && is_known_readable(last)));
    if (!is_on_stack && !(can_read(address) && (last / PAGE == address / PAGE || can_read(last))))
        return false;
    __builtin_memcpy(to, (const void *)address, size);
    return true;
}

static void start_at(struct tl_stack_walk *walk, uint64_t sp) {
    uint64_t pages = readable;
    walk->low = (pages >> COUNT_BITS) * PAGE;
    walk->high = walk->low + pages % (1 << COUNT_BITS) * PAGE;
    if (sp < walk->low && walk->low - sp < LONGEST_STRETCH)
        while (sp < walk->low && can_read(walk->low - PAGE)) walk->low -= PAGE;
    if (sp >= walk->low && sp < walk->high) return;
    walk->low = sp / PAGE * PAGE;
    walk->high = walk->low + PAGE;
}

/* A frame pointer may be garbage, and nothing says where a coroutine's stack ends. */
bool tl_stack_walk_can_read(struct tl_stack_walk *walk, uint64_t address) {
    if (TL_LIKELY(address >= walk->low && address < walk->high)) return true;
    if (address - walk->high >= LONGEST_STRETCH) return can_read(address);
    while (address >= walk->high && can_read(walk->high)) walk->high += PAGE;
    return address < walk->high || can_read(address);
}

static void note_word(struct tl_stack_walk *walk, const uint64_t *word) {
    if (walk->word_count < TL_COUNT(walk->words))
        walk->words[walk->word_count] = (struct tl_stack_word){(uintptr_t)word, *word};
    walk->word_count++;
}

static bool read_word(void *walk, uint64_t address, uint64_t *value) {
    if (address % sizeof *value || !tl_stack_walk_can_read(walk, address)) return false;
    *value = *(const uint64_t *)address;
    note_word(walk, (const uint64_t *)address);
    return true;
}

static bool find_code(void *context, uint64_t address, struct tl_unwind_module *module) {
    (void)context;
    tl_stack_code_find(address, module);
    return true;
}

static void unwind(void *context) {
    struct tl_stack_walk *walk = context;
    struct tl_memory memory = {.read = read_word, .context = walk};
    walk->done = tl_unwind(&walk->unwinder, &walk->registers, &memory, walk->addresses, TL_STACK_DEPTH);
}

/* Working out a rule takes a lot of stack. No signal handler may run on the spare one: a garbage collector's
 * would scan from there to the thread's own stack. */
static void unwind_on_spare_stack(struct tl_stack_walk *walk) {
    uint64_t signals = tl_signals_block_unless(tl_ring_forbids(TL_CALLS_MASK));
    walk->unwinder.find = find_code;
    tl_call_on_stack(walk, unwind, walk->spare_stack + sizeof walk->spare_stack);
    tl_signals_restore(signals);
}

static bool leads_to_later_word(const struct tl_stack_walk *walk, size_t index) {
    for (size_t later = index + 1; later < walk->word_count; later++)
        if (walk->words[later].address - walk->words[index].value + FRAME_REACH < 2ULL * FRAME_REACH)
            return true;
    return false;
}

static bool lies_below(const struct tl_stack_walk *walk, uint64_t high) {
    for (size_t i = 0; i < TL_MIN(walk->word_count, TL_COUNT(walk->words)); i++)
        if (walk->words[i].address - walk->low >= high - walk->low) return false;
    return true;
}

/* Code with no unwind information may keep anything in the frame pointer, such as the address of another
 * coroutine's stack, which may be unmapped later. A chain is believed if it stays on one stack to its root.
 */
static uint64_t find_sure_high(const struct tl_stack_walk *walk, uint64_t known_high) {
    uint64_t guessed_at = walk->done.guessed_at;
    bool is_plausible = walk->done.is_at_root || walk->done.end == TL_WALK_TOO_DEEP;
    if (!guessed_at || (is_plausible && lies_below(walk, walk->high))) return walk->high;
    bool is_on_first_stack = guessed_at > known_high && guessed_at <= walk->high;
    return is_on_first_stack ? (guessed_at + PAGE - 1) / PAGE * PAGE : known_high;
}

/* A saved register that is no frame pointer holds anything, and would keep the stack from being recognised.
 */
void tl_stack_walk_keep_deciding_words(struct tl_stack_walk *walk) {
    if (walk->word_count > TL_COUNT(walk->words)) return;
    size_t kept = 0, frame = 0;
    for (size_t i = 0; i < walk->word_count; i++) {
        struct tl_stack_word word = walk->words[i];
        bool is_return = frame < walk->done.count && word.value - walk->addresses[frame] <= 1;
        bool may_be_on_stack = word.value - walk->words[0].address < (uint64_t)1 << 32;
        frame += is_return;
        if (is_return || (may_be_on_stack && leads_to_later_word(walk, i))) walk->words[kept++] = word;
    }
    /* After a walk that was begun again, or went through a signal, the frames may not line up. */
    walk->word_count = frame == walk->done.count ? kept : SIZE_MAX;
    if (walk->done.guessed_at && !lies_below(walk, walk->sure_high)) walk->word_count = SIZE_MAX;
}

void tl_stack_walk(struct tl_stack_walk *walk, const struct tl_walk_start *start,
                   struct tl_unwind_cache_entry *rules, size_t rule_count) {
    struct tl_caller caller = start->caller;
    walk->unwinder = (struct tl_unwinder){TL_ELF_MACHINE, tl_signature_bits(), NULL, NULL, rules, rule_count};
    walk->registers.pc = *caller.return_address - 1;
    walk->registers.known = 0;
    tl_register_set(&walk->registers, TL_NATIVE_SP, start->sp);
    tl_register_set(&walk->registers, TL_NATIVE_FP, *caller.frame_pointer);
    start_at(walk, (uintptr_t)caller.return_address);
    uint64_t known_high = walk->high;
    walk->word_count = 0;
    note_word(walk, caller.return_address);
    note_word(walk, caller.frame_pointer);
    if (start->link) {
        tl_register_set(&walk->registers, TL_AARCH64_LR, *start->link);
        note_word(walk, start->link);
    }
    size_t first_words = walk->word_count;
    unwind(walk);
    if (walk->done.lacks_rule) {
        walk->word_count = first_words;
        unwind_on_spare_stack(walk);
    }
    walk->sure_high = find_sure_high(walk, known_high);
    readable = walk->low / PAGE << COUNT_BITS | (walk->sure_high - walk->low) / PAGE % (1 << COUNT_BITS);
}
