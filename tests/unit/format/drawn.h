/* Seeded random records. One function describes each kind of record with the macros below. Called with no
 * `got`, it fills `want`; called again with what was decoded, it compares the two. */
#ifndef TEST_DRAWN_H
#define TEST_DRAWN_H

#include "core/base/compiler.h"
#include "scratch.h"

enum { ROUNDS = 3000 };

static uint64_t drawing_seed = 1;

static inline uint64_t below(uint64_t limit) {
    return random_below(&drawing_seed, limit);
}

/* Every length is as likely, and so are the ends of each length's range. */
static inline uint64_t draw_bits(unsigned bits) {
    uint64_t ones = UINT64_MAX >> (63 - below(bits));
    return below(4) ? (below(1ULL << 32) << 32 | below(1ULL << 32)) & ones : below(2) ? ones : ones / 2 + 1;
}

/* Lasts for some thousands of draws. */
static inline uint8_t *draw_bytes(size_t size, unsigned least) {
    static uint8_t pool[1 << 22];
    static size_t used;
    if (used + size >= sizeof pool) used = 0;
    uint8_t *bytes = pool + used;
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)(least + below(256 - least));
    bytes[size] = 0;
    used += size + 1;
    return bytes;
}

static inline size_t draw_size(size_t most) {
    return below(4) ? below(TL_MIN(most, (size_t)12) + 1) : below(2) ? most : below(most + 1);
}

static inline const char *draw_text(size_t longest) {
    return (const char *)draw_bytes(draw_size(longest), 1);
}

#define IS(member, value) (got ? assert_int_equal(got->member, want->member) : (void)(want->member = (value)))
#define NUMBER(member) IS(member, draw_bits(8 * sizeof want->member))
#define TEXT(member)                                                                                         \
    (got ? assert_string_equal(got->member, want->member) : (void)(want->member = draw_text(200)))
/* For a member with `data` and `size`. */
#define BYTES(member)                                                                                        \
    (IS(member.size, draw_size(200)),                                                                        \
     got ? assert_true(!want->member.size ||                                                                 \
                       !memcmp(got->member.data, want->member.data, want->member.size))                      \
         : (void)(want->member.data = draw_bytes(want->member.size, 0)))

#endif
