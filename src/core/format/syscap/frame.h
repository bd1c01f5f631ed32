/* Sysprof's capture format: a header, then frames. Its collector's rings hold the same frames. Either byte
 * order is read; little endian is written. Times are CLOCK_MONOTONIC's. */
#ifndef TL_CORE_FORMAT_SYSCAP_FRAME_H
#define TL_CORE_FORMAT_SYSCAP_FRAME_H

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/format/tick/events.h"

#define TL_SYSCAP_MAGIC 0xFDCA975EU
#define TL_SYSCAP_FIRST_JIT_ADDRESS 0xE000000000000001ULL
/* A marker in a stack is not a call: it says whether the addresses after it are the kernel's or the
 * user's. */
#define TL_SYSCAP_KERNEL_MARKER ((uint64_t)-128)
#define TL_SYSCAP_USER_MARKER ((uint64_t)-512)
#define TL_SYSCAP_LOWEST_MARKER ((uint64_t)-4095)
/* The embedded file that names addresses: records, a blank one, then strings. */
#define TL_SYSCAP_SYMBOLS "__symbols__"

enum {
    TL_SYSCAP_HEADER_SIZE = 256,
    TL_SYSCAP_MIN_FRAME = 24,
    TL_SYSCAP_MAX_FRAME = 65528,
    TL_SYSCAP_MAX_DEPTH = 8000, /* so many addresses fit in any frame */
    TL_SYSCAP_GROUP_SLOTS = 8,
    TL_SYSCAP_SYMBOL_SIZE = 32,
};

enum tl_syscap_type {
    TL_SYSCAP_TIMESTAMP = 1, /* or an index, which is longer */
    TL_SYSCAP_SAMPLE,
    TL_SYSCAP_MAP,
    TL_SYSCAP_PROCESS,
    TL_SYSCAP_FORK,
    TL_SYSCAP_EXIT,
    TL_SYSCAP_JIT_MAP,
    TL_SYSCAP_COUNTERS,
    TL_SYSCAP_COUNTER_SET,
    TL_SYSCAP_MARK,
    TL_SYSCAP_METADATA,
    TL_SYSCAP_LOG,
    TL_SYSCAP_FILE,
    TL_SYSCAP_ALLOCATION,
    TL_SYSCAP_OVERLAY,
    TL_SYSCAP_TRACE,
    TL_SYSCAP_DBUS,
    TL_SYSCAP_THREAD_ENDED = 255, /* only in a ring */
};

struct tl_syscap_header {
    bool big_endian;
    uint64_t start_unix_ns; /* 0 if unknown */
    int64_t start, end;
};

/* A name has a fixed field in the file, and here one byte more for a NUL that the file may lack. */
struct tl_syscap_frame {
    enum tl_syscap_type type; /* may hold any value */
    bool big_endian;
    int16_t cpu; /* -1 if unknown */
    int32_t pid; /* -1 if none */
    int32_t tid; /* of a sample, allocation or trace; the child of a fork */
    int64_t time;
    struct tl_bytes whole; /* all the frame's bytes, as they were read */
    /* A map's path, a command line, a message, a metadata value or an overlay's source. */
    const char *text;
    /* Addresses, JIT names, counters, groups of readings, or bytes of a file or D-Bus message. */
    uint32_t count;
    struct tl_cursor items;
    union {
        struct {
            uint64_t start, end, offset, inode;
            const char *build_id;
        } map;
        struct {
            int64_t duration;
            char group[25], name[41];
        } mark;
        struct {
            enum tl_severity severity;
            char domain[33];
        } log;
        struct {
            bool is_last;
            char path[257];
        } file;
        struct {
            uint64_t address, size; /* a size of 0 frees */
        } allocation;
        struct {
            uint8_t layer;
            const char *destination;
        } overlay;
        struct {
            uint16_t bus, flags;
        } dbus;
        char key[41];
        bool entering; /* of a trace */
    };
};

struct tl_syscap_counter {
    char category[33], name[33], description[53];
    uint32_t id;
    enum tl_counter_type type;
    union tl_number initial;
};

struct tl_syscap_reading {
    uint32_t id;
    const uint8_t *raw; /* eight bytes, in the frame's order */
    union tl_number value;
};

struct tl_syscap_jit_name {
    uint64_t address;
    const char *name;
};

/* Reading, in decode.c. */
uint64_t tl_syscap_take(struct tl_cursor *bytes, size_t size, bool big_endian);
struct tl_syscap_header tl_syscap_take_header(struct tl_cursor *bytes);
/* Reads a frame's length from its first two bytes. 0 if no frame can have that length. */
size_t tl_syscap_frame_size(const uint8_t *bytes, bool big_endian);
/* False if the frame's counts or strings do not fit in it. The frame borrows the bytes. */
bool tl_syscap_decode(struct tl_bytes whole, bool big_endian, struct tl_syscap_frame *frame);
uint64_t tl_syscap_address(const struct tl_syscap_frame *frame, size_t index);
struct tl_syscap_counter tl_syscap_counter(const struct tl_syscap_frame *frame, size_t index);
/* Gives a counter set's next reading, skipping unused slots. `slot` starts at 0. False at the end. */
bool tl_syscap_next_reading(const struct tl_syscap_frame *frame, size_t *slot,
                            struct tl_syscap_reading *reading);
struct tl_syscap_jit_name tl_syscap_take_jit_name(struct tl_cursor *items, bool big_endian);

/* Writing, in encode.c. Text that does not fit is cut between characters. */
void tl_syscap_put_header(struct tl_buffer *out, const struct tl_syscap_header *header);
/* `items` are little endian already, and must fit. */
void tl_syscap_put_frame(struct tl_buffer *out, const struct tl_syscap_frame *frame);
void tl_syscap_put_counter(struct tl_buffer *items, const struct tl_counter_record *counter, uint32_t id);
/* Adds the reading with this index to a set's groups. */
void tl_syscap_put_reading(struct tl_buffer *items, size_t index, uint32_t id, union tl_number value);
void tl_syscap_put_jit_name(struct tl_buffer *items, struct tl_syscap_jit_name entry);
/* Copies as much of `text` as fits a name's field. `size` is that of the `name` array, with its NUL. */
void tl_syscap_set_name(char *name, size_t size, const char *text);

#endif
