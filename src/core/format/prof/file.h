/* The parts of an easy_profiler file: its header, descriptors, threads and bookmarks. Versions 1.0 to 2.1 are
 * read, and 2.1 is written. Text and data that would overflow a record are cut. */
#ifndef TL_CORE_FORMAT_PROF_FILE_H
#define TL_CORE_FORMAT_PROF_FILE_H

#include "core/base/buffer.h"
#include "core/base/cursor.h"

#define TL_PROF_VERSION(major, minor, patch) ((uint32_t)(major) << 24 | (minor) << 16 | (patch))

enum {
    TL_PROF_SIGNATURE = 0x45617379,
    TL_PROF_HEADER_SIZE = 72, /* older ones are shorter */
    TL_PROF_MAX_TEXT = 32000,
    TL_PROF_MAX_DATA = 65496, /* a multiple of every type's size */
};

#define TL_PROF_DEFAULT_COLOUR 0xffffecb3U
/* In a capture, a bookmark is an instant of this name on no thread. */
#define TL_PROF_BOOKMARK_NAME "bookmark"

struct tl_prof_header {
    uint32_t version;
    uint64_t pid;
    int64_t frequency; /* 0 if times are nanoseconds */
    uint64_t begin, end;
    uint64_t record_bytes, descriptor_bytes;
    uint32_t records, descriptors;
    uint32_t threads; /* from version 2.1 on, as is `bookmarks` */
    uint16_t bookmarks;
};

enum tl_prof_type { TL_PROF_EVENT, TL_PROF_BLOCK, TL_PROF_VALUE };

struct tl_prof_descriptor {
    uint32_t id, line;
    uint32_t colour; /* 0 is written as the default */
    uint8_t type;    /* a tl_prof_type */
    uint8_t status;  /* the same numbers as a tickline_status */
    const char *name, *file;
};

/* A block, an event or a value; its descriptor says which. */
struct tl_prof_record {
    uint64_t begin, end;
    uint32_t descriptor;
    const char *name; /* made at run time, or "" */
    struct tl_prof_value {
        uint8_t type; /* the same numbers as a tl_value_type, up to the string */
        bool is_array;
        uint64_t id;
        const void *data;
        size_t size;
    } value;
};

struct tl_prof_switch {
    uint64_t begin, end, next_tid;
    const char *next_name;
};

struct tl_prof_bookmark {
    uint64_t ns;
    uint32_t colour;
    const char *text;
};

void tl_prof_put_header(struct tl_buffer *out, const struct tl_prof_header *header);
/* Appends a thread's header. The caller appends the number of its context switches next. */
void tl_prof_put_thread(struct tl_buffer *out, uint64_t tid, const char *name);
/* Each appends a record with its size prefix, and returns the bytes to add to the header's total. */
size_t tl_prof_put_descriptor(struct tl_buffer *out, const struct tl_prof_descriptor *descriptor);
size_t tl_prof_put_record(struct tl_buffer *out, const struct tl_prof_record *record, bool is_value);
size_t tl_prof_put_switch(struct tl_buffer *out, const struct tl_prof_switch *wait);
size_t tl_prof_put_bookmark(struct tl_buffer *out, const struct tl_prof_bookmark *bookmark);

/* The data of the protocol's TL_PROF_DESCRIPTORS message. */
void tl_prof_put_descriptor_list(struct tl_buffer *out, const struct tl_prof_descriptor *descriptors,
                                 uint32_t count);

/* These fail the cursor if the bytes are malformed. Text points into the bytes. The caller has already read a
 * record's size prefix. */
struct tl_prof_header tl_prof_take_header(struct tl_cursor *in);
struct tl_prof_descriptor tl_prof_take_descriptor(struct tl_cursor *in);
struct tl_prof_record tl_prof_take_record(struct tl_cursor *in);
/* Reads the rest of a value's record, after tl_prof_take_record. */
struct tl_prof_value tl_prof_take_value(struct tl_cursor *in);
struct tl_prof_switch tl_prof_take_switch(struct tl_cursor *in, uint32_t version);
struct tl_prof_bookmark tl_prof_take_bookmark(struct tl_cursor *in);

static inline size_t tl_prof_tid_size(uint32_t version) {
    return version < TL_PROF_VERSION(1, 3, 0) ? 4 : 8;
}

/* Converts the file's ticks to nanoseconds exactly, saturating at INT64_MAX. */
uint64_t tl_prof_ns(const struct tl_prof_header *header, uint64_t ticks);

#endif
