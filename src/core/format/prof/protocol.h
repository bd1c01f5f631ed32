/* The messages of easy_profiler's TCP protocol, for both sides. The profiled program is the server. */
#ifndef TL_CORE_FORMAT_PROF_PROTOCOL_H
#define TL_CORE_FORMAT_PROF_PROTOCOL_H

#include <stddef.h>
#include <stdint.h>

enum { TL_PROF_PORT = 28077, TL_PROF_MAGIC = 20160909, TL_PROF_MAX_MESSAGE = 13 /* bytes, without data */ };

enum tl_prof_message_type {
    TL_PROF_START = 1,
    TL_PROF_STARTED,
    TL_PROF_STOP,
    TL_PROF_CAPTURE, /* `size` bytes of a .prof file follow */
    TL_PROF_CAPTURE_END,
    TL_PROF_GREETING,
    TL_PROF_DESCRIBE,
    TL_PROF_DESCRIPTORS, /* `size` bytes follow: see tl_prof_put_descriptor_list */
    TL_PROF_DESCRIPTORS_END,
    TL_PROF_SET_STATUS,
    TL_PROF_SET_TRACING,
    TL_PROF_SET_LOW_PRIORITY,
    TL_PROF_PING,
    TL_PROF_ASK_FRAME_TIMES,
    TL_PROF_FRAME_TIMES,
};

struct tl_prof_message {
    uint8_t type; /* a tl_prof_message_type; any other counts as having no payload */
    union {
        uint32_t size;
        uint8_t flag; /* of SET_TRACING and SET_LOW_PRIORITY */
        struct {
            uint8_t enabled, tracing, low_priority;
        } greeting;
        struct {
            uint32_t descriptor;
            uint8_t status;
        } set_status;
        struct {
            uint32_t max_us, mean_us;
        } frame_times;
    };
};

/* Reads the message that `bytes` start with, but not the data that follows some. Returns its size, 0 if more
 * bytes are needed, or -EPROTO as soon as they cannot be a message. */
int tl_prof_parse_message(const void *bytes, size_t size, struct tl_prof_message *message);
/* Returns the size. */
size_t tl_prof_encode_message(const struct tl_prof_message *message, uint8_t out[TL_PROF_MAX_MESSAGE]);

#endif
