#include "guest/listen/prof_dump.h"

#include "core/base/attempt.h"
#include "core/base/files.h"
#include "core/base/replace.h"
#include "core/prof_export/export.h"
#include "guest/listen/switch_log.h"
#include "guest/zones/start.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <tickline/listen.h>
#include <unistd.h>

struct tl_prof_settings tl_prof_settings;

const char *tl_prof_switch_log(void) {
    const char *path = tl_prof_settings.switch_log;
    return path ? path : "/tmp/cs_profiling_info.log";
}

void tl_prof_complain(const char *format, ...) {
    if (!tl_prof_settings.is_drop_in) return;
    char line[512] = "tickline: ";
    size_t size = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + size, sizeof line - size, format, arguments);
    va_end(arguments);
    size = strlen(line);
    line[size] = '\n';
    tl_write_all(STDERR_FILENO, line, size + 1);
}

static void tell(void *context, const char *text) {
    (void)context;
    tl_prof_complain("%s", text);
}

/* The format has no place for what a capture says about its own gaps. */
static void tell_gaps(const struct tl_capture *capture, const struct tl_switch_log *log) {
    const struct tl_catalog *catalog = tl_capture_catalog(capture);
    uint64_t lost = 0;
    TL_EACH (loss, &catalog->losses) lost += loss->events;
    if (lost) tl_prof_complain("the dump lacks %" PRIu64 " events, which found no room in memory", lost);
    TL_EACH (warning, &catalog->warnings) tl_prof_complain("%s", *warning);
    if (log->bad_lines) tl_prof_complain("bad lines in %s: %" PRIu64, tl_prof_switch_log(), log->bad_lines);
}

static int64_t export_capture(const struct tl_capture *capture, int fd) {
    const struct tl_library *library = tl_library();
    /* Another thread may have enabled it again. */
    uint64_t end = tickline_is_keeping() || !library->kept_until ? tickline_now() : library->kept_until;
    struct tl_switch_log log = {.begin = library->kept_from ? library->kept_from : end, .end = end};
    if (!tl_prof_settings.skips_switch_log) tl_switch_log_read(&log, tl_prof_switch_log(), capture);
    struct tl_easy_options options = {
        .finished_frames_only = tl_prof_settings.is_drop_in,
        .begin = log.begin,
        .end = end,
        .next_switch = tl_switch_log_next,
        .tell = tell,
        .context = &log,
    };
    int64_t result = tl_export_easy(capture, fd, &options, NULL);
    tell_gaps(capture, &log);
    tl_switch_log_release(&log);
    return result;
}

struct conversion {
    int fd;
    int64_t records;
};

static int export_memory(void *context) {
    struct conversion *conversion = context;
    int native = memfd_create("tickline-dump", MFD_CLOEXEC);
    if (native < 0) return -errno;
    int result = tickline_dump_fd(native);
    if (result) {
        close(native);
        return result;
    }
    struct tl_capture *capture;
    result = tl_capture_open_fd(native, "the dump", &capture, NULL);
    if (result) return result;
    conversion->records = export_capture(capture, conversion->fd);
    return (int)TL_MIN(conversion->records, 0);
}

static int deliver_file(int fd, tl_prof_deliver *deliver, void *context) {
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED) return -errno;
    int result = deliver(context, bytes, size);
    munmap(bytes, size);
    return result;
}

int64_t tl_prof_dump(tl_prof_deliver *deliver, void *context) {
    const struct tl_library *library = tl_library();
    if (!library) return -ENOMEM;
    tickline_set_enabled(false);
    uint64_t end = library->kept_until;
    int fd = memfd_create("tickline-prof", MFD_CLOEXEC);
    if (fd < 0) return -errno;
    struct conversion conversion = {fd, 0};
    int failure = tl_attempt_alone(export_memory, &conversion);
    if (!failure) failure = deliver_file(fd, deliver, context);
    close(fd);
    if (failure) return failure;
    /* If another thread has enabled recording meanwhile, giving some events twice beats losing its new ones.
     */
    if (!tickline_is_keeping() && library->kept_until == end) tickline_clear();
    return conversion.records;
}

static int write_output(void *output, const void *bytes, size_t size) {
    int result = tl_write_all(((struct tl_output *)output)->fd, bytes, size);
    return result ? result : tl_output_publish(output);
}

int64_t tickline_dump_easy(const char *path) {
    if (!path) return -EINVAL;
    int saved = errno, cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    struct tl_output output;
    int64_t result = tl_output_open(&output, path, TL_CAPTURE_MODE);
    if (!result) result = tl_prof_dump(write_output, &output);
    int closed = tl_output_close(&output);
    pthread_setcancelstate(cancelling, NULL);
    errno = saved;
    return result >= 0 && closed ? closed : result;
}
