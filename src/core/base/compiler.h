/* Small spellings for what C11 lacks. */
#ifndef TL_CORE_BASE_COMPILER_H
#define TL_CORE_BASE_COMPILER_H

#define TL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TL_ALWAYS_INLINE static inline __attribute__((always_inline))
#define TL_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define TL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TL_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define TL_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
/* `step` is a power of two. */
#define TL_ROUND_UP(value, step) (((value) + (step)-1) & ~((__typeof__(value))(step)-1))

#endif
