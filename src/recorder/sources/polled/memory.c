#include "recorder/sources/polled/memory.h"

#include "core/ring/reader.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KIB = 1024, FORKED_WITHOUT_EXEC = 0x40 };
/* The kernel keeps a peak by sums that lag. */
enum { LEAST_PEAK = 512 * KIB };

/* That of a child of ours that has ended, over all its images and the children that it waited for; else 0. */
static int64_t final_peak(uint32_t pid) {
    siginfo_t info = {0};
    struct rusage usage = {0};
    syscall(SYS_waitid, P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT, &usage);
    return info.si_pid ? usage.ru_maxrss * KIB : 0;
}

/* Its pages are gone, so ours can no longer be counted. */
static struct tl_memory_reading read_ended(struct tl_memory_reader *reader, const struct tl_arena_view *view,
                                           uint32_t pid, const struct tl_proc_stat *stat) {
    int64_t faults = stat->fields[TL_STAT_MINOR_FAULTS];
    struct tl_memory_reading reading = {.lacks_peak =
                                            (faults - reader->raw_faults) * getpagesize() > LEAST_PEAK};
    bool has_had_guests = view && (view->arena->programs_started || view->arena->rings_claimed);
    if (has_had_guests && !reader->footprint.is_settled)
        return (struct tl_memory_reading){.lacks_peak = true};
    struct tl_own_use ours = tl_footprint_at_most(&reader->footprint, view);
    reading.faults = TL_MAX(faults - reader->earlier_faults - ours.faults, 1);
    int64_t peak = final_peak(pid);
    if (peak && peak <= reader->raw_peak + LEAST_PEAK) {
        reading.lacks_peak = false;
    } else if (peak > reader->raw_peak_ever + LEAST_PEAK && !stat->fields[TL_STAT_CHILDRENS_FAULTS]) {
        reading.peak = TL_MAX(peak - ours.bytes, 0);
        reading.lacks_peak = false;
    }
    return reading;
}

static void follow_exec(struct tl_memory_reader *reader, const struct tl_proc_stat *stat) {
    int64_t code_start = stat->fields[TL_STAT_CODE_START], stack_start = stat->fields[TL_STAT_STACK_START];
    /* The kernel hides both from those who may not trace it. */
    if (!stack_start || (code_start == reader->code_start && stack_start == reader->stack_start)) return;
    reader->code_start = code_start;
    reader->stack_start = stack_start;
    reader->earlier_faults += reader->footprint.use.faults;
    reader->raw_peak = 0;
    tl_footprint_reset(&reader->footprint);
}

struct tl_memory_reading tl_read_memory(struct tl_memory_reader *reader, const struct tl_arena_view *view,
                                        uint32_t pid, const struct tl_proc_stat *stat) {
    int64_t faults = stat->fields[TL_STAT_MINOR_FAULTS], pages = stat->fields[TL_STAT_RESIDENT_PAGES];
    if (pages && faults == reader->raw_faults && pages == reader->raw_pages)
        return (struct tl_memory_reading){0};
    uint32_t tid = pages ? pid : tl_proc_live_thread(pid);
    struct tl_memory_status status = tl_memory_status_of(tid);
    if (!status.resident) return read_ended(reader, view, pid, stat);
    follow_exec(reader, stat);

    struct tl_footprint *footprint = &reader->footprint;
    uint64_t released_bytes = footprint->released_bytes;
    if (footprint->is_guest || (view && tl_arena_has_guests(view))) {
        struct tl_footprint_subject subject = {view, tid, stat->fields[TL_STAT_FLAGS] & FORKED_WITHOUT_EXEC,
                                               status};
        if (!tl_footprint_count(footprint, &subject)) return (struct tl_memory_reading){.is_put_off = true};
    }
    /* Ours grew while they were counted, so the figure errs on the low side. */
    struct tl_memory_reading reading = {TL_MAX(faults - reader->earlier_faults - footprint->use.faults, 1),
                                        .resident = TL_MAX(status.resident - footprint->use.bytes, 0)};
    /* A peak during the placing of hooks is ours. */
    if (status.peak > TL_MAX(reader->raw_peak, status.resident + LEAST_PEAK) &&
        released_bytes == footprint->released_bytes)
        reading.peak = TL_MAX(status.peak - footprint->use.bytes, 0);
    reader->raw_peak = status.peak;
    reader->raw_peak_ever = TL_MAX(reader->raw_peak_ever, status.peak);
    /* A copy of the recorder may yet touch all that the recorder has. */
    if (!view) reader->raw_peak_ever = tl_memory_status_of((uint32_t)getpid()).peak;
    reader->raw_faults = faults;
    reader->raw_pages = pages;
    return reading;
}

void tl_memory_reader_release(struct tl_memory_reader *reader) {
    tl_footprint_reset(&reader->footprint);
}
