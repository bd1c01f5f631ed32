#include "core/format/prof/protocol.h"

#include "core/base/compiler.h"

#include <errno.h>
#include <string.h>

enum { PREFIX = 5 };

static const uint32_t magic = TL_PROF_MAGIC;

/* No member of the message's union has padding between its fields, so payloads are copied whole. */
static size_t payload_size(uint8_t type) {
    static const uint8_t sizes[] = {
        [TL_PROF_CAPTURE] = 4,     [TL_PROF_GREETING] = 3,    [TL_PROF_DESCRIPTORS] = 4,
        [TL_PROF_SET_STATUS] = 5,  [TL_PROF_SET_TRACING] = 1, [TL_PROF_SET_LOW_PRIORITY] = 1,
        [TL_PROF_FRAME_TIMES] = 8,
    };
    return type < TL_COUNT(sizes) ? sizes[type] : 0;
}

int tl_prof_parse_message(const void *bytes, size_t size, struct tl_prof_message *message) {
    if (size && memcmp(bytes, &magic, TL_MIN(size, sizeof magic)) != 0) return -EPROTO;
    if (size < PREFIX) return 0;
    uint8_t type = ((const uint8_t *)bytes)[sizeof magic];
    size_t payload = payload_size(type);
    if (size < PREFIX + payload) return 0;
    *message = (struct tl_prof_message){.type = type};
    memcpy(&message->frame_times, (const uint8_t *)bytes + PREFIX, payload);
    return (int)(PREFIX + payload);
}

size_t tl_prof_encode_message(const struct tl_prof_message *message, uint8_t out[TL_PROF_MAX_MESSAGE]) {
    size_t payload = payload_size(message->type);
    memcpy(out, &magic, sizeof magic);
    out[sizeof magic] = message->type;
    memcpy(out + PREFIX, &message->frame_times, payload);
    return PREFIX + payload;
}
