/* The interface of easy_profiler 2.1, on libtickline. C++11. Without BUILD_WITH_EASY_PROFILER the macros
 * leave nothing, the functions give empty results and no library is needed. */
#ifndef TICKLINE_EASY_PROFILER_H
#define TICKLINE_EASY_PROFILER_H

#include <easy/details/profiler_aux.h>

#ifdef USING_EASY_PROFILER

/* After the name come a colour and a status, each optional, in any order. The nullptr is an option that means
 * nothing, as C++11 wants at least one. */
#define EASY_BLOCK(...) EASY_BLOCK_(__COUNTER__, __VA_ARGS__, nullptr)
#define EASY_FUNCTION(...) EASY_FUNCTION_(__COUNTER__, __VA_ARGS__)
#define EASY_NONSCOPED_BLOCK(...) EASY_CALL_(tickline_easy_begin, Block, __VA_ARGS__, nullptr)
#define EASY_END_BLOCK ::profiler::endBlock();
#define EASY_EVENT(...) EASY_CALL_(tickline_easy_event, Event, __VA_ARGS__, nullptr)
#define EASY_CONST_NAME(name) (::profiler::detail::ConstName{::profiler::detail::text_of(name)})

#define EASY_THREAD(name) ::profiler::registerThread(name);
#define EASY_PROFILER_ENABLE ::profiler::setEnabled(true);
#define EASY_PROFILER_DISABLE ::profiler::setEnabled(false);
#define EASY_SET_EVENT_TRACING_ENABLED(enabled) ::profiler::setEventTracingEnabled(enabled);
#define EASY_SET_LOW_PRIORITY_EVENT_TRACING(low) ::profiler::setLowPriorityEventTracing(low);
#define EASY_EVENT_TRACING_SET_LOG(path) ::profiler::setContextSwitchLogFilename(path);
#define EASY_EVENT_TRACING_LOG ::profiler::getContextSwitchLogFilename();

#define EASY_CALL_(function, type, ...) EASY_STATEMENT_(function(EASY_SITE_(easy_slot_, type, __VA_ARGS__)))
#define EASY_BLOCK_(number, ...) EASY_SCOPE_(number, EASY_SITE_(EASY_SLOT_(number), Block, __VA_ARGS__))
#define EASY_FUNCTION_(number, ...)                                                                          \
    EASY_SCOPE_(number,                                                                                      \
                EASY_DESCRIPTOR_(EASY_SLOT_(number), Block, __func__,                                        \
                                 ::profiler::detail::colour_of(__VA_ARGS__),                                 \
                                 ::profiler::detail::status_of(__VA_ARGS__)),                                \
                "")
#define EASY_SLOT_(number) easy_slot_##number
#define EASY_SCOPE_(number, ...)                                                                             \
    static ::profiler::detail::LocalSlot easy_slot_##number;                                                 \
    const ::profiler::detail::Scope easy_scope_##number(__VA_ARGS__);

#else

#define EASY_BLOCK(...)
#define EASY_FUNCTION(...)
#define EASY_NONSCOPED_BLOCK(...)
#define EASY_END_BLOCK
#define EASY_EVENT(...)
#define EASY_CONST_NAME(name)
#define EASY_THREAD(...)
#define EASY_PROFILER_ENABLE
#define EASY_PROFILER_DISABLE
#define EASY_SET_EVENT_TRACING_ENABLED(enabled)
#define EASY_SET_LOW_PRIORITY_EVENT_TRACING(low)
#define EASY_EVENT_TRACING_SET_LOG(path)
#define EASY_EVENT_TRACING_LOG ""

#endif

#define EASY_THREAD_SCOPE(name) EASY_THREAD(name)
#define EASY_MAIN_THREAD EASY_THREAD("Main")
#define EASY_START_CAPTURE EASY_PROFILER_ENABLE
#define EASY_STOP_CAPTURE EASY_PROFILER_DISABLE

#ifndef EASY_DEFAULT_PORT
#define EASY_DEFAULT_PORT 28077
#endif

namespace profiler {

constexpr uint16_t DEFAULT_PORT = EASY_DEFAULT_PORT;

// clang-format off
#define EASY_GETTER_(declaration, value, nothing) EASY_FORCE_INLINE declaration { return EASY_IS_BUILT_ ? (value) : (nothing); }
#define EASY_ACTION_(declaration, action) EASY_FORCE_INLINE void declaration { if (EASY_IS_BUILT_) action; }

/* ---- The clock ---- */

EASY_GETTER_(timestamp_t now(), tickline_now(), 0)
EASY_GETTER_(timestamp_t currentTime(), now(), 0)
EASY_GETTER_(timestamp_t toNanoseconds(timestamp_t ticks), tickline_ticks_to_ns(ticks), 0)
EASY_GETTER_(timestamp_t toMicroseconds(timestamp_t ticks), toNanoseconds(ticks) / 1000, 0)

/* ---- Recording in memory, which never affects `tickline record` ---- */

EASY_ACTION_(setEnabled(bool enabled), tickline_set_enabled(enabled))
EASY_GETTER_(bool isEnabled(), tickline_is_keeping(), false)
EASY_ACTION_(startCapture(), setEnabled(true))
EASY_ACTION_(stopCapture(), setEnabled(false))
EASY_GETTER_(bool isCapturing(), isEnabled(), false)
/* Disables, writes the finished frames and discards all. Returns the number of records, or 0 on failure. */
EASY_GETTER_(uint32_t dumpBlocksToFile(const char *path), tickline_easy_dump(path), 0)

/* ---- Blocks and events ---- */

/* The first call for a key wins. Names are always copied. */
EASY_FORCE_INLINE const BaseBlockDescriptor *registerDescription(EasyBlockStatus status, const char *key, const char *name,
        const char *file, int line, block_type_t type, color_t colour, bool /* copy_name */ = false) {
    return detail::describe(key, name, file, line, type, colour, status);
}

EASY_ACTION_(beginBlock(Block &block), tickline_easy_block_begin(&block.state))
EASY_ACTION_(beginNonScopedBlock(const BaseBlockDescriptor *descriptor, const char *runtime_name = ""),
             tickline_easy_begin(descriptor, runtime_name))
EASY_ACTION_(endBlock(), tickline_easy_end())
EASY_ACTION_(storeEvent(const BaseBlockDescriptor *descriptor, const char *runtime_name = ""),
             tickline_easy_event(descriptor, runtime_name))
EASY_ACTION_(storeBlock(const BaseBlockDescriptor *descriptor, const char *runtime_name, timestamp_t begin, timestamp_t end),
             tickline_easy_between(descriptor, runtime_name, begin, end))

/* ---- Threads and their frames, which are their outermost blocks ---- */

EASY_GETTER_(const char *registerThread(const char *name), tickline_easy_name_thread(name), "")
EASY_GETTER_(const char *registerThreadScoped(const char *name, ThreadGuard & /* guard */), registerThread(name), "")
EASY_GETTER_(bool isMainThread(), tickline_easy_is_main_thread(), false)

namespace detail {
EASY_GETTER_(timestamp_t in_unit(timestamp_t ticks, Duration unit), unit == TICKS ? ticks : toMicroseconds(ticks), 0)
}

#define EASY_FRAME_TIME_(thread, name, ticks)                                                                \
    EASY_GETTER_(timestamp_t thread##_##name(Duration unit = MICROSECONDS), detail::in_unit(ticks, unit), 0) \
    namespace thread { EASY_GETTER_(timestamp_t name(Duration unit = MICROSECONDS), thread##_##name(unit), 0) }

/* Each is both this_thread_frameTime and this_thread::frameTime, and so on. Reading a maximum or a mean starts it
 * afresh with the next frame. */
EASY_FRAME_TIME_(this_thread, frameTime, tickline_frame_time(TICKLINE_FRAME_LAST))
EASY_FRAME_TIME_(this_thread, frameTimeLocalMax, tickline_frame_time(TICKLINE_FRAME_MAX))
EASY_FRAME_TIME_(this_thread, frameTimeLocalAvg, tickline_frame_time(TICKLINE_FRAME_MEAN))
EASY_FRAME_TIME_(main_thread, frameTime, tickline_easy_main_frame_time(TICKLINE_FRAME_LAST))
EASY_FRAME_TIME_(main_thread, frameTimeLocalMax, tickline_easy_main_frame_time(TICKLINE_FRAME_MAX))
EASY_FRAME_TIME_(main_thread, frameTimeLocalAvg, tickline_easy_main_frame_time(TICKLINE_FRAME_MEAN))

namespace this_thread {
EASY_GETTER_(const char *registrate(const char *name), registerThread(name), "")
EASY_GETTER_(const char *registrate(const char *name, ThreadGuard & /* guard */), registerThread(name), "")
EASY_GETTER_(bool isMain(), isMainThread(), false)
}

namespace main_thread {
EASY_GETTER_(bool isMain(), true, false)
}

/* ---- The context-switch log ---- */

EASY_ACTION_(setEventTracingEnabled(bool enabled), tickline_easy_set_tracing(enabled))
EASY_GETTER_(bool isEventTracingEnabled(), tickline_easy_is_tracing(), false)
EASY_ACTION_(setContextSwitchLogFilename(const char *path), tickline_easy_set_switch_log(path))
EASY_GETTER_(const char *getContextSwitchLogFilename(), tickline_easy_switch_log(), "")
/* These two are for Windows. */
EASY_FORCE_INLINE void setLowPriorityEventTracing(bool /* low */) {}
EASY_FORCE_INLINE bool isLowPriorityEventTracing() { return false; }

/* ---- The listener: on 127.0.0.1, unless TICKLINE_LISTEN_ADDRESS is set in the environment ---- */

EASY_ACTION_(startListen(uint16_t port = DEFAULT_PORT), tickline_easy_listen(port))
EASY_ACTION_(stopListen(), tickline_listen_stop())
EASY_GETTER_(bool isListening(), tickline_listen_port() != 0, false)

/* ---- The version of the interface ---- */

EASY_GETTER_(uint32_t version(), 0x02010000, 0)
EASY_FORCE_INLINE uint8_t versionMajor() { return static_cast<uint8_t>(version() >> 24); }
EASY_FORCE_INLINE uint8_t versionMinor() { return static_cast<uint8_t>(version() >> 16); }
EASY_FORCE_INLINE uint16_t versionPatch() { return static_cast<uint16_t>(version()); }
#if defined(BUILD_WITH_EASY_PROFILER) && defined(EASY_PROFILER_API_DISABLED)
EASY_FORCE_INLINE const char *versionName() { return "v2.1.0_disabled"; }
#else
EASY_GETTER_(const char *versionName(), "v2.1.0", "")
#endif

#undef EASY_FRAME_TIME_
#undef EASY_GETTER_
#undef EASY_ACTION_
// clang-format on

} // namespace profiler

#endif
