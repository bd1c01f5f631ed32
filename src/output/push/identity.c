#include "output/push/identity.h"

#include "core/format/tick/chunk.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* FNV-1a. */
uint64_t tl_fingerprint(uint64_t seed, const void *bytes, size_t size) {
    uint64_t hash = seed ^ 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

int tl_identify(const struct tl_capture *capture, const char *path, struct tl_identity *identity,
                struct tl_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) return TL_FAIL(error, errno, "cannot open %s: %s", path, strerror(errno));
    const struct tl_file_header *header = tl_capture_header(capture);
    uint8_t bytes[1 << 16];
    size_t size = fread(bytes, 1, sizeof bytes, file);
    bool has_id = size >= sizeof *header && memcmp(bytes, header, sizeof *header) == 0 && header->version;
    uint64_t hashes[2] = {0};
    for (; size; size = fread(bytes, 1, sizeof bytes, file)) {
        hashes[0] = tl_fingerprint(hashes[0], bytes, size);
        if (!has_id) hashes[1] = tl_fingerprint(hashes[1] ^ __builtin_bswap64(hashes[0]), bytes, size);
    }
    bool failed = ferror(file);
    fclose(file);
    if (failed) return TL_FAIL(error, EIO, "cannot read %s", path);

    const uint8_t *id = has_id ? header->id : (const uint8_t *)hashes;
    for (size_t i = 0; i < sizeof header->id; i++) snprintf(identity->capture + 2 * i, 3, "%02x", id[i]);
    /* The file may have grown since the capture was opened, and a converted one is dated by its file. */
    uint64_t state[] = {tl_capture_length(capture), header->start_unix_ns};
    identity->revision =
        tl_fingerprint(tl_fingerprint(hashes[0], state, sizeof state), TL_VERSION, sizeof TL_VERSION);
    return 0;
}
