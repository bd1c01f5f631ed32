/* The types of <easy/profiler.h>. */
#ifndef TICKLINE_EASY_PUBLIC_TYPES_H
#define TICKLINE_EASY_PUBLIC_TYPES_H

#include <easy/details/easy_compiler_support.h>
#include <easy/details/library.h>
#include <easy/details/profiler_colors.h>

namespace profiler {

using timestamp_t = uint64_t;
using thread_id_t = uint64_t;
using block_id_t = uint32_t;

enum EasyBlockStatus : uint8_t {
    OFF = TICKLINE_OFF,
    ON = TICKLINE_ON,
    FORCE_ON = TICKLINE_FORCED,
    OFF_RECURSIVE = TICKLINE_OFF_WITHOUT_CHILDREN,
    ON_WITHOUT_CHILDREN = TICKLINE_ON_WITHOUT_CHILDREN,
    FORCE_ON_WITHOUT_CHILDREN = TICKLINE_FORCED_WITHOUT_CHILDREN
};

enum Duration : uint8_t { TICKS, MICROSECONDS };

enum class BlockType : uint8_t { Event, Block, Value, TypesCount };
using block_type_t = BlockType;

constexpr uint16_t MAX_BLOCK_DATA_SIZE = TICKLINE_MAX_DATA;

class BaseBlockDescriptor : public tickline_easy_descriptor {
  public:
    EASY_FORCE_INLINE block_id_t id() const noexcept {
        return tickline_easy_descriptor::id;
    }
    EASY_FORCE_INLINE int32_t line() const noexcept {
        return static_cast<int32_t>(site.line);
    }
    EASY_FORCE_INLINE color_t color() const noexcept {
        return site.colour;
    }
    EASY_FORCE_INLINE block_type_t type() const noexcept {
        if (site.kind == TICKLINE_SITE_VALUE) return BlockType::Value;
        return EASY_IS_BUILT_ && site.kind == TICKLINE_SITE_ZONE ? BlockType::Block : BlockType::Event;
    }
    EASY_FORCE_INLINE EasyBlockStatus status() const noexcept {
        tickline_site_info info;
        info.size = sizeof info;
        return EASY_IS_BUILT_ && tickline_site_describe(number, &info)
                   ? static_cast<EasyBlockStatus>(info.status)
                   : OFF;
    }
};

/* Opened by beginBlock. Move and destroy it on the thread that opened it. */
class Block {
  public:
    EASY_FORCE_INLINE Block(const BaseBlockDescriptor *descriptor, const char *runtime_name,
                            bool /* scoped */ = true) noexcept
        : state{descriptor, EASY_IS_BUILT_ && runtime_name ? runtime_name : "", 0, 0, 0, nullptr} {}
    EASY_FORCE_INLINE Block(Block &&other) noexcept : state(other.state) {
        if (EASY_IS_BUILT_) tickline_easy_block_move(&state, &other.state);
    }
    EASY_FORCE_INLINE ~Block() {
        if (EASY_IS_BUILT_) tickline_easy_block_destroy(&state);
    }
    Block(const Block &) = delete;
    Block &operator=(const Block &) = delete;

    EASY_FORCE_INLINE timestamp_t begin() const noexcept {
        return state.begin;
    }
    /* Equal to begin() while it is open. */
    EASY_FORCE_INLINE timestamp_t end() const noexcept {
        return state.end;
    }
    EASY_FORCE_INLINE timestamp_t duration() const noexcept {
        return state.end - state.begin;
    }
    EASY_FORCE_INLINE block_id_t id() const noexcept {
        return state.descriptor ? state.descriptor->id : 0;
    }
    EASY_FORCE_INLINE const char *name() const noexcept {
        return state.name;
    }

  private:
    friend void beginBlock(Block &block);
    tickline_easy_block state;
};

/* The library sees a thread's end by itself, so this holds nothing. */
class __attribute__((unused)) ThreadGuard final {};

} // namespace profiler

#endif
