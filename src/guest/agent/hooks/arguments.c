#include "guest/agent/hooks/arguments.h"

#include "core/base/compiler.h"
#include "core/format/tick/events.h"
#include "core/ring/fixed_state.h"
#include "guest/agent/process/pages.h"

enum { CAREFUL_READINGS = 64, AWAITED_RESULTS = 8 };

const struct tl_argument_table *tl_arguments;

/* For each recipe, how often the kernel has done its reading; UINT8_MAX once it has met a bad pointer. */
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

/* Reads bytes within one page. A recipe that has yet to prove sound may lead anywhere, such as to a device's
 * memory. */
static bool read_piece(struct reader *reader, void *to, uintptr_t address, size_t size) {
    if (address < TL_PAGE_SIZE || tl_ring_is_confined()) return false;
    if (*reader->history == CAREFUL_READINGS && tl_page_read_directly(to, address, size, reader->now))
        return true;
    if (*reader->history >= CAREFUL_READINGS) tl_pages_count_slow_reading();
    if (tl_page_read_carefully(to, address, size)) return true;
    *reader->history = UINT8_MAX;
    return false;
}

static bool read_memory(struct reader *reader, void *to, uintptr_t address, size_t size) {
    size_t first = TL_MIN(size, TL_PAGE_SIZE - address % TL_PAGE_SIZE);
    return read_piece(reader, to, address, first) &&
           (first == size || read_piece(reader, (char *)to + first, address + first, size - first));
}

/* A value as it is sent. One byte more than is kept tells whether a string goes on. */
union data {
    char text[TL_MAX_ARGUMENT_TEXT + 1];
    unsigned __int128 number;
};

/* These return the size, or -1. */
static long read_string(struct reader *reader, union data *data, uintptr_t address, size_t most) {
    for (size_t length = 0, have = 0;; length++) {
        if (length == most) return (long)length;
        if (length == have) {
            have += TL_MIN(most - have, TL_PAGE_SIZE - (address + have) % TL_PAGE_SIZE);
            if (!read_piece(reader, data->text + length, address + length, have - length))
                return length == TL_MAX_ARGUMENT_TEXT ? (long)length : -1;
        }
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): the kernel wrote it
        if (!data->text[length]) return (long)length;
    }
}

static long read_slice(struct reader *reader, union data *data, uintptr_t address, size_t length) {
    return !length || read_memory(reader, data->text, address, length) ? (long)length : -1;
}

TL_ALWAYS_INLINE uint64_t read_origin(const struct tl_operand *operand, const struct tl_tap *tap) {
    unsigned vector = operand->index / 2 % TL_FLOAT_REGISTER_ARGUMENTS;
    switch (operand->origin) {
    case TL_FROM_REGISTER: return tl_tap_register(tap, operand->index);
    case TL_FROM_VECTOR: return operand->index % 2 ? tl_tap_vector_high(vector) : tl_tap_vector(vector);
    case TL_FROM_STACK: return (uintptr_t)tl_tap_stack_arguments(tap);
    default: return 0;
    }
}

TL_ALWAYS_INLINE bool follow(struct reader *reader, const struct tl_operand *operand,
                             const struct tl_tap *tap, uint64_t *value) {
    *value = read_origin(operand, tap);
    unsigned loads = TL_MIN(operand->load_count, TL_COUNT(operand->offsets));
    size_t last_size = TL_MIN((operand->shift + operand->bit_count + 7U) / 8, sizeof *value);
    for (unsigned i = 0; i < loads; i++) {
        uintptr_t address = *value + (uint64_t)(int64_t)operand->offsets[i];
        *value = 0;
        if (!read_memory(reader, value, address, i + 1 == loads ? last_size : sizeof *value)) return false;
    }
    unsigned unused = (64U - operand->bit_count) % 64;
    *value = (*value >> operand->shift % 64 << unused >> unused) + operand->addend;
    return true;
}

static long read_value(struct reader *reader, const struct tl_recipe *recipe, const struct tl_tap *tap,
                       union data *data) {
    uint64_t first = 0, second = recipe->second.addend;
    if (recipe->form == TL_FORM_MISSING || !follow(reader, &recipe->first, tap, &first) ||
        (recipe->second.origin && !follow(reader, &recipe->second, tap, &second)))
        return -1;
    if (recipe->form == TL_FORM_C_STRING)
        return read_string(reader, data, first, TL_MIN(second, sizeof data->text));
    if (recipe->form == TL_FORM_SLICE)
        return read_slice(reader, data, first, TL_MIN(second, sizeof data->text));
    unsigned unused = (128U - recipe->sign_bit) % 128;
    data->number = first | (unsigned __int128)second << recipe->second_at % 128;
    data->number = (unsigned __int128)((__int128)(data->number << unused) >> unused);
    if (recipe->form == TL_FORM_CHARACTERS) {
        size_t length = 0;
        while (length < sizeof data->number && data->text[length]) length++;
        return (long)length;
    }
    if (recipe->type < TL_RAW_WORD) return (long)tl_value_size(recipe->type);
    return recipe->type < TL_RAW_I128 ? sizeof first : sizeof data->number;
}

static void record(const struct tl_kept_argument *argument, const struct tl_tap *tap, uint32_t flags) {
    const struct tl_recipe *recipe = &argument->recipe;
    struct reader reader = {&readings[argument - tl_arguments->items], tl_ring_now()};
    union data data;
    long size = read_value(&reader, recipe, tap, &data);
    if (*reader.history < CAREFUL_READINGS) ++*reader.history;
    uint32_t type = size < 0 ? TL_VALUE_UNREADABLE : recipe->type;
    if (recipe->form == TL_FORM_MISSING) flags |= TL_VALUE_IS_MISSING;
    if (size > TL_MAX_ARGUMENT_TEXT) flags |= TL_VALUE_IS_CUT;
    tl_ring_send_record(
        &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_ARGUMENT, argument->label),
                               .size = (uint32_t)TL_MIN(TL_MAX(size, 0), TL_MAX_ARGUMENT_TEXT),
                               .words = {tl_tap_sp(tap), (uint64_t)argument->site << 32 | flags << 8 | type},
                               .data = &data});
}

static bool is_result(const struct tl_kept_argument *argument) {
    return argument->recipe.is_result;
}

static void record_all(uint32_t site, const struct tl_tap *tap, bool results) {
    for (const struct tl_kept_argument *argument = NULL;
         (argument = tl_next_argument(tl_arguments, site, argument));)
        if (argument->recipe.form != TL_FORM_MARK && is_result(argument) == results && tl_ring_arena())
            record(argument, tap, results ? TL_VALUE_IS_RESULT : TL_VALUE_IS_ARGUMENT);
}

/* Notes a call that awaits its result. It takes the place of a call that has ended, or failing that of the
 * innermost. */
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
    if (kind == TL_SLOT_BEGIN || kind == TL_SLOT_BEGIN_PART) record_all(site, tap, false);
    if (kind == TL_SLOT_TAIL) await_result(site, sp);
    if (kind != TL_SLOT_END && kind != TL_SLOT_RETURN) return;
    if (site) record_all(site, tap, true);
    for (size_t i = 0; i < AWAITED_RESULTS; i++) {
        if (awaited[i].sp != sp) continue;
        awaited[i].sp = 0;
        if (awaited[i].site != site) record_all(awaited[i].site, tap, true);
    }
}
