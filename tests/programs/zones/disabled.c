// With TL_DISABLE, the object code is the same whether or not BARE takes the marks out. It is C and C++.
#include <tickline/tickline.h>

#ifdef BARE
#define MARKS(...)
#else
#define MARKS(...) __VA_ARGS__
#endif

const char *name(void);
int number(void);

int work(int x) {
    MARKS(TL_FUNCTION(); TL_ZONE(name()); TL_ZONE_COLOUR("a", 1); TL_ZONE_WITH("a", 1, TICKLINE_OFF);)
    MARKS(TL_ZONE_BEGIN(name()); TL_ZONE_END(); TL_ZONE_BETWEEN(name(), tickline_now(), tickline_now());)
    MARKS(tickline_task task; TL_TASK_BEGIN(&task, name()); TL_TASK_END(&task);)
    MARKS(TL_INSTANT(name()); TL_MESSAGE(name()); TL_THREAD_NAME(name());)
    MARKS(TL_FRAME_MARK(); TL_FRAME_MARK_NAMED(name()); TL_COUNTER(name(), number());)
    MARKS(TL_VALUE(name(), number()); TL_VALUES(name(), &x, 1); TL_TEXT("a", name());)
    MARKS(tickline_set_enabled(true); tickline_dump("a"); x += tickline_is_enabled();)
    return x + 1;
}
