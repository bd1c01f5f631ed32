#include "output/push/pyroscope.h"

#include "core/base/files.h"
#include "core/base/intern.h"
#include "core/base/text.h"
#include "output/export/pprof.h"
#include "output/export/protobuf.h"
#include "output/push/identity.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The server's default limits. */
enum { MAX_SAMPLES = 16000, MAX_DEPTH = 1000, MAX_LABEL_NAME = 1024, MAX_LABEL_VALUE = 2048 };
enum { MAX_AGE_MINUTES = 60, MAX_LEAD_MINUTES = 10 };
enum {
    PART_BYTES = 1 << 20, /* a profile may have 4 MiB, but a burst only 2 */
    MAX_LABELS = 20,      /* of 30, which include the samples' and the server's own */
    MAX_NAMES = 100,      /* each name makes new series, of which a tenant may have 5,000 */
};
_Static_assert((int)TL_PROFILE_MAX_DEPTH <= (int)MAX_DEPTH, "the server would cut stacks silently");

/* Field numbers of push.v1.PushRequest and what it holds. */
enum { REQUEST_SERIES = 1 };
enum { SERIES_LABEL = 1, SERIES_PROFILE };
enum { LABEL_NAME = 1, LABEL_VALUE };
enum { PROFILE_BYTES = 1, PROFILE_ID };

static const uint64_t MILLISECOND = 1000000, MINUTE = 60000000000;

/* The names that Pyroscope's own clients use, where they have such a profile. */
static const char *const series_names[TL_PROFILE_KINDS] = {
    [TL_PROFILE_CPU] = "process_cpu", [TL_PROFILE_SPANS] = "spans", [TL_PROFILE_BLOCKED] = "block",
    [TL_PROFILE_HEAP] = "memory",     [TL_PROFILE_WALL] = "wall",
};

struct sending {
    const struct tl_push *push;
    char *tenant_header;     /* or NULL */
    uint64_t now_ns, end_ns; /* Unix times; profiles bear the capture's end */
    bool without_names, cut_text;
    size_t parts;          /* how many the server has accepted */
    struct tl_buffer sent; /* their series' names */
    struct tl_error *error;
};

/* Frees `text`. */
static void say(const struct tl_push *push, char *text) {
    push->tell(push->context, text);
    tl_free(text);
}

static int check_labels(const struct tl_push *push, struct tl_error *error) {
    if (push->labels.count > MAX_LABELS)
        return TL_FAIL(error, EINVAL, "Pyroscope has room for %d labels besides service, host and version",
                       MAX_LABELS - TL_FIXED_LABELS);
    TL_EACH (label, &push->labels) {
        const char *key = label->key;
        if (!strcmp(key, "service_name"))
            return TL_FAIL(error, EINVAL, "service_name is set by --label service=NAME");
        if (tl_starts_with(key, "__") || !strcmp(key, "process") || !strcmp(key, "thread") ||
            !strcmp(key, "state"))
            return TL_FAIL(error, EINVAL, "the label %.80s is reserved; choose another name", key);
        if (strlen(key) > MAX_LABEL_NAME || strlen(label->value) > MAX_LABEL_VALUE)
            return TL_FAIL(
                error, EINVAL,
                "the label %.80s is too long; Pyroscope takes %d bytes in a name and %d in a value", key,
                MAX_LABEL_NAME, MAX_LABEL_VALUE);
    }
    return 0;
}

static int take_tenant(struct sending *sending) {
    const char *tenant = getenv("TICKLINE_PYROSCOPE_TENANT");
    if (!tenant || !*tenant) return 0;
    for (const char *at = tenant; *at; at++)
        if (*at <= ' ' || *at > '~')
            return TL_FAIL(sending->error, EINVAL,
                           "TICKLINE_PYROSCOPE_TENANT must be ASCII, with no spaces or control characters");
    sending->tenant_header = tl_format("X-Scope-OrgID: %s", tenant);
    return 0;
}

static bool has_too_many_names(const struct tl_capture *capture) {
    struct tl_intern names = {0};
    TL_EACH (thread, &tl_capture_catalog(capture)->threads) {
        const char *process = tl_capture_process(capture, thread->process)->name;
        tl_intern(&names, (struct tl_key){.texts = {tl_key_text(process), tl_key_text(thread->name)}});
    }
    bool too_many = names.count > MAX_NAMES;
    tl_intern_release(&names);
    return too_many;
}

static void put_label(struct tl_buffer *out, const char *name, const char *value) {
    if (!*value) return;
    size_t start = tl_proto_open(out, SERIES_LABEL);
    tl_proto_text(out, LABEL_NAME, name);
    tl_proto_text(out, LABEL_VALUE, value);
    tl_proto_close(out, start);
}

/* A UUID, made from the capture's id. */
static void put_id(struct tl_buffer *out, const struct sending *sending) {
    const struct tl_file_header *header = tl_capture_header(sending->push->capture);
    uint64_t high = tl_fingerprint(0, header->id, sizeof header->id);
    uint64_t low = tl_fingerprint(high, &sending->parts, sizeof sending->parts);
    char *id = tl_format("%08" PRIx64 "-%04" PRIx64 "-8%03" PRIx64 "-8%03" PRIx64 "-%012" PRIx64, high >> 32,
                         high >> 16 & 0xffff, high & 0xfff, low >> 52, low & 0xffffffffffff);
    tl_proto_text(out, PROFILE_ID, id);
    tl_free(id);
}

static int put_part(struct tl_buffer *out, const struct sending *sending, const struct tl_profile *profile,
                    size_t number, struct tl_pprof_progress *progress) {
    /* The server takes profiles of one series and one millisecond for copies of each other. */
    struct tl_pprof_options options = {.without_ids = true,
                                       .without_names = sending->without_names,
                                       .max_text = MAX_LABEL_VALUE,
                                       .max_samples = MAX_SAMPLES,
                                       .enough_bytes = PART_BYTES,
                                       .delay_ns = number * MILLISECOND};
    int fd = tl_scratch_file();
    int status = fd < 0 ? fd : tl_export_pprof(profile, &options, progress, fd);
    size_t start = tl_proto_open(out, PROFILE_BYTES);
    for (ssize_t size = 1, offset = 0; !status && size; offset += size) {
        size = pread(fd, tl_buffer_reserve(out, PART_BYTES), PART_BYTES, offset);
        if (size < 0)
            status = -errno;
        else
            out->size += (size_t)size;
    }
    tl_proto_close(out, start);
    if (fd >= 0) close(fd);
    if (!status) return 0;
    return TL_FAIL(sending->error, -status, "no file can be written in %s: %s", tl_scratch_directory(),
                   strerror(-status));
}

static int send_part(struct sending *sending, const struct tl_profile *profile, const char *name,
                     size_t number, struct tl_pprof_progress *progress) {
    const struct tl_push *push = sending->push;
    struct tl_buffer body = {0};
    size_t series = tl_proto_open(&body, REQUEST_SERIES);
    put_label(&body, "__name__", name);
    put_label(&body, "__delta__", "false"); /* or it subtracts one heap profile from the next */
    TL_EACH (label, &push->labels)
        put_label(&body, label == &push->labels.items[TL_LABEL_SERVICE] ? "service_name" : label->key,
                  label->value);
    size_t start = tl_proto_open(&body, SERIES_PROFILE);
    int status = put_part(&body, sending, profile, number, progress);
    put_id(&body, sending);
    tl_proto_close(&body, start);
    tl_proto_close(&body, series);
    const char *headers[] = {"Content-Type: application/proto", sending->tenant_header, NULL};
    struct tl_http_request request = {
        .path = "/push.v1.PusherService/Push", .headers = headers, .body = body.bytes, .size = body.size};
    if (!status) status = tl_http_post(push->http, &request, sending->error);
    sending->parts += !status;
    tl_buffer_release(&body);
    return status;
}

static int send_kind(struct sending *sending, enum tl_profile_kind kind) {
    const struct tl_push *push = sending->push;
    const char *name = series_names[kind];
    bool has_both = tl_flame_has_weight(push->capture, TL_FLAME_SAMPLES) &&
                    tl_flame_has_weight(push->capture, TL_FLAME_BLOCKED);
    struct tl_profile profile;
    if ((kind == TL_PROFILE_WALL && !has_both) ||
        tl_profile_of(push->capture, push->selection, kind, &profile, NULL))
        return 0;
    TL_EACH (text, &profile.warnings.texts) say(push, tl_format("%s: %s", name, *text));
    profile.start_unix_ns = sending->end_ns;
    struct tl_pprof_progress progress = {0};
    int status = 0;
    for (size_t number = 0; !status && progress.next_sample < profile.samples.count; number++)
        status = send_part(sending, &profile, name, number, &progress);
    sending->cut_text |= progress.cut_text;
    if (sending->sent.size) tl_put(&sending->sent, ", ", 2);
    tl_put_chars(&sending->sent, name);
    tl_profile_release(&profile);
    return status;
}

static void set_times(struct sending *sending) {
    const struct tl_capture *capture = sending->push->capture;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    sending->now_ns = (uint64_t)now.tv_sec * 1000 * MILLISECOND + (uint64_t)now.tv_nsec;
    uint64_t start = tl_capture_header(capture)->start_unix_ns;
    sending->end_ns = start ? start + tl_capture_ns(capture, tl_capture_length(capture)) : sending->now_ns;
    if (!start)
        say(sending->push, tl_strdup("the capture has no date, so its profiles bear the present time"));
}

/* The server's age limit can be raised, so only the server knows whether a capture is too old. */
static void explain_failure(const struct sending *sending) {
    uint64_t now = sending->now_ns, end = sending->end_ns;
    if (sending->parts)
        say(sending->push,
            tl_format("Pyroscope took %zu of the requests; pushing again may count those twice",
                      sending->parts));
    if (now > end && (now - end) / MINUTE >= MAX_AGE_MINUTES)
        say(sending->push,
            tl_format("the capture ended %" PRIu64 " minutes ago, and Pyroscope refuses what is "
                      "over an hour old unless its -validation.reject-older-than is raised",
                      (now - end) / MINUTE));
    if (end > now && (end - now) / MINUTE >= MAX_LEAD_MINUTES)
        say(sending->push,
            tl_format("the capture ends %" PRIu64 " minutes from now, and Pyroscope allows %d; "
                      "check the clocks",
                      (end - now) / MINUTE, MAX_LEAD_MINUTES));
}

int tl_push_pyroscope(const struct tl_push *push, struct tl_error *error) {
    struct sending sending = {push, .without_names = has_too_many_names(push->capture), .error = error};
    int status = check_labels(push, error);
    if (!status) status = take_tenant(&sending);
    if (status) return status;
    set_times(&sending);
    if (sending.without_names)
        say(push,
            tl_format("threads have over %d names, so samples get no thread or process label", MAX_NAMES));
    for (enum tl_profile_kind kind = 0; !status && kind < TL_PROFILE_KINDS; kind++)
        status = send_kind(&sending, kind);
    if (sending.cut_text) say(push, tl_format("some names were cut to %d bytes", MAX_LABEL_VALUE));
    if (status)
        explain_failure(&sending);
    else if (!sending.parts)
        status = TL_FAIL(error, ENODATA, "the capture has no samples, spans, waits or allocations");
    else
        say(push, tl_format("pushed %.*s in %zu request%s", (int)sending.sent.size, sending.sent.bytes,
                            sending.parts, sending.parts == 1 ? "" : "s"));
    tl_buffer_release(&sending.sent);
    tl_free(sending.tenant_header);
    return status;
}
