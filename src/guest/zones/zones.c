#include "core/ring/coroutine_events.h"
#include "guest/zones/sites.h"

/* A scope is its site, then 40 bits of stack pointer whose lowest three are its route. */
enum { SCOPE_SITE_SHIFT = 40 };
#define SCOPE_SP_MASK ((1ULL << SCOPE_SITE_SHIFT) - 1 - TL_ROUTE_BITS)

/* A zone's stack pointer lies between those that calls can have. */
enum { BELOW_RETURN_ADDRESS = TL_CALL_PUSHES + 4, BETWEEN_CALLS = 4 };

/* The usual case: one place to go, nothing to suppress, and room. False if it has written nothing. */
TL_ALWAYS_INLINE bool put_edge(const struct tl_library *library, unsigned route, uint32_t tag, uint64_t sp) {
    if (TL_LIKELY(route == TL_TO_RECORDER)) return tl_port_put(&library->recorder, tag, sp);
    return route == TL_TO_MEMORY && tl_port_put(&library->memory, tag, sp);
}

/* This is not inline: no hook can watch the return of a function with an rseq section, which a tail call to
 * one would need. */
static __attribute__((noinline)) void send_edge(const struct tl_library *library, unsigned route,
                                                uint32_t tag, uint64_t sp) {
    if (!tl_quick_library || !put_edge(library, route, tag, sp))
        tl_send(library, route, &(struct tl_raw_event){.tag = tag, .sp = sp});
}

TL_ALWAYS_INLINE void begin(struct tl_routed routed, uint32_t kind, uint64_t sp) {
    if (TL_UNLIKELY(routed.route & TL_SUPPRESSES)) tl_guest_thread(routed.library)->suppressors++;
    send_edge(routed.library, routed.route, TL_TAG(kind, routed.site), sp);
}

static void stop_suppressing(const struct tl_library *library, unsigned route) {
    /* A coroutine may have taken the zone to another thread. */
    if (TL_UNLIKELY(route & TL_SUPPRESSES) && tl_guest_thread(library)->suppressors)
        tl_guest_thread(library)->suppressors--;
}

static __attribute__((noinline)) void end(unsigned route, uint32_t tag, uint64_t sp) {
    const struct tl_library *library = tl_library();
    if (!library) return;
    send_edge(library, route, tag, sp);
    stop_suppressing(library, route);
}

/* A scope, as yet without its route. */
TL_ALWAYS_INLINE uint64_t scope_of(uint32_t site, const void *frame_address) {
    uint64_t sp = (uintptr_t)frame_address - BELOW_RETURN_ADDRESS;
    return (uint64_t)site << SCOPE_SITE_SHIFT | (sp & SCOPE_SP_MASK);
}

static __attribute__((noinline)) uint64_t enter(tickline_site *site, const char *name,
                                                const void *frame_address) {
    struct tl_routed routed = tl_route(site, name);
    if (!routed.route) return 0;
    uint64_t scope = scope_of(routed.site, frame_address);
    begin(routed, TL_SLOT_ENTER, scope | BETWEEN_CALLS);
    return scope | routed.route;
}

/* The slow way for an edge of a scope that suppresses nothing. Returns the scope. */
static __attribute__((noinline, cold)) uint64_t send_scope(uint64_t sp, uint32_t tag, unsigned route) {
    send_edge(tl_quick_library, route, tag, sp);
    return sp - BETWEEN_CALLS + route;
}

/* `route` is a constant, which keeps everything in the registers that need no saving. */
TL_ALWAYS_INLINE uint64_t put_scope(const struct tl_library *library, unsigned route, uint32_t tag,
                                    uint64_t sp) {
    return TL_LIKELY(put_edge(library, route, tag, sp)) ? sp - BETWEEN_CALLS + route
                                                        : send_scope(sp, tag, route);
}

TL_ALWAYS_INLINE uint64_t enter_scope(tickline_site *site, const char *name, const void *frame_address) {
    const struct tl_library *library = tl_quick_library;
    const struct tl_own_site *own = __atomic_load_n(&site->state, __ATOMIC_ACQUIRE);
    if (TL_LIKELY(library) && TL_LIKELY(name == site->name) && TL_LIKELY(own) &&
        TL_LIKELY(atomic_load_explicit(&own->status, memory_order_relaxed) == TICKLINE_ON) &&
        TL_LIKELY(name) && TL_LIKELY(!tl_quick_thread(library)->suppressors)) {
        unsigned route = atomic_load_explicit(&library->attach_control.active, memory_order_relaxed);
        uint32_t tag = TL_TAG(TL_SLOT_ENTER, own->number);
        if (TL_LIKELY(route == TL_TO_RECORDER))
            return put_scope(library, TL_TO_RECORDER, tag,
                             scope_of(own->number, frame_address) | BETWEEN_CALLS);
        if (route == TL_TO_MEMORY)
            return put_scope(library, TL_TO_MEMORY, tag,
                             scope_of(own->number, frame_address) | BETWEEN_CALLS);
    }
    return enter(site, name, frame_address);
}

TL_ALWAYS_INLINE void leave_scope(uint64_t scope) {
    uint32_t tag = TL_TAG(TL_SLOT_LEAVE, (uint32_t)(scope >> SCOPE_SITE_SHIFT));
    unsigned route = scope & TL_ROUTE_BITS;
    uint64_t sp = scope - route + BETWEEN_CALLS;
    const struct tl_library *library = tl_quick_library;
    if (TL_LIKELY(route == TL_TO_RECORDER && library))
        put_scope(library, TL_TO_RECORDER, tag, sp);
    else if (route == TL_TO_MEMORY && library)
        put_scope(library, TL_TO_MEMORY, tag, sp);
    else
        end(route, tag, sp);
}

uint64_t tickline_scope_enter(tickline_site *site, const char *name, const void *frame_address) {
    return enter_scope(site, name, frame_address);
}

void tickline_scope_leave(uint64_t scope) {
    leave_scope(scope);
}

/* For a zone of a coroutine, whose scope has no stack pointer. */
static void send_frame_edge(const struct tl_library *library, uint64_t scope, uint32_t kind,
                            const void *frame_address, uintptr_t variable) {
    uint32_t tag = TL_TAG(kind, (uint32_t)(scope >> SCOPE_SITE_SHIFT));
    tl_send(
        library, scope & TL_ROUTE_BITS,
        &(struct tl_raw_event){.tag = tag, .words = {scope_of(0, frame_address) | BETWEEN_CALLS, variable}});
}

static __attribute__((noinline)) uint64_t enter_in_frame(tickline_site *site, const char *name,
                                                         const void *frame_address, uintptr_t variable) {
    struct tl_routed routed = tl_route(site, name);
    if (!routed.route) return 0;
    if (routed.route & TL_SUPPRESSES) tl_guest_thread(routed.library)->suppressors++;
    uint64_t scope = (uint64_t)routed.site << SCOPE_SITE_SHIFT | routed.route;
    send_frame_edge(routed.library, scope, TL_SLOT_FRAME_ZONE_ENTER, frame_address, variable);
    return scope;
}

uint64_t tickline_scope_enter_at(tickline_site *site, const char *name, const void *frame_address,
                                 uintptr_t variable) {
    bool is_on_stack = variable >= (uintptr_t)__builtin_dwarf_cfa() && variable < (uintptr_t)frame_address;
    return TL_LIKELY(is_on_stack || !variable) ? enter_scope(site, name, frame_address)
                                               : enter_in_frame(site, name, frame_address, variable);
}

static __attribute__((noinline)) void leave_in_frame(uint64_t scope, const void *frame_address,
                                                     uintptr_t variable) {
    const struct tl_library *library = tl_library();
    if (!library) return;
    send_frame_edge(library, scope, TL_SLOT_FRAME_ZONE_LEAVE, frame_address, variable);
    stop_suppressing(library, scope & TL_ROUTE_BITS);
}

void tickline_scope_leave_at(uint64_t scope, const void *frame_address, uintptr_t variable) {
    if (TL_LIKELY(scope & SCOPE_SP_MASK))
        leave_scope(scope);
    else
        leave_in_frame(scope, frame_address, variable);
}

static unsigned route_at(const struct tl_guest_thread *thread, uint32_t depth) {
    if (depth >= TL_TRACKED_DEPTH) return route_at(thread, TL_TRACKED_DEPTH - 1) & ~(unsigned)TL_SUPPRESSES;
    return thread->routes[depth / 2] >> depth % 2 * 4 & TL_ROUTE_BITS;
}

/* The depth changes before the route is stored and after it is read, so a signal handler's zones lie above
 * it. */
void tickline_zone_begin(tickline_site *site, const char *name) {
    struct tl_routed routed = tl_route(site, name);
    if (!routed.library) return;
    struct tl_guest_thread *thread = tl_guest_thread(routed.library);
    uint32_t depth = thread->depth++;
    atomic_signal_fence(memory_order_seq_cst);
    if (depth < TL_TRACKED_DEPTH) {
        uint8_t *pair = &thread->routes[depth / 2];
        *pair = (uint8_t)(depth % 2 ? (*pair & TL_ROUTE_BITS) | routed.route << 4 : routed.route);
    } else {
        routed.route = route_at(thread, depth);
        const struct tl_own_site *own = routed.route ? tl_site_find(tl_started_library, site, name) : NULL;
        routed.site = own ? own->number : routed.site;
    }
    if (routed.route) begin(routed, TL_SLOT_OPEN, TL_FLOATING_SP());
}

void tickline_zone_end(void) {
    const struct tl_library *library = tl_library();
    if (!library) return;
    struct tl_guest_thread *thread = tl_guest_thread(library);
    if (TL_UNLIKELY(!thread->depth)) {
        tl_report_fault(library, TL_FAULT_END_WITHOUT_BEGIN);
        return;
    }
    unsigned route = route_at(thread, thread->depth - 1);
    atomic_signal_fence(memory_order_seq_cst);
    thread->depth--;
    if (route) end(route, TL_TAG(TL_SLOT_CLOSE, 0), 0);
}

void tickline_zone_between(tickline_site *site, const char *name, uint64_t start, uint64_t end) {
    struct tl_routed routed = tl_route(site, name);
    tl_send(routed.library, routed.route,
            &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_BETWEEN, routed.site), .words = {start, end}});
}

/* A task's token is its site and its route, with a bit that shows it has begun. */
enum { TASK_BEGUN = 8 };

void tickline_task_begin(tickline_task *task, tickline_site *site, const char *name) {
    tickline_task unreachable; /* with no task, the zone stays unfinished */
    if (!task) task = &unreachable;
    struct tl_routed routed = tl_route(site, name);
    *task = (tickline_task){.token = (uint64_t)routed.site << SCOPE_SITE_SHIFT | TASK_BEGUN | routed.route};
    if (!(routed.route & (TL_TO_RECORDER | TL_TO_MEMORY))) return;
    task->id = atomic_fetch_add(&tl_started_library->wiped_on_fork.tasks, 1);
    task->start = tickline_now();
    tl_send(routed.library, routed.route,
            &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_TASK_BEGIN, routed.site),
                                   .words = {task->id, task->start}});
}

void tickline_task_end(tickline_task *task) {
    const struct tl_library *library = tl_library();
    uint64_t token = task ? __atomic_exchange_n(&task->token, 0, __ATOMIC_RELAXED) : 0;
    if (!library) return;
    if (!(token & TASK_BEGUN)) {
        tl_report_fault(library, TL_FAULT_END_WITHOUT_BEGIN);
        return;
    }
    uint32_t tag = TL_TAG(TL_SLOT_TASK_END, (uint32_t)(token >> SCOPE_SITE_SHIFT));
    tl_send(library, token & TL_ROUTE_BITS,
            &(struct tl_raw_event){.tag = tag, .words = {task->id, task->start}});
}
