/* What the EASY_ macros are made of. */
#ifndef TICKLINE_EASY_AUX_H
#define TICKLINE_EASY_AUX_H

#include <easy/details/profiler_public_types.h>

#include <string>
#include <type_traits>

namespace profiler {
namespace detail {

/* What EASY_CONST_NAME gives. */
struct ConstName {
    const char *text;
};

EASY_FORCE_INLINE const char *text_of(const char *name) {
    return name;
}
EASY_FORCE_INLINE const char *text_of(const std::string &name) {
    return name.c_str();
}
EASY_FORCE_INLINE const char *text_of(ConstName name) {
    return name.text;
}

/* The type alone would take `odd ? "ab" : "cd"` for a literal, so the spelling counts too. */
template <class Name, char FirstCharacter>
struct IsFixed
    : std::integral_constant<bool, std::is_same<Name, ConstName>::value ||
                                       (std::is_array<typename std::remove_reference<Name>::type>::value &&
                                        FirstCharacter == '"')> {};

/* The first option of the fallback's type. Options of other types are passed over. */
template <class Wanted> EASY_FORCE_INLINE Wanted pick(Wanted fallback) {
    return fallback;
}
template <class Wanted, class... Rest>
EASY_FORCE_INLINE Wanted pick(Wanted /* fallback */, Wanted found, Rest... /* rest */) {
    return found;
}
template <class Wanted, class Other, class... Rest>
EASY_FORCE_INLINE Wanted pick(Wanted fallback, Other /* other */, Rest... rest) {
    return detail::pick(fallback, rest...);
}

template <class... Options> EASY_FORCE_INLINE color_t colour_of(Options... options) {
    return detail::pick(colors::Default, options...);
}
template <class... Options> EASY_FORCE_INLINE EasyBlockStatus status_of(Options... options) {
    return detail::pick(ON, options...);
}

static const BaseBlockDescriptor blank = BaseBlockDescriptor();

EASY_FORCE_INLINE const BaseBlockDescriptor *describe(const char *key, const char *name, const char *file,
                                                      int line, BlockType type, color_t colour,
                                                      EasyBlockStatus status) {
    const tickline_site_kind kind = type == BlockType::Block   ? TICKLINE_SITE_ZONE
                                    : type == BlockType::Value ? TICKLINE_SITE_VALUE
                                                               : TICKLINE_SITE_INSTANT;
    const tickline_site site = {
        name, file, static_cast<uint32_t>(line), colour, static_cast<uint8_t>(kind), status, nullptr};
    return EASY_IS_BUILT_ ? static_cast<const BaseBlockDescriptor *>(tickline_easy_describe(key, &site))
                          : &blank;
}

/* A macro's descriptor. Unlike a static with an initialiser, it takes no lock, which a signal handler or the
 * child of a fork could find held. */
struct Slot {
    const BaseBlockDescriptor *descriptor;

    /* Pairs with the release in fill. */
    EASY_FORCE_INLINE const BaseBlockDescriptor *get() const {
        return __atomic_load_n(&descriptor, __ATOMIC_ACQUIRE);
    }
    template <class... Options>
    EASY_FORCE_INLINE const BaseBlockDescriptor *fill(const char *name, const char *file, int line,
                                                      BlockType type, Options... options) {
        const BaseBlockDescriptor *made = describe(
            nullptr, name, file, line, type, detail::colour_of(options...), detail::status_of(options...));
        __atomic_store_n(&descriptor, made, __ATOMIC_RELEASE);
        return made;
    }
};

/* g++ would make a plain static in an inline function unique, and then dlclose leaves the plugin loaded. */
namespace {
struct LocalSlot : Slot {};
} // namespace

class Scope {
  public:
    EASY_FORCE_INLINE Scope(const BaseBlockDescriptor *descriptor, const char *name)
        : token(tickline_easy_enter(descriptor, name)) {}
    EASY_FORCE_INLINE ~Scope() {
        tickline_easy_leave(token);
    }
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;

  private:
    uint64_t token;
};

} // namespace detail
} // namespace profiler

#define EASY_IS_FIXED_(name) ::profiler::detail::IsFixed<decltype(name), (#name)[0]>::value

/* Two arguments of a call: the descriptor, and the name made at run time, or "". */
#define EASY_SITE_(slot, type, name, ...)                                                                    \
    EASY_DESCRIPTOR_(slot, type, EASY_IS_FIXED_(name) ? ::profiler::detail::text_of(name) : nullptr,         \
                     __VA_ARGS__),                                                                           \
        (EASY_IS_FIXED_(name) ? "" : ::profiler::detail::text_of(name))
#define EASY_DESCRIPTOR_(slot, type, name, ...)                                                              \
    (slot.get() ? slot.get() : slot.fill(name, __FILE__, __LINE__, ::profiler::BlockType::type, __VA_ARGS__))

/* One statement, which needs no semicolon after it. */
#define EASY_STATEMENT_(...)                                                                                 \
    do {                                                                                                     \
        static ::profiler::detail::LocalSlot easy_slot_;                                                     \
        __VA_ARGS__;                                                                                         \
    } while (false);

#endif
