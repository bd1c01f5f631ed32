#include "recorder/recording/run_options.h"

#include "core/base/cpu.h"
#include "core/protocol/plan.h"
#include "core/ring/reader.h"
#include "recorder/sources/perf/perf.h"
#include "recorder/system/sandbox.h"

#include <errno.h>
#include <sys/auxv.h>

enum { LONGEST_SLEEP_MS = 50 };

void tl_run_options_complete(struct tl_run_options *options) {
    /* The budget must not switch off a hook that a trigger depends on. */
    const struct tl_flight_options *flight = &options->flight;
    for (size_t i = 0; options->budget_percent > 0 && i < flight->trigger_count; i++)
        tl_wanted_add_trigger(options->values, flight->triggers[i].text, flight->triggers[i].name_size);
    if (!tl_filter_wants_any(options->filter) && !options->wraps) options->filter = NULL;
    /* Waits are worth an agent of their own at launch, but not a stop of a running process. */
    if (options->sample_hz && (options->filter || !options->pid)) options->wraps |= TL_WRAP_WAITS;
}

int tl_run_open_output(const struct tl_run_options *options, struct tl_output *output,
                       struct tl_error *error) {
    int result = tl_capture_file_open(output, options->output, error);
    if (result || !options->flight.keep_ns) return result;
    /* Each save is a file of its own. */
    tl_output_close_file(output);
    if (output->folder >= 0) return 0;
    return TL_FAIL(error, EINVAL,
                   "--keep and --trigger replace the capture at each save, so -o must be a regular file");
}

/* An earlier capture stays until a flight recorder's first save. */
int tl_run_publish(const struct tl_run_options *options, struct tl_output *output, struct tl_error *error) {
    return options->flight.keep_ns ? 0 : tl_capture_file_publish(output, options->output, error);
}

struct tl_recording_options tl_run_recording_options(const struct tl_run_options *options,
                                                     const struct tl_arena_view *view,
                                                     const struct tl_output *output) {
    return (struct tl_recording_options){
        .view = view,
        .fd = output->fd,
        .flight = options->flight.keep_ns ? &options->flight : NULL,
        .path = options->output,
        .filter = options->filter,
        .only_waits =
            !(options->filter && tl_filter_wants_any(options->filter)) && options->wraps == TL_WRAP_WAITS,
        .command = options->command,
        .tell = options->tell,
        .pid = options->pid,
        .is_running = options->pid,
        .sample_hz = options->sample_hz,
        .whole_system = options->whole_system,
        .is_watched = options->is_watched,
        .values = options->values,
        .budget_percent = options->budget_percent,
        .runtimes = options->runtimes,
    };
}

int tl_run_make_arena(const struct tl_run_options *options, enum tl_clock clock, struct tl_arena_view *view,
                      struct tl_error *error) {
    bool drop = options->drop || options->flight.keep_ns || options->pid;
    int result = tl_sandbox_kills(TL_FOR_GUESTS) ? tl_arena_create_private(clock, view, error)
                                                 : tl_arena_create(clock, drop, view, error);
    if (result) return result;
    struct tl_arena *arena = view->arena;
    arena->may_copy_memory = !tl_sandbox_kills(TL_FOR_COPYING);
    arena->may_use_barriers = !tl_sandbox_kills(TL_FOR_BARRIERS);
    arena->may_describe_descriptors = !tl_sandbox_kills(TL_FOR_DESCRIPTORS);
    arena->can_read_thread_pointer = !(TL_THREAD_POINTER_CAPS & ~getauxval(AT_HWCAP2));
    arena->wraps = options->wraps;
    arena->meters = options->meters;
    arena->has_budget = options->budget_percent > 0;
    return 0;
}

struct tl_perf *tl_run_open_perf(const struct tl_run_options *options, uint32_t pid) {
    if (!options->sample_hz) return NULL;
    return tl_perf_open(&(struct tl_perf_options){pid, TL_NS_PER_S / options->sample_hz,
                                                  options->whole_system, options->pid});
}

uint64_t tl_run_deadline(const struct tl_run_options *options) {
    uint64_t start = tl_monotonic_ns();
    uint64_t duration = options->duration_ns;
    return duration && duration < UINT64_MAX - start ? start + duration : UINT64_MAX;
}

long tl_run_sleep_ms(uint64_t deadline_ns) {
    uint64_t now = tl_monotonic_ns();
    uint64_t left_ms = deadline_ns > now ? (deadline_ns - now) / TL_NS_PER_MS + 1 : 0;
    return (long)TL_MIN(left_ms, LONGEST_SLEEP_MS);
}
