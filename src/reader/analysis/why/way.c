#include "reader/analysis/why/way.h"

#include "code/symbols/plain_name.h"
#include "core/base/compiler.h"
#include "reader/analysis/common/system_code.h"

#include <fnmatch.h>

enum { MOST_SYSTEM_FRAMES = 64 };

enum tl_way tl_way_of_call(const char *function) {
    static const struct {
        const char *pattern;
        enum tl_way way;
    } ways[] = {
        {"*sleep*", TL_WAY_SLEEP},       {"*mutex*lock*", TL_WAY_LOCK},    {"*rwlock*", TL_WAY_LOCK},
        {"*flock*", TL_WAY_LOCK},        {"std::*lock*", TL_WAY_LOCK},     {"*cond*wait*", TL_WAY_THREAD},
        {"std::sync::*", TL_WAY_THREAD}, {"std::*future*", TL_WAY_THREAD}, {"*join*", TL_WAY_THREAD},
        {"*sem_*wait*", TL_WAY_THREAD},  {"*sync*", TL_WAY_DISK},          {"*thread*", TL_WAY_UNKNOWN},
        {"*read*", TL_WAY_INPUT},        {"*recv*", TL_WAY_INPUT},         {"*poll*", TL_WAY_INPUT},
        {"*select*", TL_WAY_INPUT},      {"*accept*", TL_WAY_INPUT},       {"*write*", TL_WAY_OUTPUT},
        {"*send*", TL_WAY_OUTPUT},
    };
    char *plain = tl_plain_name(function);
    size_t i = 0;
    while (i < TL_COUNT(ways) && fnmatch(ways[i].pattern, plain, FNM_CASEFOLD)) i++;
    tl_free(plain);
    return i < TL_COUNT(ways) ? ways[i].way : TL_WAY_UNKNOWN;
}

enum tl_way tl_way_of_stack(const struct tl_capture *capture, uint32_t stack) {
    enum tl_way way = TL_WAY_UNKNOWN;
    const struct tl_stack_record *link = tl_capture_stack(capture, stack);
    for (size_t depth = 0; link->id && depth < MOST_SYSTEM_FRAMES; depth++) {
        const struct tl_stack_frame_record *frame = tl_capture_stack_frame(capture, link->stack_frame);
        if (!tl_is_system_code(capture, frame)) break;
        enum tl_way outer = tl_way_of_call(frame->function);
        if (outer && !(frame->flags & TL_STACK_FRAME_KERNEL)) way = outer;
        link = tl_capture_stack(capture, link->caller);
    }
    return way;
}
