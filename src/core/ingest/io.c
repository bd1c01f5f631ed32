#include "core/ingest/io.h"

#include "core/base/compiler.h"
#include "core/format/tick/events.h"
#include "core/ring/io_records.h"

#include <string.h>

enum { MOST_OPEN = 8, LINK_SIZE = 240 };

/* The calls that a thread has begun and not ended, oldest first. */
struct tl_open_io {
    size_t count;
    struct open_call {
        enum tl_io_operation operation;
        uint64_t time, frame;
        char link[LINK_SIZE];
    } calls[MOST_OPEN];
};

/* Pipes, sockets and terminals are named by their kind. The kernel numbers each, and a server has thousands.
 */
static const char *path_of(const char *link) {
    static const struct {
        const char *prefix, *name;
    } kinds[] = {{"pipe:", "[pipe]"},         {"socket:", "[socket]"},    {"/dev/pts/", "[terminal]"},
                 {"/dev/ptmx", "[terminal]"}, {"/dev/tty", "[terminal]"}, {"/dev/console", "[terminal]"},
                 {"anon_inode:", NULL}};
    for (size_t i = 0; i < TL_COUNT(kinds); i++) {
        size_t size = strlen(kinds[i].prefix);
        if (strncmp(link, kinds[i].prefix, size) == 0) return kinds[i].name ? kinds[i].name : link + size;
    }
    return link;
}

static void write_unfinished(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                             const struct open_call *call) {
    struct tl_event event = {TL_EVENT_IO, thread->process->id, thread->id, call->time,
                             .io = {call->operation, 0, TL_IO_UNFINISHED, path_of(call->link)}};
    tl_write_event(ingester->writer, &event);
}

static void remove_call(struct tl_open_io *open, size_t index) {
    open->count--;
    memmove(&open->calls[index], &open->calls[index + 1], (open->count - index) * sizeof *open->calls);
}

static void begin_call(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                       enum tl_io_operation operation, uint64_t time, uint64_t frame, const char *link) {
    if (!thread->open_io) thread->open_io = TL_NEW(struct tl_open_io);
    struct tl_open_io *open = thread->open_io;
    /* An open call with the same stack frame was left by a longjmp. */
    size_t left = 0;
    while (left < open->count && open->calls[left].frame != frame) left++;
    if (left == MOST_OPEN) left = 0;
    if (left < open->count) {
        write_unfinished(ingester, thread, &open->calls[left]);
        remove_call(open, left);
    }
    struct open_call *call = &open->calls[open->count++];
    call->operation = operation;
    call->time = time;
    call->frame = frame;
    size_t size = strnlen(link, sizeof call->link - 1);
    memcpy(call->link, link, size);
    call->link[size] = '\0';
}

/* Finds the call that began at `start`. A signal handler may have begun others since, and left them open.
 * NULL if the call's beginning was lost. */
static struct open_call *find_call(struct tl_open_io *open, uint64_t start) {
    for (size_t index = open ? open->count : 0; index--;)
        if (open->calls[index].time <= start) return &open->calls[index];
    return NULL;
}

bool tl_ingester_take_io(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                         struct tl_event event, uint32_t number, const uint64_t words[2], const char *link) {
    enum tl_io_operation operation = (enum tl_io_operation)(number % TL_IO_SAME_PATH);
    if (operation > TL_IO_SYNC) return false;
    if (number & TL_IO_BEGINS) {
        begin_call(ingester, thread, operation, event.time, words[0], link);
        return true;
    }
    uint64_t end = event.time;
    event.kind = TL_EVENT_IO;
    event.time = TL_MIN(words[0] - ingester->source.origin, end);
    event.duration = end - event.time;
    const struct open_call *call = number & TL_IO_ENDS ? find_call(thread->open_io, event.time) : NULL;
    if (call && number & TL_IO_SAME_PATH) link = call->link;
    event.io = (struct tl_io_event){operation, words[1], number >> 8, path_of(link)};
    tl_write_event(ingester->writer, &event);
    if (call) remove_call(thread->open_io, (size_t)(call - thread->open_io->calls));
    return true;
}

void tl_ingester_forget_io(struct tl_ingested_thread *thread) {
    tl_free(thread->open_io);
    thread->open_io = NULL;
}

void tl_ingester_end_io(struct tl_ingester *ingester, struct tl_ingested_thread *thread) {
    for (size_t i = 0; thread->open_io && i < thread->open_io->count; i++)
        write_unfinished(ingester, thread, &thread->open_io->calls[i]);
    tl_ingester_forget_io(thread);
}
