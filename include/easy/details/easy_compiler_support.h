/* Whether the profiler is compiled in, and the small macros that easy_profiler lends to programs. */
#ifndef TICKLINE_EASY_COMPILER_SUPPORT_H
#define TICKLINE_EASY_COMPILER_SUPPORT_H

#if defined(BUILD_WITH_EASY_PROFILER) && !defined(DISABLE_EASY_PROFILER) &&                                  \
    !defined(EASY_PROFILER_API_DISABLED) && !defined(TL_DISABLE)
#define USING_EASY_PROFILER
#define EASY_IS_BUILT_ true
#else
/* Compilers drop a branch on this even when not optimising, so no library is needed. */
#define EASY_IS_BUILT_ false
#endif

/* A function with code of its own could be hooked, and would then stand between a block and its parent. */
#define EASY_FORCE_INLINE inline __attribute__((always_inline))

#define EASY_CONSTEXPR_AVAILABLE
#define EASY_CONSTEXPR constexpr
#define EASY_CONSTEXPR_FCN constexpr
#define EASY_STATIC_CONSTEXPR static constexpr
#define EASY_NOEXCEPT noexcept
#define EASY_FINAL final
#define EASY_THREAD_LOCAL thread_local
#define EASY_FUNC_NAME __func__
#define EASY_LOCAL_STATIC_PTR(type, variable, value) static type variable = value

#define EASY_STRINGIFY(text) #text
#define EASY_STRINGIFICATION(text) EASY_STRINGIFY(text)
#define EASY_TOKEN_JOIN(left, right) left##right
#define EASY_TOKEN_CONCATENATE(left, right) EASY_TOKEN_JOIN(left, right)
#define EASY_UNIQUE_LINE_ID __FILE__ ":" EASY_STRINGIFICATION(__LINE__)

#endif
