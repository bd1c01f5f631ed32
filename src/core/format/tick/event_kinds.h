/* The one table of the kinds of event. The enum, the bytes on disk and the functions of event_schema.h all
 * follow from it. CONTRIBUTING.md says how to add a kind. */
#ifndef TL_CORE_FORMAT_TICK_EVENT_KINDS_H
#define TL_CORE_FORMAT_TICK_EVENT_KINDS_H

#include <stdint.h>

/* For which ranges of time an event matters. */
enum tl_event_reach {
    TL_REACH_START,    /* the range in which it starts */
    TL_REACH_DURATION, /* any that it overlaps, and it is clipped to that */
    TL_REACH_ONWARD,   /* any later one too, since it defines something */
    TL_REACH_ALWAYS,
};

/* Whom an event concerns. */
enum tl_event_scope {
    TL_SCOPE_THREAD,
    TL_SCOPE_PROCESS,     /* every thread of its process, whichever reported it */
    TL_SCOPE_BOOKKEEPING, /* nobody: it only helps to read other events */
};

/* Each row is KIND(name, reach, scope, fields...). A row's place is its number on disk, so new rows go last.
 * Every kind also has a time, a duration, a process and a thread. A field is one of these:
 *
 *     TL_COLUMN(type, member)       a tl_field_type, and a member of struct tl_event
 *     TL_REFERENCE(record, member)  the id of a record of that tl_record_kind, or 0
 *     TL_ADDED_COLUMN(type, member) a number that the chunks of earlier releases lack; these come last
 */
// clang-format off
#define TL_NOTE_FIELDS TL_REFERENCE(SITE, note.site), TL_COLUMN(TEXT, note.text)
#define TL_EVENT_TABLE(KIND) \
    KIND(TL_EVENT_VALUE, TL_REACH_START, TL_SCOPE_THREAD, \
         TL_REFERENCE(SITE, value.site), TL_REFERENCE(SITE, value.owner), TL_COLUMN(U32, value.type), \
         TL_COLUMN(U32, value.flags), TL_COLUMN(DELTA, value.id), TL_COLUMN(BYTES, value.data), \
         TL_ADDED_COLUMN(DELTA, value.span)) \
    KIND(TL_EVENT_SPAN_NAME, TL_REACH_START, TL_SCOPE_THREAD, TL_NOTE_FIELDS) \
    KIND(TL_EVENT_INSTANT, TL_REACH_START, TL_SCOPE_THREAD, TL_NOTE_FIELDS) \
    KIND(TL_EVENT_LOG, TL_REACH_START, TL_SCOPE_THREAD, \
         TL_COLUMN(U32, log.severity), TL_COLUMN(TEXT, log.domain), TL_COLUMN(TEXT, log.text)) \
    KIND(TL_EVENT_FRAME_MARK, TL_REACH_START, TL_SCOPE_THREAD, TL_NOTE_FIELDS) \
    KIND(TL_EVENT_MARK, TL_REACH_START, TL_SCOPE_THREAD, TL_NOTE_FIELDS) \
    KIND(TL_EVENT_COUNTER, TL_REACH_START, TL_SCOPE_THREAD, \
         TL_REFERENCE(COUNTER, counter.id), TL_COLUMN(U64, counter.value.bits)) \
    KIND(TL_EVENT_SAMPLE, TL_REACH_START, TL_SCOPE_THREAD, \
         TL_REFERENCE(STACK, sample.stack), TL_COLUMN(U32, sample.cpu), TL_COLUMN(U64, sample.period)) \
    KIND(TL_EVENT_SWITCH, TL_REACH_DURATION, TL_SCOPE_THREAD, \
         TL_COLUMN(U32, off_cpu.reason), TL_REFERENCE(STACK, off_cpu.stack), \
         TL_COLUMN(U32, off_cpu.next_tid), TL_COLUMN(TEXT, off_cpu.next_name), \
         TL_ADDED_COLUMN(U32, off_cpu.left_cpu), TL_ADDED_COLUMN(U32, off_cpu.resumed_cpu)) \
    KIND(TL_EVENT_MAP, TL_REACH_ONWARD, TL_SCOPE_BOOKKEEPING, \
         TL_COLUMN(DELTA, map.address), TL_COLUMN(U64, map.size), TL_COLUMN(U64, map.file_offset), \
         TL_COLUMN(U64, map.inode), TL_REFERENCE(MODULE, map.module)) \
    KIND(TL_EVENT_JIT_NAME, TL_REACH_ONWARD, TL_SCOPE_BOOKKEEPING, \
         TL_COLUMN(DELTA, jit.address), TL_COLUMN(U64, jit.size), TL_COLUMN(TEXT, jit.name)) \
    KIND(TL_EVENT_ALLOCATION, TL_REACH_START, TL_SCOPE_THREAD, \
         TL_COLUMN(U32, allocation.action), TL_COLUMN(DELTA, allocation.address), \
         TL_COLUMN(U64, allocation.size), TL_REFERENCE(STACK, allocation.stack), \
         TL_REFERENCE(SITE, allocation.type)) \
    KIND(TL_EVENT_GC_PHASE, TL_REACH_START, TL_SCOPE_PROCESS, \
         TL_COLUMN(U32, gc.phase), TL_COLUMN(U32, gc.generation)) \
    KIND(TL_EVENT_HEAP_SIZE, TL_REACH_START, TL_SCOPE_PROCESS, \
         TL_COLUMN(DELTA, heap.reserved), TL_COLUMN(DELTA, heap.used)) \
    KIND(TL_EVENT_IO, TL_REACH_START, TL_SCOPE_THREAD, \
         TL_COLUMN(U32, io.operation), TL_COLUMN(U64, io.bytes), TL_COLUMN(U32, io.error), \
         TL_COLUMN(TEXT, io.path)) \
    KIND(TL_EVENT_FILE, TL_REACH_ALWAYS, TL_SCOPE_BOOKKEEPING, \
         TL_COLUMN(TEXT, file.path), TL_COLUMN(U64, file.offset), TL_COLUMN(BYTES, file.data)) \
    KIND(TL_EVENT_EXIT, TL_REACH_START, TL_SCOPE_BOOKKEEPING, TL_COLUMN(U32, exit_status)) \
    KIND(TL_EVENT_SOURCE_FRAME, TL_REACH_ALWAYS, TL_SCOPE_BOOKKEEPING, \
         TL_COLUMN(U32, source.big_endian), TL_COLUMN(BYTES, source.frame), TL_COLUMN(BYTES, source.links)) \
    KIND(TL_EVENT_WAIT, TL_REACH_DURATION, TL_SCOPE_THREAD, \
         TL_COLUMN(U32, wait.kind), TL_COLUMN(U32, wait.outcome), TL_COLUMN(U32, wait.flags), \
         TL_REFERENCE(STACK, wait.stack), TL_COLUMN(DELTA, wait.key), TL_COLUMN(TEXT, wait.name), \
         TL_REFERENCE(THREAD, wait.waker), TL_COLUMN(U64, wait.late)) \
    KIND(TL_EVENT_WAKE, TL_REACH_START, TL_SCOPE_THREAD, \
         TL_COLUMN(U32, wake.kind), TL_COLUMN(U32, wake.flags), TL_COLUMN(DELTA, wake.key), \
         TL_REFERENCE(STACK, wake.stack), TL_REFERENCE(THREAD, wake.woken), TL_COLUMN(U64, wake.held)) \
    KIND(TL_EVENT_CONTENTION, TL_REACH_DURATION, TL_SCOPE_THREAD, \
         TL_COLUMN(U32, contention.kind), TL_COLUMN(U32, contention.cpu), TL_COLUMN(U32, contention.share), \
         TL_COLUMN(U32, contention.pid), TL_COLUMN(TEXT, contention.name), TL_COLUMN(U64, contention.slack))
// clang-format on

#define TL_KIND_NAME(name, ...) name,
enum tl_event_kind { TL_EVENT_TABLE(TL_KIND_NAME) TL_EVENT_KINDS };

/* A set of kinds is a uint32_t with a bit for each. */
#define TL_EVENT_BIT(kind) (1U << (kind))
#define TL_ALL_EVENTS (TL_EVENT_BIT(TL_EVENT_KINDS) - 1)
_Static_assert(TL_EVENT_KINDS < 32, "a set of kinds no longer fits its type");

#define TL_KIND_IF_BOOKKEEPING(name, reach, scope, ...)                                                      \
    | (uint32_t)((scope) == TL_SCOPE_BOOKKEEPING) << (name)
enum { TL_BOOKKEEPING_EVENTS = 0 TL_EVENT_TABLE(TL_KIND_IF_BOOKKEEPING) };

/* For an output that must decide on every kind: stops the build until a new one is in one of the two sets. */
#define TL_DECIDE_EVERY_EVENT(shown, left_out)                                                               \
    _Static_assert(((shown) | (left_out) | TL_BOOKKEEPING_EVENTS) == TL_ALL_EVENTS,                          \
                   "a kind of event is neither shown nor left out here")

#endif
