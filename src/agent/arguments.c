#include "agent/arguments.h"

#include "agent/pages.h"
#include "base/compiler.h"
#include "format/tick/events.h"
#include "ring/confine.h"
#include "ring/fixed_state.h"

enum { CAREFUL_READINGS = 64, AWAITED_RESULTS = 8 };

const struct tl_argument_table *tl_arguments;

/* For each recipe, how often it has been followed with care; UINT8_MAX once it has met a bad pointer. */
static uint8_t readings[TL_MAX_ARGUMENTS];

/* Calls that have left by a tail jump, so that their result is another function's. They are packed, as
 * an injected agent has little thread-local storage. */
static __thread struct {
    uint64_t sp : 64 - TL_SITE_BITS, site : TL_SITE_BITS;
} awaited[AWAITED_RESULTS] __attribute__((tls_model("initial-exec")));

struct reader {
    uint8_t *history;
    uint64_t now;
};

/* Within one page. A recipe that has yet to prove sound may lead anywhere, such as to a device's memory. */
static bool read_piece(struct reader *reader, void *to, uintptr_t address, size_t size) {
    if (address < TL_PAGE_SIZE || tl_ring_is_confined()) return false;
    if (*reader->history == CAREFUL_READINGS && tl_page_read_directly(to, address, size, reader->now))
        return true;
    if (tl_page_read_carefully(to, address, size)) return true;
    *reader->history = UINT8_MAX;
    return false;
}

static bool read_memory(struct reader *reader, void *to, uintptr_t address, size_t size) {
    size_t first = TL_MIN(size, TL_PAGE_SIZE - address % TL_PAGE_SIZE);
    return read_piece(reader, to, address, first) &&
           (first == size || read_piece(reader, (char *)to + first, address + first, size - first));
}

/* Returns its length, or -1. A longer one is cut. */
static long read_string(struct reader *reader, char text[TL_MAX_ARGUMENT_TEXT], uintptr_t address) {
    for (size_t length = 0, have = 0;; length++) {
        if (length == TL_MAX_ARGUMENT_TEXT) return (long)length;
        if (length == have) {
            have += TL_MIN(TL_MAX_ARGUMENT_TEXT - have, TL_PAGE_SIZE - (address + have) % TL_PAGE_SIZE);
            if (!read_piece(reader, text + length, address + length, have - length)) return -1;
        }
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): the kernel wrote it
        if (!text[length]) return (long)length;
    }
}

static long read_slice(struct reader *reader, char text[TL_MAX_ARGUMENT_TEXT], uintptr_t address,
                       uint64_t length) {
    length = TL_MIN(length, (uint64_t)TL_MAX_ARGUMENT_TEXT);
    return !length || read_memory(reader, text, address, length) ? (long)length : -1;
}

static bool read_origin(struct reader *reader, const struct tl_recipe *recipe, const struct tl_tap *tap,
                        uint64_t *value) {
    unsigned in_registers =
        recipe->origin == TL_FROM_FLOAT ? TL_FLOAT_REGISTER_ARGUMENTS : TL_REGISTER_ARGUMENTS;
    if (recipe->index >= in_registers)
        return read_memory(reader, value,
                           (uintptr_t)&tl_tap_stack_arguments(tap)[recipe->index - in_registers],
                           sizeof *value);
    if (recipe->origin == TL_FROM_INTEGER)
        *value = tl_tap_argument(tap, recipe->index);
    else
        *value = recipe->origin == TL_FROM_RESULT ? tl_tap_result(tap) : tl_tap_vector(recipe->index);
    return true;
}

static bool follow(struct reader *reader, const struct tl_recipe *recipe, const struct tl_tap *tap,
                   uint64_t *value) {
    if (!read_origin(reader, recipe, tap, value)) return false;
    for (unsigned i = 0; i < recipe->load_count && i < TL_MAX_LOADS; i++) {
        bool is_last = i + 1U == recipe->load_count && recipe->type != TL_VALUE_STRING;
        uintptr_t address = *value + (uint64_t)(int64_t)recipe->offsets[i];
        *value = 0;
        if (!read_memory(reader, value, address, is_last ? tl_value_size(recipe->type) : sizeof *value))
            return false;
    }
    *value += (uint64_t)(int64_t)recipe->addend;
    if (!recipe->bit_count) return true;
    unsigned unused = (64U - recipe->bit_count) % 64;
    *value = *value >> recipe->bit_offset % 64 << unused;
    *value = tl_value_is_signed(recipe->type) ? (uint64_t)((int64_t)*value >> unused) : *value >> unused;
    return true;
}

static void record(const struct tl_kept_argument *argument, const struct tl_tap *tap, uint32_t flags) {
    struct tl_recipe recipe = argument->recipe;
    struct reader reader = {&readings[argument - tl_arguments->items], tl_ring_now()};
    uint64_t value = 0;
    char text[TL_MAX_ARGUMENT_TEXT];
    long size = follow(&reader, &recipe, tap, &value) ? (long)tl_value_size(recipe.type) : -1;
    unsigned length_index = recipe.length_index - 1U;
    if (size >= 0 && recipe.type == TL_VALUE_STRING)
        size = length_index < TL_REGISTER_ARGUMENTS
                   ? read_slice(&reader, text, value, tl_tap_argument(tap, length_index))
                   : read_string(&reader, text, value);
    if (*reader.history < CAREFUL_READINGS) ++*reader.history;
    uint32_t type = size < 0 ? TL_VALUE_UNREADABLE : recipe.type;
    tl_ring_send_record(
        &(struct tl_raw_event){.tag = TL_TAG(TL_RECORD_ARGUMENT, argument->label),
                               .size = (uint32_t)TL_MAX(size, 0),
                               .words = {tl_tap_sp(tap), (uint64_t)argument->site << 32 | flags << 8 | type},
                               .data = type == TL_VALUE_STRING ? (void *)text : &value});
}

static bool is_result(const struct tl_kept_argument *argument) {
    return argument->recipe.origin >= TL_FROM_RESULT;
}

static void record_all(uint32_t site, const struct tl_tap *tap, bool results) {
    for (const struct tl_kept_argument *argument = NULL;
         (argument = tl_next_argument(tl_arguments, site, argument));)
        if (argument->recipe.origin && is_result(argument) == results && tl_ring_arena())
            record(argument, tap, results ? TL_VALUE_IS_RESULT : TL_VALUE_IS_ARGUMENT);
}

/* Takes the place of one that has ended, or failing that of the innermost. */
static void await_result(uint32_t site, uint64_t sp) {
    const struct tl_kept_argument *argument = NULL;
    while ((argument = tl_next_argument(tl_arguments, site, argument)) && !is_result(argument)) continue;
    if (!argument) return;
    size_t lowest = 0;
    for (size_t i = 0; i < AWAITED_RESULTS; i++) {
        if (awaited[i].sp == sp && awaited[i].site == site) return;
        if (awaited[i].sp < awaited[lowest].sp) lowest = i;
    }
    awaited[lowest].sp = sp;
    awaited[lowest].site = site;
}

void tl_arguments_record(const struct tl_tap *tap) {
    uint64_t sp = tl_tap_sp(tap) << TL_SITE_BITS >> TL_SITE_BITS;
    uint32_t kind = tl_tap_kind(tap);
    uint32_t site = tl_tap_site(tap);
    if (kind == TL_EVENT_BEGIN) record_all(site, tap, false);
    if (kind == TL_EVENT_TAIL) await_result(site, sp);
    if (kind != TL_EVENT_END && kind != TL_EVENT_RETURN) return;
    if (site) record_all(site, tap, true);
    for (size_t i = 0; i < AWAITED_RESULTS; i++) {
        if (awaited[i].sp != sp) continue;
        awaited[i].sp = 0;
        if (awaited[i].site != site) record_all(awaited[i].site, tap, true);
    }
}
