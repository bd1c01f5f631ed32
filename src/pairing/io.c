#include "pairing/io.h"

#include "base/compiler.h"
#include "format/tick/events.h"

#include <string.h>

/* What is no file goes by its kind. The kernel numbers each, and a server has thousands. */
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

bool tl_scribe_take_io(struct tl_scribe *scribe, struct tl_event event, uint32_t number,
                       const uint64_t words[2], const char *link) {
    if ((number & 0xff) > TL_IO_SYNC) return false;
    uint64_t end = event.time;
    event.kind = TL_EVENT_IO;
    event.time = TL_MIN(words[0] - scribe->source.origin, end);
    event.duration = end - event.time;
    event.io =
        (struct tl_io_event){(enum tl_io_operation)(number & 0xff), words[1], number >> 8, path_of(link)};
    tl_write_event(scribe->writer, &event);
    return true;
}
