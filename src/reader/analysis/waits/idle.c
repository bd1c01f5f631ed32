#include "reader/analysis/waits/idle.h"

#include "reader/analysis/common/tree.h"
#include "reader/analysis/stacks/stack_functions.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_RETURNS = 4,     /* a thread waits often at a place if it does so this many times, */
    LEAST_PART_OF_LIFE = 4, /* and the first and the last lie this fraction of its life apart */
    TELLING_FRAMES = 6,
};

static const uint64_t CONTEXT_NS = 10000000000;

enum { STACK_JUDGED = 1, STACK_NAMES_IDLE_CALL = 2, STACK_IS_PROFILERS = 4 };

struct tl_idleness tl_idleness_new(const struct tl_capture *capture) {
    return (struct tl_idleness){.capture = capture, .uses = {.capture = capture}};
}

void tl_idleness_release(struct tl_idleness *idleness) {
    TL_RELEASE(&idleness->sites);
    TL_RELEASE(&idleness->lives);
    tl_map_release(&idleness->site_indexes);
    tl_map_release(&idleness->life_indexes);
    tl_map_release(&idleness->stack_verdicts);
    tl_futex_uses_release(&idleness->uses);
}

struct tl_selection tl_idleness_selection(const struct tl_capture *capture,
                                          const struct tl_selection *selection) {
    uint64_t context = tl_capture_ticks(capture, CONTEXT_NS);
    struct tl_selection wider = *selection;
    wider.since -= TL_MIN(wider.since, context);
    wider.until += TL_MIN(UINT64_MAX - wider.until, context);
    wider.overlapping = true;
    return wider;
}

static bool names_idle_call(const char *function) {
    static const char *const words[] = {"poll", "select", "sleep", "futex", "accept",
                                        "recv", "wait",   "pause", "join",  "suspend"};
    for (size_t i = 0; i < TL_COUNT(words); i++)
        if (strstr(function, words[i])) return true;
    return false;
}

static uint64_t verdict_of(struct tl_idleness *idleness, uint32_t stack) {
    uint64_t verdict = tl_map_get(&idleness->stack_verdicts, stack);
    if (verdict) return verdict;
    verdict = STACK_JUDGED;
    const struct tl_capture *capture = idleness->capture;
    uint32_t own = tl_stack_outside_libraries(capture, stack);
    const struct tl_stack_record *link = tl_capture_stack(capture, stack);
    for (size_t depth = 0; link->id && depth < TELLING_FRAMES; depth++) {
        const struct tl_stack_frame_record *frame = tl_capture_stack_frame(capture, link->stack_frame);
        if (strcmp(frame->function, "[tickline]") == 0) verdict |= STACK_IS_PROFILERS;
        /* A program that makes its own system calls, as Go's do, has no library's frames to go by. */
        if (link->id == own && depth) break;
        if (!(frame->flags & TL_STACK_FRAME_KERNEL) && names_idle_call(frame->function))
            verdict |= STACK_NAMES_IDLE_CALL;
        if (link->id == own) break;
        link = tl_capture_stack(capture, link->caller);
    }
    tl_map_set(&idleness->stack_verdicts, stack, verdict);
    return verdict;
}

/* `event` is the wait. Without one, only the names of functions tell a wait for work from one for the disk.
 */
static bool may_be_idle(struct tl_idleness *idleness, uint32_t stack, const struct tl_event *event) {
    if (!stack || verdict_of(idleness, stack) & STACK_IS_PROFILERS) return false;
    if (!event)
        return verdict_of(idleness, stack) & STACK_NAMES_IDLE_CALL &&
               tl_known_futex_use(&idleness->uses, stack) != TL_FUTEX_LOCK;
    const struct tl_wait_event *wait = &event->wait;
    if (wait->kind == TL_WAIT_FUTEX)
        return tl_known_futex_use(&idleness->uses, wait->stack ? wait->stack : stack) != TL_FUTEX_LOCK;
    bool is_held_back = wait->flags & TL_WAIT_WRITES && !(wait->flags & TL_WAIT_POLLS);
    return !is_held_back && wait->kind != TL_WAIT_FILE_LOCK && wait->kind != TL_WAIT_FILE &&
           wait->kind != TL_WAIT_SYNC;
}

static struct tl_thread_life *life_of(struct tl_idleness *idleness, uint32_t thread) {
    uint64_t index = tl_map_get(&idleness->life_indexes, thread);
    if (!index) {
        TL_PUSH(&idleness->lives, (struct tl_thread_life){.first = UINT64_MAX});
        tl_map_set(&idleness->life_indexes, thread, index = idleness->lives.count);
    }
    return &idleness->lives.items[index - 1];
}

size_t tl_idleness_note(struct tl_idleness *idleness, const struct tl_event *event,
                        const struct tl_event *wait) {
    struct tl_thread_life *life = life_of(idleness, event->thread);
    life->first = TL_MIN(life->first, event->time);
    life->last = TL_MAX(life->last, tl_event_end(event));
    if (event->kind != TL_EVENT_SWITCH || event->off_cpu.reason != TL_SWITCH_BLOCKED) return 0;
    uint32_t stack = event->off_cpu.stack;
    if (!may_be_idle(idleness, stack, wait)) return 0;

    uint64_t key = (uint64_t)event->thread << 32 | stack;
    uint64_t index = tl_map_get(&idleness->site_indexes, key);
    if (!index) {
        TL_PUSH(&idleness->sites,
                (struct tl_wait_site){.thread = event->thread, .stack = stack, .first = event->time});
        tl_map_set(&idleness->site_indexes, key, index = idleness->sites.count);
    }
    struct tl_wait_site *site = &idleness->sites.items[index - 1];
    site->count++;
    site->time += event->duration;
    site->last = TL_MAX(site->last, tl_event_end(event));
    return index;
}

/* A place is a path of functions, from the outermost to the library's function that the program called.
 * Several stacks share one, since a compiler copies calls, and a library may sleep at several addresses. */
struct paths {
    const struct tl_capture *capture;
    struct tl_stack_functions functions;
    struct tl_tree tree;
    struct tl_map nodes; /* by stack */
    TL_ARRAY(const struct tl_stack_record *) links;
};

static uint32_t node_of(struct paths *paths, uint32_t stack) {
    const struct tl_stack_record *link = tl_capture_stack(paths->capture, stack);
    uint32_t node = 0;
    for (; link->id && !(node = (uint32_t)tl_map_get(&paths->nodes, link->id));
         link = tl_capture_stack(paths->capture, link->caller))
        TL_PUSH(&paths->links, link);
    while (paths->links.count) {
        link = paths->links.items[--paths->links.count];
        node = tl_tree_child(&paths->tree, node, tl_stack_function_of(&paths->functions, link->stack_frame));
        tl_map_set(&paths->nodes, link->id, node);
    }
    return node;
}

/* The sites of one thread at one place. */
struct place {
    struct tl_wait_site sum;
    uint32_t depth;
};

static bool is_often(const struct place *place, uint64_t life) {
    return place->sum.count >= FEWEST_RETURNS &&
           place->sum.last - place->sum.first >= life / LEAST_PART_OF_LIFE;
}

static bool is_further_out(const struct place *a, const struct place *b) {
    return a->depth != b->depth ? a->depth < b->depth : a->sum.time > b->sum.time;
}

void tl_idleness_decide(struct tl_idleness *idleness) {
    const struct tl_capture *capture = idleness->capture;
    struct paths paths = {
        .capture = capture, .functions = tl_stack_functions_new(capture), .tree = tl_tree_new(SIZE_MAX)};
    struct place *places = tl_alloc(idleness->sites.count + 1, sizeof *places);
    size_t *of_site = tl_alloc(idleness->sites.count + 1, sizeof *of_site);
    struct tl_map indexes = {0};
    for (size_t i = 0; i < idleness->sites.count; i++) {
        const struct tl_wait_site *site = &idleness->sites.items[i];
        uint32_t node = node_of(&paths, tl_stack_at_library_call(capture, site->stack));
        uint64_t key = (uint64_t)site->thread << 32 | node;
        if (!tl_map_get(&indexes, key)) {
            places[indexes.count] = (struct place){{.thread = site->thread, .first = site->first},
                                                   paths.tree.nodes.items[node].depth};
            tl_map_set(&indexes, key, indexes.count + 1);
        }
        of_site[i] = tl_map_get(&indexes, key) - 1;
        struct place *place = &places[of_site[i]];
        place->sum.count += site->count;
        place->sum.time += site->time;
        place->sum.first = TL_MIN(place->sum.first, site->first);
        place->sum.last = TL_MAX(place->sum.last, site->last);
    }

    struct tl_map outermost = {0}; /* by thread */
    for (size_t i = 0; i < indexes.count; i++) {
        struct place *place = &places[i];
        const struct tl_thread_life *life = life_of(idleness, place->sum.thread);
        place->sum.is_idle = place->sum.time > (life->last - life->first) / 2;
        uint64_t best = tl_map_get(&outermost, place->sum.thread);
        if (is_often(place, life->last - life->first) && (!best || is_further_out(place, &places[best - 1])))
            tl_map_set(&outermost, place->sum.thread, i + 1);
    }
    for (size_t i = 0; i < idleness->sites.count; i++) {
        struct tl_wait_site *site = &idleness->sites.items[i];
        site->is_idle =
            places[of_site[i]].sum.is_idle || tl_map_get(&outermost, site->thread) == of_site[i] + 1;
    }

    tl_map_release(&outermost);
    tl_map_release(&indexes);
    tl_free(of_site);
    tl_free(places);
    TL_RELEASE(&paths.links);
    tl_map_release(&paths.nodes);
    tl_tree_release(&paths.tree);
    tl_stack_functions_release(&paths.functions);
}
