#include "core/pairing/arguments.h"

#include "core/base/compiler.h"
#include "core/pairing/stack.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_WAITING = 1024 };

static void set_number(struct tl_waiting_argument *value, enum tl_value_type type, const void *number) {
    value->event.value.type = type;
    value->event.value.data.size = tl_value_size(type);
    memcpy(value->data, number, tl_value_size(type));
}

#define SET_TEXT(waiting, ...)                                                                               \
    ((waiting)->event.value.type = TL_VALUE_STRING,                                                          \
     (waiting)->event.value.data.size =                                                                      \
         (size_t)snprintf((waiting)->data, sizeof((waiting)->data), __VA_ARGS__))

/* A word of no known type is a number only where an int and a long would read the same. */
static void convert_word(struct tl_waiting_argument *value, uint64_t word, bool is_low) {
    int32_t low = (int32_t)word;
    if ((int64_t)word == low)
        set_number(value, TL_VALUE_I64, &word);
    else if (word <= UINT32_MAX)
        SET_TEXT(value, "%" PRId32 " or %" PRIu64, low, word);
    else if (!is_low)
        set_number(value, (int64_t)word < 0 ? TL_VALUE_I64 : TL_VALUE_POINTER, &word);
    else if (low < 0)
        SET_TEXT(value, "%" PRId32 " or %" PRIu32 " (low half)", low, (uint32_t)low);
    else
        SET_TEXT(value, "%" PRId32 " (low half)", low);
}

/* An integer that 64 bits cannot hold is kept as its digits. */
static void convert_wide(struct tl_waiting_argument *value, unsigned __int128 bits, bool is_signed) {
    uint64_t low = (uint64_t)bits;
    bool is_negative = is_signed && (__int128)bits < 0;
    if (bits == (is_signed ? (unsigned __int128)(int64_t)low : low)) {
        set_number(value, is_signed ? TL_VALUE_I64 : TL_VALUE_U64, &low);
        return;
    }
    char digits[48] = "";
    char *first = digits + sizeof digits - 1;
    for (unsigned __int128 rest = is_negative ? -bits : bits; rest; rest /= 10)
        *--first = (char)('0' + rest % 10);
    SET_TEXT(value, "%s%s", is_negative ? "-" : "", first);
}

/* Keeps the nearest double, or the digits if the number is beyond a double's range. */
static void convert_long_real(struct tl_waiting_argument *value, long double number) {
    double nearest = (double)number;
    if (isnormal(nearest) || nearest == number || isnan(number))
        set_number(value, TL_VALUE_DOUBLE, &nearest);
    else
        SET_TEXT(value, "%.*Lg", DBL_DECIMAL_DIG, number);
}

static void convert_raw_type(struct tl_waiting_argument *value) {
    union {
        uint64_t word;
        unsigned __int128 wide;
        long double extended;
#ifdef __x86_64__
        __float128 quad;
#else
        long double quad;
#endif
    } raw = {.wide = 0};
    memcpy(&raw, value->data, TL_MIN(value->event.value.data.size, sizeof raw));
    unsigned type = value->event.value.type;
    switch (type) {
    case TL_RAW_WORD:
    case TL_RAW_LOW_WORD: convert_word(value, raw.word, type == TL_RAW_LOW_WORD); break;
    /* A float in a zeroed word would be a subnormal if read as a double, which tells the two apart. */
    case TL_RAW_REAL:
        set_number(value, raw.word && raw.word <= UINT32_MAX ? TL_VALUE_FLOAT : TL_VALUE_DOUBLE, &raw);
        break;
    case TL_RAW_I128:
    case TL_RAW_U128: convert_wide(value, raw.wide, type == TL_RAW_I128); break;
    case TL_RAW_EXTENDED: convert_long_real(value, raw.extended); break;
    case TL_RAW_QUAD: convert_long_real(value, (long double)raw.quad); break;
    default: break;
    }
}

void tl_arguments_wait(struct tl_pairing_thread *thread, struct tl_writer *writer, uint64_t sp,
                       const struct tl_event *event) {
    struct tl_waiting_arguments *arguments = &thread->arguments;
    if (arguments->values.count == MOST_WAITING) arguments->values.count = 0;
    arguments->writer = writer;
    TL_EXTEND(&arguments->values, arguments->values.count + 1);
    struct tl_waiting_argument *value = &TL_LAST(&arguments->values);
    value->sp = sp << TL_SP_SHIFT;
    value->event = *event;
    value->event.value.data.size = TL_MIN(event->value.data.size, sizeof value->data);
    memcpy(value->data, event->value.data.data, value->event.value.data.size);
    if ((unsigned)event->value.type >= TL_RAW_WORD) convert_raw_type(value);
}

void tl_arguments_attach(struct tl_pairing_thread *thread, const struct tl_open_span *span, uint32_t flag) {
    TL_EACH (value, &thread->arguments.values) {
        if (value->sp != span->sp || value->event.value.owner != span->site ||
            !(value->event.value.flags & flag))
            continue;
        value->event.time = thread->time;
        value->event.value.span = tl_open_span_id(thread->encoder, 0);
        value->event.value.data.data = value->data;
        tl_write_event(thread->arguments.writer, &value->event);
    }
}

void tl_arguments_drop(struct tl_pairing_thread *thread, uint64_t sp) {
    struct tl_waiting_arguments *arguments = &thread->arguments;
    while (arguments->values.count && tl_sp_above(TL_LAST(&arguments->values).sp, sp) <= 0)
        arguments->values.count--;
}
