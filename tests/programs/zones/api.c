// Every macro and function in ordinary use. It is C and C++.
#include "scenes.h"
#include <math.h>

static void whole_function(void) {
    TL_FUNCTION();
}

static void *end_task(void *task) {
    TL_THREAD_NAME("a name that is longer than the kernel's");
    TL_ZONE("elsewhere");
    nap(2);
    TL_TASK_END((tickline_task *)task);
    return NULL;
}

static void zones(void) {
    TL_THREAD_NAME("first");
    TL_ZONE_COLOUR("outer", 0xff336699);
    char name[32];
    REPEAT(6) {
        TL_ZONE("loop");
        snprintf(name, sizeof name, "item %d", turn % 3);
        TL_ZONE(name);
        strcpy(name, "overwritten");
        whole_function();
    }
    TL_ZONE_BEGIN("begun");
    TL_ZONE_BEGIN(name);
    nap(2);
    TL_ZONE_END();
    TL_ZONE_END();

    uint64_t then = tickline_now();
    nap(4);
    TL_ZONE_BETWEEN("between", then, then + tickline_ns_to_ticks(3000000));
    tickline_task task;
    TL_TASK_BEGIN(&task, "task");
    join(start(end_task, &task));
    REPEAT(3) TL_INSTANT("ping");
    TL_INSTANT("ping");
    TL_INSTANT(name);
    TL_MESSAGE("100%s \033[31m\n\"quoted\" \xff");
}

#define EXTREMES(name, type, least, most)                                                                    \
    do {                                                                                                     \
        const type both[] = {most, least};                                                                   \
        TL_VALUE(name, both[0]);                                                                             \
        TL_VALUE(name, both[1]);                                                                             \
        TL_VALUES(name "s", both, 2);                                                                        \
    } while (0)

static void values(void) {
    EXTREMES("bool", bool, false, true);
    EXTREMES("char", char, '\0', 'z');
    EXTREMES("i8", int8_t, INT8_MIN, INT8_MAX);
    EXTREMES("u8", uint8_t, 0, UINT8_MAX);
    EXTREMES("i16", int16_t, INT16_MIN, INT16_MAX);
    EXTREMES("u16", uint16_t, 0, UINT16_MAX);
    EXTREMES("i32", int32_t, INT32_MIN, INT32_MAX);
    EXTREMES("u32", uint32_t, 0, UINT32_MAX);
    EXTREMES("i64", int64_t, INT64_MIN, INT64_MAX);
    EXTREMES("u64", uint64_t, 0, UINT64_MAX);
    EXTREMES("float", float, -0.1F, 3e38F);
    EXTREMES("double", double, 0.1 + 0.2, 1e300);
    EXTREMES("wild", double, NAN, -INFINITY);
    TL_TEXT("text", "\"\\u0000 \033[2J is followed by so much that a table must shorten it");
    TL_TEXT("empty", "");
    int calls = 0;
    REPEAT(4) TL_VALUE_ID("health", calls++, turn % 2 ? UINT64_MAX : 7);
    static int many[1000];
    many[999] = calls;
    TL_VALUES_ID("many", many, 1000, 9);
    TL_VALUES("none", many, 0);
}

static void counters(void) {
    REPEAT(10) TL_COUNTER("enemies", turn - 3);
    TL_COUNTER("enemies", 2);
    TL_COUNTER("wide", INT64_MAX);
    TL_COUNTER("wide", INT64_MIN);
    TL_COUNTER("load", NAN);
    TL_COUNTER("load", 0.25);
    TL_COUNTER("load", INFINITY);
    TL_COUNTER("load", 0.5F);
    char name[] = "queue 0";
    REPEAT(4) {
        name[6] = (char)('0' + turn % 2);
        TL_COUNTER(name, turn);
    }
}

static void *other_frames(void *unused) {
    TL_THREAD_NAME("other");
    CHECK(tickline_frame_time(TICKLINE_FRAME_LAST) == 0);
    REPEAT(4) TL_FRAME_MARK();
    return unused;
}

static void frames(void) {
    TL_FRAME_MARK();
    REPEAT(10) {
        nap(turn == 6 ? 30 : 1);
        TL_FRAME_MARK();
        if (turn < 3) TL_FRAME_MARK_NAMED("physics");
    }
    TL_FRAME_MARK_NAMED("lonely");
    static tickline_site request = {"request", __FILE__, __LINE__, 0, TICKLINE_SITE_FRAME, TICKLINE_ON, NULL};
    uint64_t now = tickline_now();
    REPEAT(2) tickline_frame_between(&request, now - 1000, now);
    join(start(other_frames, NULL));
}

static void *read_frame_times(void *unused) {
    CHECK(tickline_frame_time(TICKLINE_FRAME_LAST) == 0);
    tickline_add_frame_time(7);
    CHECK(tickline_main_frame_time(TICKLINE_FRAME_LAST) == 200);
    CHECK(tickline_main_frame_time(TICKLINE_FRAME_MAX) == 600);
    CHECK(tickline_main_frame_time(TICKLINE_FRAME_MEAN) == 300);
    tickline_set_main_thread();
    tickline_add_frame_time(9);
    CHECK(tickline_main_frame_time(TICKLINE_FRAME_LAST) == 9);
    return unused;
}

static void frame_times(void) {
    CHECK(tickline_frame_time(TICKLINE_FRAME_MEAN) == 0);
    tickline_add_frame_time(100);
    tickline_add_frame_time(600);
    tickline_add_frame_time(200);
    CHECK(tickline_frame_time(TICKLINE_FRAME_LAST) == 200);
    CHECK(tickline_frame_time(TICKLINE_FRAME_MAX) == 600);
    CHECK(tickline_frame_time(TICKLINE_FRAME_MEAN) == 300);
    join(start(read_frame_times, NULL));
    tickline_add_frame_time(50);
    CHECK(tickline_frame_time(TICKLINE_FRAME_MAX) == 50);
    CHECK(tickline_frame_time(TICKLINE_FRAME_MEAN) == 50);
    CHECK(tickline_main_frame_time(TICKLINE_FRAME_LAST) == 9);
    TL_FRAME_MARK();
    nap(3);
    TL_FRAME_MARK();
    CHECK(tickline_ticks_to_ns(tickline_frame_time(TICKLINE_FRAME_LAST)) > 2900000);
}

static void family(void) {
    TL_ZONE("parent");
    TL_ZONE_BEGIN("child");
    { TL_ZONE("grandchild"); }
    TL_INSTANT("event");
    TL_ZONE_END();
    TL_ZONE_WITH("forced", 0, TICKLINE_FORCED);
}

// Status N of the parent is in force for 10^N calls, so the digits of a count tell which recorded.
static void statuses(void) {
    static const tickline_status all[] = {TICKLINE_OFF,
                                          TICKLINE_ON,
                                          TICKLINE_FORCED,
                                          TICKLINE_OFF_WITHOUT_CHILDREN,
                                          TICKLINE_ON_WITHOUT_CHILDREN,
                                          TICKLINE_FORCED_WITHOUT_CHILDREN};
    for (int i = 0, calls = 1; i < 6; i++, calls *= 10) {
        CHECK(tickline_set_status("parent", all[i]) == 0);
        REPEAT(calls) family();
    }
    REPEAT(2) {
        TL_ZONE_WITH("at first off", 0, TICKLINE_OFF);
        CHECK(tickline_set_status("at first off", TICKLINE_ON) == 0);
    }
    REPEAT(2) {
        TL_ZONE("switched inside");
        CHECK(tickline_set_status("switched inside", TICKLINE_OFF_WITHOUT_CHILDREN) == 0);
    }
    TL_ZONE("after");
    CHECK(tickline_set_status(NULL, TICKLINE_ON) == -EINVAL);
    CHECK(tickline_set_status("after", (tickline_status)2) == -EINVAL);
}

static void sites(void) {
    static tickline_site site = {"listed", "here.c", 12, 0xff000001, TICKLINE_SITE_ZONE, TICKLINE_ON, NULL};
    int number = tickline_site_register(&site);
    CHECK(number >= 0 && tickline_site_register(&site) == number);
    tickline_site_info info;
    memset(&info, 0, sizeof info);
    CHECK(!tickline_site_describe((uint32_t)number, &info));
    info.size = offsetof(tickline_site_info, line);
    CHECK(tickline_site_describe((uint32_t)number, &info) && info.file && !info.line);
    info.size = sizeof info;
    CHECK(tickline_site_set_status((uint32_t)number, TICKLINE_OFF) == 0);
    CHECK(tickline_site_describe((uint32_t)number, &info));
    CHECK(!strcmp(info.name, "listed") && !strcmp(info.file, "here.c") && info.line == 12);
    CHECK(info.colour == 0xff000001 && info.status == TICKLINE_OFF && info.parent == -1);
    CHECK(!tickline_site_describe((uint32_t)number + 1, &info));
    CHECK(tickline_site_set_status((uint32_t)number + 1, TICKLINE_ON) == -EINVAL);
    REPEAT(3) {
        tickline_zone_begin(&site, NULL);
        tickline_zone_end();
        CHECK(tickline_site_set_status((uint32_t)number, TICKLINE_ON) == 0);
    }
}

static void switching(void) {
    CHECK(tickline_is_enabled() && tickline_is_keeping() == dumping);
    TL_FRAME_MARK();
    TL_FRAME_MARK();
    {
        TL_ZONE("under way");
        TL_ZONE_BEGIN("begun");
        tickline_set_enabled(false);
        TL_ZONE_END();
    }
    CHECK(tickline_is_enabled() == !dumping && !tickline_is_keeping());
    TL_FRAME_MARK();
    {
        TL_ZONE("while off");
        TL_ZONE_BEGIN("begun while off");
        tickline_set_enabled(true);
        TL_ZONE_END();
    }
    TL_FRAME_MARK();
    TL_FRAME_MARK();
    TL_ZONE("on again");
}

static void clock_and_version(void) {
    uint64_t then = tickline_now();
    nap(5);
    CHECK(tickline_ticks_to_ns(tickline_now() - then) > 4900000);
    uint64_t year = 365 * 86400 * UINT64_C(1000000000);
    CHECK(tickline_ticks_to_ns(tickline_ns_to_ticks(year)) + year / 1000 - year < year / 500);
    puts(tickline_version());
}

SCENES(zones, values, counters, frames, frame_times, statuses, sites, switching, clock_and_version)
