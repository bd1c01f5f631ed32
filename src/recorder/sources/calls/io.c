#include "recorder/sources/calls/io.h"

#include "core/base/text.h"

/* Pipes, sockets and terminals are named by their kind. The kernel numbers each, and a server has thousands.
 */
static const char *path_of(const struct tl_descriptor *descriptor) {
    static const struct {
        const char *prefix, *name;
    } kinds[] = {{"pipe:", "[pipe]"},        {"/dev/pts/", "[terminal]"},    {"/dev/ptmx", "[terminal]"},
                 {"/dev/tty", "[terminal]"}, {"/dev/console", "[terminal]"}, {"anon_inode:", NULL}};
    if (descriptor && descriptor->kind == TL_WAIT_SOCKET) return "[socket]";
    const char *link = descriptor && descriptor->name ? descriptor->name : "";
    for (size_t i = 0; *link && i < TL_COUNT(kinds); i++)
        if (*link == *kinds[i].prefix && tl_starts_with(link, kinds[i].prefix))
            return kinds[i].name ? kinds[i].name : link + strlen(kinds[i].prefix);
    return link;
}

void tl_write_io(struct tl_call_state *state, const struct tl_open_call *call, int32_t result) {
    if (call->op > TL_CALL_SYNC || call->began_earlier) return;
    bool has_ended = call->act.end != UINT64_MAX,
         moves_bytes = call->op != TL_CALL_PEEK && call->op != TL_CALL_SYNC;
    struct tl_event event = {TL_EVENT_IO, call->act.process, call->act.thread, call->act.start,
                             .io = {.error = !has_ended   ? TL_IO_UNFINISHED
                                             : result < 0 ? 0 - (uint32_t)result
                                                          : 0}};
    if (moves_bytes && !event.io.error) event.io.bytes = (uint32_t)result;
    /* A copy between descriptors is a read that takes no time and cannot fail, and a write. */
    if (call->op == TL_CALL_COPY && !event.io.error) {
        event.io.operation = TL_IO_READ;
        event.io.path = path_of(call->source);
        tl_call_events_add(&state->events, &event);
    }
    event.duration = has_ended ? call->act.end - call->act.start : 0;
    event.io.operation = call->op == TL_CALL_SYNC    ? TL_IO_SYNC
                         : call->op >= TL_CALL_WRITE ? TL_IO_WRITE
                                                     : TL_IO_READ;
    event.io.path = path_of(call->is_stale ? NULL : call->descriptor);
    tl_call_events_add(&state->events, &event);
}
