/* Scripted captures, and what `why` says of the calls of `handle` in them. Times are microseconds. */
#ifndef TEST_STORY_H
#define TEST_STORY_H

#include "../analysis/wait_scene.h"
#include "core/base/intern.h"
#include "output/why/phrases.h"
#include "output/why/sentence.h"
#include "reader/analysis/why/causes.h"

/* A thread's tid is 99 more, so the server is the main thread. */
enum { SERVER = 1, JANITOR, INDEXER, WORKER, HELPER, STORY_THREADS = HELPER };
enum { HANDLE = 1, REQUEST, METHOD, PATH };
/* The slow call begins at START, after the quick ones. */
enum { START = 1000000, PERIOD = 1000, QUICK_CALLS = 9 };
enum { OUTER = 0x1000, INNER = 0x2000 };

#define LOCKING "|!pthread_mutex_lock"
#define AWAITING "|!pthread_cond_wait"

static struct {
    struct tl_intern stacks;
    struct tl_span_encoder *spans[STORY_THREADS + 1];
    bool is_rough, is_unwatched, lacks_switches;
    uint64_t waits_until;
    struct tl_subject subject;
    struct tl_causes causes;
    char *text;
} story;

static inline void write_thread(uint32_t id, struct tl_thread_record record) {
    static const char *const names[] = {"", "server", "janitor", "indexer", "worker", "helper"};
    record.id = id;
    record.name = record.name ? record.name : names[id];
    record.tid = record.tid ? record.tid : 99 + id;
    record.process = record.process ? record.process : 1;
    record.followed_from++;
    tl_write_thread(scene.scratch.writer, &record);
}

static inline int begin_story(void **state) {
    begin_scene(state);
    story = (__typeof__(story)){.waits_until = UINT64_MAX};
    struct tl_writer *writer = scene.scratch.writer;
    for (uint32_t id = 1; id <= STORY_THREADS; id++) {
        write_thread(id, (struct tl_thread_record){0});
        story.spans[id] = tl_span_encoder_new(writer, id);
    }
    tl_write_site(writer, &(struct tl_site){.id = HANDLE, .kind = TL_SITE_HOOK, .name = "handle"});
    tl_write_site(writer, &(struct tl_site){.id = REQUEST, .kind = TL_SITE_ZONE, .name = "request"});
    tl_write_site(writer, &(struct tl_site){.id = METHOD, .kind = TL_SITE_METHOD, .name = "crunch_report"});
    tl_write_site(writer, &(struct tl_site){.id = PATH, .kind = TL_SITE_LABEL, .name = "path"});
    tl_map_set(&story.subject.sites, HANDLE, 1);
    return 0;
}

static inline int end_story(void **state) {
    tl_causes_release(&story.causes);
    tl_intern_release(&story.stacks);
    tl_map_release(&story.subject.sites);
    tl_free(story.text);
    return end_scene(state);
}

#define STORY_TEST(test) cmocka_unit_test_setup_teardown(test, begin_story, end_story)

/* As `stack`, but one path is always one stack. */
static inline uint32_t at(const char *path) {
    if (!*path) return 0;
    if (!tl_intern_get(&story.stacks, tl_text_key(path)))
        tl_intern_set(&story.stacks, tl_text_key(path), stack(path));
    return (uint32_t)tl_intern_get(&story.stacks, tl_text_key(path));
}

static inline void span(uint32_t thread, uint32_t site, uint64_t start, uint64_t end) {
    tl_span_begin(story.spans[thread], site, US(start));
    tl_span_end(story.spans[thread], US(end));
}

/* Quick calls of 10 us, and then the slow one. */
static inline void slow_call(uint64_t duration) {
    for (uint64_t i = 0; i < QUICK_CALLS; i++) span(SERVER, HANDLE, 100 * i, 100 * i + 10);
    span(SERVER, HANDLE, START, START + duration);
}

static inline void runs(uint32_t thread, uint64_t start, uint64_t end, const char *path) {
    for (uint64_t time = start + PERIOD / 2; time < end; time += PERIOD)
        EVENT(SAMPLE, thread, time, time, .sample = {at(path), 1, US(PERIOD)});
}

static inline void preempted(uint32_t thread, uint64_t start, uint64_t end) {
    EVENT(SWITCH, thread, start, end,
          .off_cpu = {.reason = TL_SWITCH_PREEMPTED, .left_cpu = 1, .resumed_cpu = 1});
}

/* Writes the wait, its switch, and its wake, which comes from `wake_path` and follows `held` of waiting. */
static inline void write_wait(uint32_t thread, uint64_t start, uint64_t end, struct tl_wait_event wait,
                              const char *wake_path, uint64_t held) {
    EVENT(WAIT, thread, start, end, .wait = wait);
    if (!story.is_rough && wait.outcome != TL_WAIT_ONGOING)
        EVENT(SWITCH, thread, start, end,
              .off_cpu = {.reason = TL_SWITCH_BLOCKED, .left_cpu = 1, .resumed_cpu = 1});
    if (wait.waker && wait.outcome <= TL_WAIT_INTERRUPTED)
        EVENT(WAKE, wait.waker, end - wait.late / 1000, end,
              .wake = {wait.kind, wait.flags, wait.key, at(wake_path), thread, US(held)});
}

#define WAITS(thread, start, end, KIND, path, ...)                                                           \
    write_wait(thread, start, end,                                                                           \
               (struct tl_wait_event){.kind = TL_WAIT_##KIND, .stack = at(path), __VA_ARGS__}, "",           \
               (end) - (start))

static inline void finish_story(void) {
    struct tl_writer *writer = scene.scratch.writer;
    for (uint32_t id = 1; id <= STORY_THREADS; id++) tl_span_encoder_close(story.spans[id]);
    tl_write_progress(writer, (struct tl_progress_record){TL_SOURCE_CALLS, UINT64_MAX, 0});
    if (!story.lacks_switches)
        tl_write_progress(writer, (struct tl_progress_record){TL_SOURCE_SWITCHES, UINT64_MAX,
                                                              story.is_rough ? US(5000) : 0});
    if (!story.is_unwatched)
        tl_write_progress(writer, (struct tl_progress_record){TL_SOURCE_WAITS, story.waits_until, 0});
}

static inline const struct tl_capture *story_capture(void) {
    finish_story();
    return scene_capture();
}

/* The explanation of the call of that rank. */
static inline const struct tl_explanation *explained(size_t rank) {
    if (!scene.capture) story.causes = tl_causes_of(story_capture(), &TL_SELECT_ALL, &story.subject, 3);
    assert_true(rank < story.causes.explained.count);
    return &story.causes.explained.items[rank];
}

/* Its sentences, with a space between. */
static inline const char *told(size_t rank) {
    const struct tl_explanation *first = explained(rank);
    tl_free(story.text);
    story.text = NULL;
    for (const struct tl_explanation *link = first; link; link = link->next)
        tl_append_phrase(&story.text, " ", tl_tell_link(scene.capture, first, link));
    return story.text;
}

#define assert_told(expected) assert_string_equal(told(0), expected)

#endif
