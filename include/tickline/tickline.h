/* Marks zones, values, counters and frames in a program's source. C11 and C++11, with gcc or clang.
 *
 * Events go to `tickline record` if the program runs under it, and to the program's own memory, for
 * tickline_dump, while tickline_set_enabled(true) holds. With TL_DISABLE defined, nothing is left and no
 * library is needed.
 *
 * Unless it says otherwise, everything here may be used on any thread and in signal handlers, and keeps
 * errno. */
#ifndef TICKLINE_TICKLINE_H
#define TICKLINE_TICKLINE_H

#include <tickline/api.h>

/* The rest of the scope is a zone. Any name may be made at run time; a literal costs least. */
#define TL_ZONE(name) TL_ZONE_WITH(name, 0, TICKLINE_ON)
#define TL_ZONE_COLOUR(name, colour) TL_ZONE_WITH(name, colour, TICKLINE_ON)
#define TL_ZONE_WITH(name, colour, status) TL_SCOPE_(TL_LITERAL_(name), name, colour, status, __COUNTER__)
#define TL_FUNCTION() TL_SCOPE_(__func__, __func__, 0, TICKLINE_ON, __COUNTER__)

/* A zone that lasts until its matching TL_ZONE_END on the same thread, which may be in another function. */
#define TL_ZONE_BEGIN(name)                                                                                  \
    TL_ALWAYS_(TICKLINE_SITE_ZONE, name, tickline_zone_begin(&tickline_site_.site, name))
#define TL_ZONE_END() tickline_zone_end()

/* A zone between two readings of tickline_now. */
#define TL_ZONE_BETWEEN(name, start, end)                                                                    \
    TL_EVENT_(TICKLINE_SITE_MARK, name, tickline_zone_between(&tickline_site_.site, name, start, end))

/* A zone that any thread may end, once. `task` points to a tickline_task. */
#define TL_TASK_BEGIN(task, name)                                                                            \
    TL_ALWAYS_(TICKLINE_SITE_ZONE, name, tickline_task_begin(task, &tickline_site_.site, name))
#define TL_TASK_END(task) TL_CALL_(tickline_task_end(task))

#define TL_INSTANT(name) TL_EVENT_(TICKLINE_SITE_INSTANT, name, tickline_instant(&tickline_site_.site, name))
#define TL_MESSAGE(text) TL_CALL_(tickline_message(text))
#define TL_THREAD_NAME(name) TL_CALL_(tickline_thread_name(name))

/* Ends one frame of this thread and begins the next. A named series is counted apart. */
#define TL_FRAME_MARK()                                                                                      \
    TL_ALWAYS_(TICKLINE_SITE_FRAME, "frame", tickline_frame_mark(&tickline_site_.site, NULL))
#define TL_FRAME_MARK_NAMED(name)                                                                            \
    TL_EVENT_(TICKLINE_SITE_FRAME, name, tickline_frame_mark(&tickline_site_.site, name))

/* A number over time: an integer, or a floating-point one. */
#define TL_COUNTER(name, number)                                                                             \
    TL_EVENT_(TICKLINE_SITE_COUNTER, name,                                                                   \
              TL_IS_REAL_(number) ? tickline_counter_real(&tickline_site_.site, name, (double)(number))      \
                                  : tickline_counter(&tickline_site_.site, name, (int64_t)(number)))

/* Typed data at this moment: a bool, char, integer, float or double; `count` of them; a string. An id other
 * than 0, such as an object's address, tells apart the variables that share a name. */
#define TL_VALUE(name, value) TL_VALUE_ID(name, value, 0)
#define TL_VALUE_ID(name, value, id)                                                                         \
    TL_EVENT_(TICKLINE_SITE_VALUE, name, __typeof__(value) tickline_copy_ = (value);                         \
              tickline_value(&tickline_site_.site, name, TL_TYPE_OF_(tickline_copy_),                        \
                             (const void *)&tickline_copy_, (uint64_t)(id)))
#define TL_VALUES(name, values, count) TL_VALUES_ID(name, values, count, 0)
#define TL_VALUES_ID(name, values, count, id)                                                                \
    TL_EVENT_(                                                                                               \
        TICKLINE_SITE_VALUE, name,                                                                           \
        tickline_values(&tickline_site_.site, name, TL_TYPE_OF_(*(values)), values, count, (uint64_t)(id)))
#define TL_TEXT(name, text)                                                                                  \
    TL_EVENT_(TICKLINE_SITE_VALUE, name, tickline_text(&tickline_site_.site, name, text, 0))

/* What follows serves the macros above. */

#ifdef __cplusplus
/* Keeps clang from warning that the site would hold on to a temporary string. */
constexpr const char *tickline_literal_(const char *name) {
    return name;
}
#define TL_LITERAL_(name) (__builtin_constant_p(name) ? tickline_literal_(name) : nullptr)
#else
#define TL_LITERAL_(name) (__builtin_constant_p(name) ? (const char *)(name) : (const char *)0)
#endif
#define TL_IS_REAL_(number) (__builtin_classify_type(number) == __builtin_classify_type(0.0F))
#define TL_SCOPE_(literal, name, colour, status, number)                                                     \
    TL_SCOPE_NUMBERED_(literal, name, colour, status, number)

/* g++ would make a plain static in an inline function unique, and then dlclose leaves the plugin loaded. */
#ifdef __cplusplus
namespace {
#endif
typedef struct {
    tickline_site site;
} tickline_local_site_;
#ifdef __cplusplus
}
#endif

#ifdef TL_DISABLE

/* Arguments still count as used, and are not evaluated. */
#define TL_SCOPE_NUMBERED_(literal, name, colour, status, number)                                            \
    (void)(0 ? (void)(name), (void)(colour), (void)(status), 0 : 0)
#define TL_CALL_(call) (0 ? (call) : (void)0)
#define TL_ALWAYS_(kind, name, ...) TL_EVENT_(kind, name, __VA_ARGS__)
#define TL_EVENT_(kind, name, ...)                                                                           \
    do {                                                                                                     \
        if (0) {                                                                                             \
            tickline_local_site_ tickline_site_;                                                             \
            __VA_ARGS__;                                                                                     \
        }                                                                                                    \
    } while (0)

#else

#define TL_CALL_(call) call
#define TL_IS_ACTIVE_() __builtin_expect(*tickline_active_ != 0, 0)

/* A zone in a coroutine is known by its variable, which lies in the coroutine's frame and not on the stack.
 */
#if defined(__cpp_impl_coroutine) || defined(__cpp_coroutines)
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TL_HAS_FAKE_STACK_
#elif __has_feature(safe_stack) || __has_feature(hwaddress_sanitizer)
#define TL_VARIABLE_(scope) 0
#endif
#endif
#if defined(TL_HAS_FAKE_STACK_) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
static inline uintptr_t tickline_unless_fake_(uintptr_t variable) {
    void *fake = __asan_get_current_fake_stack();
    return fake && __asan_addr_is_in_fake_stack(fake, reinterpret_cast<void *>(variable), nullptr, nullptr)
               ? 0
               : variable;
}
#define TL_VARIABLE_(scope) tickline_unless_fake_(reinterpret_cast<uintptr_t>(scope))
#elif !defined(TL_VARIABLE_)
#define TL_VARIABLE_(scope) reinterpret_cast<uintptr_t>(scope)
#endif
#define TL_ENTER_(site, name, scope)                                                                         \
    tickline_scope_enter_at(site, name, TL_FRAME_ADDRESS_(), TL_VARIABLE_(scope))
#define TL_LEAVE_(scope)                                                                                     \
    tickline_scope_leave_at(*(scope), TL_FRAME_ADDRESS_(), reinterpret_cast<uintptr_t>(scope))
#else
#define TL_ENTER_(site, name, scope) tickline_scope_enter(site, name, TL_FRAME_ADDRESS_())
#define TL_LEAVE_(scope) tickline_scope_leave(*(scope))
#endif

/* The function's own frame address places the zone among hooked calls and coroutines. */
#define TL_SCOPE_NUMBERED_(literal, name, colour, status, number)                                            \
    static tickline_local_site_ tickline_site_##number = {                                                   \
        {literal, __FILE__, __LINE__, colour, TICKLINE_SITE_ZONE, status, 0}};                               \
    __attribute__((cleanup(tickline_scope_end_), unused)) const uint64_t tickline_scope_##number =           \
        TL_IS_ACTIVE_() ? TL_ENTER_(&tickline_site_##number.site, name, &tickline_scope_##number) : 0

static inline __attribute__((always_inline)) void tickline_scope_end_(const uint64_t *scope) {
    if (__builtin_expect(*scope != 0, 0)) TL_LEAVE_(scope);
    __asm__ volatile(""); /* no tail call: the function must still be there when its zone ends */
}

#define TL_ALWAYS_(kind, name, ...)                                                                          \
    do {                                                                                                     \
        static tickline_local_site_ tickline_site_ = {                                                       \
            {TL_LITERAL_(name), __FILE__, __LINE__, 0, kind, TICKLINE_ON, 0}};                               \
        __VA_ARGS__;                                                                                         \
    } while (0)
#define TL_EVENT_(kind, name, ...)                                                                           \
    do {                                                                                                     \
        if (TL_IS_ACTIVE_()) TL_ALWAYS_(kind, name, __VA_ARGS__);                                            \
    } while (0)

#endif

// clang-format off
#define TL_EACH_TYPE_(ITEM)                                                                                  \
    ITEM(bool, TICKLINE_BOOL) ITEM(char, TICKLINE_CHAR)                                                      \
    ITEM(signed char, TICKLINE_I8) ITEM(unsigned char, TICKLINE_U8)                                          \
    ITEM(short, TICKLINE_I16) ITEM(unsigned short, TICKLINE_U16)                                             \
    ITEM(int, TICKLINE_I32) ITEM(unsigned, TICKLINE_U32)                                                     \
    ITEM(long, TICKLINE_I64) ITEM(unsigned long, TICKLINE_U64)                                               \
    ITEM(long long, TICKLINE_I64) ITEM(unsigned long long, TICKLINE_U64)                                     \
    ITEM(float, TICKLINE_FLOAT) ITEM(double, TICKLINE_DOUBLE)

#ifdef __cplusplus
#define TL_OVERLOAD_(type, code) char (&tickline_type_(const volatile type *))[code + 1];
TL_EACH_TYPE_(TL_OVERLOAD_)
#define TL_TYPE_OF_(variable) ((tickline_type)(sizeof(tickline_type_(&(variable))) - 1))
#else
#define TL_ASSOCIATION_(type, code) , type: code
#define TL_TYPE_OF_(variable) _Generic((variable) TL_EACH_TYPE_(TL_ASSOCIATION_))
#endif
// clang-format on

#endif
