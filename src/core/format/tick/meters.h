/* Meters measure hooked calls by something other than the clock. A call's cost by a meter is a value event
 * with the flag TL_VALUE_IS_COST, the meter as its id, and the time at which the call began. */
#ifndef TL_CORE_FORMAT_TICK_METERS_H
#define TL_CORE_FORMAT_TICK_METERS_H

enum tl_span_meter { TL_BY_CYCLES, TL_BY_CPU, TL_BY_USER, TL_BY_MALLOCS, TL_SPAN_METERS };

static inline const char *tl_span_meter_name(enum tl_span_meter meter) {
    static const char *const names[TL_SPAN_METERS] = {"cycles", "cpu", "user", "mallocs"};
    return names[meter];
}

#endif
