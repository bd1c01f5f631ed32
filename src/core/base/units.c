#include "core/base/units.h"

#include "core/base/compiler.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct unit {
    const char *name;
    uint64_t ns;
} units[] = {
    {"ns", 1},          {"us", 1000},         {"ms", 1000000},      {"s", 1000000000},
    {"m", 60000000000}, {"min", 60000000000}, {"h", 3600000000000}, {"µs", 1000},
};

enum { SECONDS = 3 };

static const struct unit *find_unit(const char *name) {
    for (size_t i = 0; i < TL_COUNT(units); i++)
        if (strcmp(units[i].name, name) == 0) return &units[i];
    return NULL;
}

const char *tl_parse_time(const char *text, uint64_t *ns, size_t *fault_at) {
    static const char digits[] = "0123456789";
    size_t whole = strspn(text, digits);
    size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, digits) : 0;
    size_t length = whole + (fraction ? fraction + 1 : 0);
    *fault_at = length;
    if (!length) return "a time begins with a number";
    const struct unit *unit = find_unit(strcmp(text, "0") == 0 ? "s" : text + length);
    if (!unit) return text[length] ? "the unit must be ns, us, ms, s, m or h" : "a time needs a unit";

    long double value = 0;
    long double scale = 1;
    for (size_t i = 0; i < length; i++) {
        if (i != whole) value = value * 10 + (text[i] - '0');
        if (i > whole) scale *= 10;
    }
    value = value * unit->ns / scale + 0.5L;
    *fault_at = 0;
    if (!(value < (long double)INT64_MAX)) return "a time must be under 292 years";
    *ns = (uint64_t)value;
    return NULL;
}

struct tl_shown tl_show_time(uint64_t ns) {
    size_t unit = 0;
    while (unit < SECONDS && (double)ns >= 999.5 * (double)units[unit].ns) unit++;
    double value = (double)ns / (double)units[unit].ns;
    int decimals = unit ? (value < 9.995) + (value < 99.95) : 0;
    struct tl_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", decimals, value, units[unit].name);
    return shown;
}

struct tl_shown tl_show_moment(uint64_t ns) {
    struct tl_shown shown;
    snprintf(shown.text, sizeof shown.text, "%" PRIu64 ".%06" PRIu64 "s", ns / 1000000000,
             ns / 1000 % 1000000);
    return shown;
}

struct tl_shown tl_show_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct tl_shown shown = {""};
    char *out = shown.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) *out++ = ',';
        *out++ = digits[i];
    }
    return shown;
}

struct tl_shown tl_show_size(uint64_t bytes) {
    static const char *const names[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 999.5; unit++) value /= 1000;
    struct tl_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", unit ? (value < 9.995) + (value < 99.95) : 0, value,
             names[unit]);
    return shown;
}

struct tl_shown tl_show_amount(uint64_t count, const char *one, const char *many) {
    struct tl_shown shown = tl_show_count(count);
    size_t length = strlen(shown.text);
    snprintf(shown.text + length, sizeof shown.text - length, " %s", count == 1 ? one : many);
    return shown;
}
