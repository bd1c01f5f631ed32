#include "recorder/sources/timers/fallback.h"

#include "core/base/text.h"
#include "recorder/sources/perf/perf.h"
#include "recorder/sources/timers/timers.h"
#include "recorder/sources/timers/waits.h"
#include "recorder/system/poller.h"

struct fallback {
    struct tl_sample_writer sample_writer;
    struct tl_timers timers;
    struct tl_waits waits;
    struct tl_poller poller;
};

static size_t poll_all(void *state) {
    struct fallback *fallback = state;
    tl_timers_take_samples(&fallback->timers, &fallback->sample_writer);
    tl_waits_poll(&fallback->waits);
    return 0;
}

static void explain(const struct tl_source_context *context, bool has_timers) {
    const char *obstacle = context->options->is_running
                               ? "CPU timers work only in a program that record starts"
                               : tl_timers_obstacle();
    char *effect =
        obstacle
            ? tl_format("there are no samples (%s)", obstacle)
            : tl_strdup(
                  has_timers
                      ? "samples come from CPU timers, at most one a kernel tick and without kernel stacks"
                      : "this program got no samples (CPU timers do not work in static, setuid or musl "
                        "programs)");
    char *refusal = tl_perf_obstacle(context->options->perf),
         *advice = tl_perf_remedy(context->options->perf);
    char *text =
        tl_format("%s, so %s, and context switches are estimated from /proc; for the full picture, %s",
                  refusal, effect, advice);
    tl_sink_lock(context->sink);
    tl_sink_warn(context->sink, text);
    tl_sink_unlock(context->sink);
    tl_free(text);
    tl_free(refusal);
    tl_free(advice);
    tl_free(effect);
}

static void *start(struct tl_source_context *context) {
    const struct tl_recording_options *options = context->options;
    if (!tl_perf_is_refused(options->perf)) return NULL;
    struct fallback *fallback = TL_NEW(struct fallback);
    fallback->sample_writer =
        (struct tl_sample_writer){.sink = context->sink, .stacks = tl_stacks_new(context->sink, options)};
    fallback->poller = (struct tl_poller){.poll = poll_all, .context = fallback};
    if (options->filter && !options->is_running && !tl_timers_obstacle()) {
        tl_timers_open(&fallback->timers, options->view, TL_NS_PER_S / options->sample_hz);
        fallback->poller.bell = &fallback->timers.samples->bell;
    }
    fallback->waits.contention_log = context->contention_log;
    tl_waits_begin(&fallback->waits, &fallback->sample_writer, options);
    explain(context, fallback->timers.samples && !options->is_static);
    return fallback;
}

static void step(void *state) {
    tl_poller_ensure_started(&((struct fallback *)state)->poller);
}

static void stop(void *state) {
    struct fallback *fallback = state;
    tl_poller_stop(&fallback->poller);
    tl_timers_take_samples(&fallback->timers, &fallback->sample_writer);
    tl_waits_end(&fallback->waits);
    tl_timers_close(&fallback->timers, fallback->sample_writer.sink);
    tl_stacks_finish(fallback->sample_writer.stacks);
    tl_map_release(&fallback->sample_writer.code_hashes);
    tl_free(fallback);
}

const struct tl_source tl_fallback_source = {.start = start, .step = step, .stop = stop};
