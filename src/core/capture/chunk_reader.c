#include "core/base/crc32c.h"
#include "core/base/search.h"
#include "core/capture/state.h"

#include <errno.h>
#include <unistd.h>

static struct tl_chunk *first_not_before(const struct tl_capture *capture, uint64_t kind, uint64_t thread) {
    struct tl_chunk *all = capture->chunks.items;
    return all + TL_FIRST_WHERE(i, capture->chunks.count,
                                all[i].entry.kind == kind ? all[i].entry.thread >= thread
                                                          : all[i].entry.kind > kind);
}

struct tl_chunk_run tl_capture_chunks(const struct tl_capture *capture, uint32_t kind) {
    return (struct tl_chunk_run){first_not_before(capture, kind, 0),
                                 first_not_before(capture, kind, UINT64_MAX)};
}

struct tl_chunk_run tl_capture_thread_chunks(const struct tl_capture *capture, uint32_t kind,
                                             uint32_t thread) {
    return (struct tl_chunk_run){first_not_before(capture, kind, thread),
                                 first_not_before(capture, kind, (uint64_t)thread + 1)};
}

/* The file is read and not mapped, since one that shrank would then kill the reader. */
bool tl_capture_read(const struct tl_capture *capture, uint64_t offset, void *bytes, size_t size) {
    if (offset > capture->size || size > capture->size - offset) return false;
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(capture->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return false;
        done += (size_t)got;
    }
    return true;
}

static bool read_header(const struct tl_capture *capture, uint64_t offset, struct tl_chunk_header *header) {
    return tl_capture_read(capture, offset, header, sizeof *header) &&
           memcmp(header->marker, TL_CHUNK_MARKER, sizeof header->marker) == 0 &&
           header->checksum == tl_chunk_header_checksum(header) && header->size < TL_MAX_PAYLOAD;
}

bool tl_capture_read_entry(const struct tl_capture *capture, uint64_t offset, struct tl_chunk_entry *entry) {
    struct tl_chunk_header header;
    if (!read_header(capture, offset, &header)) return false;
    *entry = (struct tl_chunk_entry){offset,        header.kind,  header.flags, header.size,
                                     header.thread, header.first, header.last};
    return true;
}

static bool agrees(const struct tl_chunk_header *header, const struct tl_chunk_entry *entry) {
    return header->kind == entry->kind && header->size == entry->size && header->thread == entry->thread &&
           header->first == entry->first && header->last == entry->last;
}

struct tl_cursor tl_capture_read_chunk(const struct tl_capture *capture, struct tl_chunk *chunk,
                                       struct tl_buffer *storage) {
    const struct tl_chunk_entry *entry = &chunk->entry;
    struct tl_chunk_header header;
    storage->size = 0;
    if (read_header(capture, entry->offset, &header) && agrees(&header, entry)) {
        uint8_t *payload = tl_buffer_reserve(storage, entry->size);
        if (tl_capture_read(capture, entry->offset + sizeof header, payload, entry->size) &&
            tl_crc32c(payload, entry->size) == header.payload_checksum)
            return tl_cursor_over(payload, entry->size);
    }
    chunk->damaged = true;
    return (struct tl_cursor){.failed = true};
}
