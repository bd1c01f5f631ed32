/* easy_profiler's values: scalars, arrays and strings. Data past MAX_BLOCK_DATA_SIZE bytes is cut. */
#ifndef TICKLINE_EASY_ARBITRARY_VALUE_H
#define TICKLINE_EASY_ARBITRARY_VALUE_H

#include <easy/profiler.h>
#include <tickline/tickline.h>

#include <string.h>

#ifdef USING_EASY_PROFILER

/* Then come a colour, a status and a value id, each optional, in any order. */
#define EASY_VALUE(name, ...)                                                                                \
    EASY_STORE_(store_value, name, __VA_ARGS__, nullptr) /* a scalar or a fixed array */
#define EASY_ARRAY(name, values, ...)                                                                        \
    EASY_STORE_SOME_(store_array, name, values, __VA_ARGS__, nullptr) /* count */
#define EASY_TEXT(name, ...) EASY_STORE_(store_text, name, __VA_ARGS__, nullptr)
#define EASY_STRING(name, text, ...)                                                                         \
    EASY_STORE_SOME_(store_string, name, text, __VA_ARGS__, nullptr) /* size */

#define EASY_VIN(variable) ::profiler::ValueId(variable)
#define EASY_GLOBAL_VIN ::profiler::ValueId()
#define EASY_UNIQUE_VIN ::profiler::ValueId(easy_slot_)

#define EASY_STORE_(function, name, value, ...)                                                              \
    EASY_STATEMENT_(                                                                                         \
        ::profiler::detail::function(EASY_SITE_(easy_slot_, Value, name, __VA_ARGS__), value, __VA_ARGS__))
#define EASY_STORE_SOME_(function, name, values, count, ...)                                                 \
    EASY_STATEMENT_(::profiler::detail::function(EASY_SITE_(easy_slot_, Value, name, __VA_ARGS__), values,   \
                                                 static_cast<size_t>(count), __VA_ARGS__))

#else

#define EASY_VALUE(...)
#define EASY_ARRAY(...)
#define EASY_TEXT(...)
#define EASY_STRING(...)
#define EASY_VIN(variable)
#define EASY_GLOBAL_VIN
#define EASY_UNIQUE_VIN

#endif

namespace profiler {

using vin_t = uint64_t;

enum class DataType : uint8_t {
    Bool,
    Char,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Float,
    Double,
    String,
    TypesCount
};

/* Groups the readings of one variable, by its address. With none, they are grouped by name. */
class ValueId final {
  public:
    EASY_FORCE_INLINE constexpr ValueId() : address(nullptr) {}
    EASY_FORCE_INLINE constexpr explicit ValueId(const void *pointer) : address(pointer) {}
    template <class T> EASY_FORCE_INLINE constexpr explicit ValueId(const T &variable) : address(&variable) {}

    EASY_FORCE_INLINE vin_t number() const {
        return reinterpret_cast<uintptr_t>(address);
    }

  private:
    const volatile void *address;
};

namespace detail {

template <class T, class... Options> EASY_FORCE_INLINE vin_t id_of(const T &variable, Options... options) {
    return detail::pick(ValueId(variable), options...).number();
}

template <class T>
EASY_FORCE_INLINE void store(const BaseBlockDescriptor *descriptor, const char *name, const T *values,
                             size_t count, bool is_array, vin_t id) {
    static_assert(std::is_arithmetic<T>::value, "a value is a bool, a char, an integer, a float or a double");
    const size_t size = count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
    if (EASY_IS_BUILT_)
        tickline_easy_value(descriptor, name, TL_TYPE_OF_(*values), values, size, is_array, id);
}

template <class T, class... Options>
EASY_FORCE_INLINE void store_value(const BaseBlockDescriptor *descriptor, const char *name, const T &value,
                                   Options... options) {
    const typename std::remove_cv<T>::type copy = value;
    detail::store(descriptor, name, &copy, 1, false, detail::id_of(value, options...));
}

template <class T, size_t Count, class... Options>
EASY_FORCE_INLINE void store_value(const BaseBlockDescriptor *descriptor, const char *name,
                                   const T (&values)[Count], Options... options) {
    detail::store(descriptor, name, values, Count, true, detail::id_of(values, options...));
}

template <class Pointer, class... Options>
EASY_FORCE_INLINE void store_array(const BaseBlockDescriptor *descriptor, const char *name,
                                   const Pointer &values, size_t count, Options... options) {
    detail::store(descriptor, name, values, count, true, detail::id_of(values, options...));
}

template <class Text, class... Options>
EASY_FORCE_INLINE void store_string(const BaseBlockDescriptor *descriptor, const char *name, const Text &text,
                                    size_t size, Options... options) {
    if (EASY_IS_BUILT_)
        tickline_easy_value(descriptor, name, TICKLINE_STRING, text_of(text), size, true,
                            detail::id_of(text, options...));
}

EASY_FORCE_INLINE size_t size_with_nul(const char *text) {
    return text ? strlen(text) + 1 : 0;
}
EASY_FORCE_INLINE size_t size_with_nul(const std::string &text) {
    return text.size() + 1;
}

template <class Text, class... Options>
EASY_FORCE_INLINE void store_text(const BaseBlockDescriptor *descriptor, const char *name, const Text &text,
                                  Options... options) {
    detail::store_string(descriptor, name, text, size_with_nul(text), options...);
}

} // namespace detail

/* `size` is in bytes. */
EASY_FORCE_INLINE void storeValue(const BaseBlockDescriptor *descriptor, DataType type, const void *data,
                                  uint16_t size, bool is_array, ValueId id) {
    if (EASY_IS_BUILT_)
        tickline_easy_value(descriptor, "", static_cast<unsigned>(type), data, size, is_array, id.number());
}

template <class T>
EASY_FORCE_INLINE void setValue(const BaseBlockDescriptor *descriptor, const T &value, ValueId id) {
    detail::store_value(descriptor, "", value, id);
}

template <class T>
EASY_FORCE_INLINE void setValue(const BaseBlockDescriptor *descriptor, const T *values, ValueId id,
                                size_t count) {
    detail::store_array(descriptor, "", values, count, id);
}

EASY_FORCE_INLINE void setText(const BaseBlockDescriptor *descriptor, const char *text, ValueId id) {
    detail::store_text(descriptor, "", text, id);
}

EASY_FORCE_INLINE void setText(const BaseBlockDescriptor *descriptor, const std::string &text, ValueId id) {
    detail::store_text(descriptor, "", text, id);
}

EASY_FORCE_INLINE void setText(const BaseBlockDescriptor *descriptor, const char *text, ValueId id,
                               size_t size) {
    detail::store_string(descriptor, "", text, size, id);
}

} // namespace profiler

#endif
