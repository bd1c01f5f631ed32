#include "recorder/attach/attach.h"

#include "core/base/text.h"
#include "core/ring/reader.h"
#include "recorder/attach/linked_library.h"
#include "recorder/attach/workers.h"
#include "recorder/inject/inject.h"
#include "recorder/recording/out_of_memory.h"
#include "recorder/recording/signals.h"
#include "recorder/system/descriptors.h"
#include "recorder/system/thread_name.h"

#include <errno.h>

enum { LOOK_INTERVAL_NS = 20000000 };

struct attachment {
    const struct tl_run_options *options;
    struct tl_target target;
    struct tl_linked_library linked;
    struct tl_arena_view view;
    struct tl_lineage *lineage;
    struct tl_output output;
    struct tl_recording *recording;
    struct tl_workers workers;
    bool has_executed;
};

static TL_PRINTF(2, 3) void say(const struct attachment *attachment, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = tl_vformat(format, arguments);
    va_end(arguments);
    attachment->options->tell(text);
    tl_free(text);
}

static void announce(const struct attachment *attachment) {
    const struct tl_target *target = &attachment->target;
    char tracer[TL_NAME_SIZE];
    if (target->tracer && tl_read_thread_name(target->tracer, target->tracer, tracer))
        say(attachment, "process %u is traced by %s (%u), whose stops will count as waits", target->pid,
            tracer, target->tracer);
    if (target->is_stopped)
        say(attachment, "process %u is stopped, so it has no samples until it is continued", target->pid);
    say(attachment, "attached to process %u (%s); Ctrl-C detaches", target->pid, target->name);
}

/* False once the process has ended. */
static bool follow_target(struct attachment *attachment) {
    struct tl_target *target = &attachment->target;
    enum tl_target_news news = tl_target_poll(target);
    if (news == TL_TARGET_ENDED) say(attachment, "process %u (%s) has ended", target->pid, target->name);
    if (news != TL_TARGET_EXECUTED) return news == TL_TARGET_GOES_ON;
    char *text = tl_format("process %u became %s by exec; from then on it has no hooks or zones", target->pid,
                           target->name);
    /* The agent has counted it among the programs without hooks. */
    if (attachment->options->filter && !attachment->has_executed) attachment->view.arena->programs_expected--;
    attachment->has_executed = true;
    if (attachment->options->filter || attachment->linked.was_started)
        tl_recording_warn(attachment->recording, text);
    else
        say(attachment, "process %u became %s by exec; recording goes on", target->pid, target->name);
    tl_free(text);
    return true;
}

static void record_to_the_end(struct attachment *attachment) {
    uint64_t stop_at_ns = tl_run_deadline(attachment->options);
    for (uint64_t look_at_ns = 0;;) {
        uint32_t bell = tl_arena_bell(&attachment->view);
        uint64_t now = tl_monotonic_ns();
        bool is_last = tl_signals_take_interrupt() || now >= stop_at_ns;
        if (is_last || now >= look_at_ns) {
            is_last |= !follow_target(attachment);
            look_at_ns = now + LOOK_INTERVAL_NS;
        }
        if (tl_signals_take_save()) tl_recording_request_save(attachment->recording);
        tl_recording_step(attachment->recording);
        if (is_last || tl_recording_error(attachment->recording)) return;
        tl_arena_sleep(&attachment->view, bell, tl_run_sleep_ms(stop_at_ns));
    }
}

/* False after telling why the process is not as it was. */
static bool detach(struct attachment *attachment) {
    struct tl_error error;
    tl_workers_release(&attachment->workers);
    if (!attachment->options->filter ||
        !tl_inject_detach((pid_t)attachment->target.pid, attachment->lineage, &attachment->view, &error))
        return true;
    attachment->options->tell(error.message);
    return false;
}

static int begin(struct attachment *attachment, struct tl_error *error) {
    const struct tl_run_options *options = attachment->options;
    int result = tl_recording_error(attachment->recording);
    if (result) return tl_capture_file_failure(options->output, result, error);
    const char *refusal = tl_recording_refusal(attachment->recording);
    if (refusal) return TL_FAIL(error, EPERM, "%s", refusal);
    return tl_run_publish(options, &attachment->output, error);
}

/* Hooking takes seconds for a large program or many processes, so it comes before the capture's time begins.
 */
static int put_hooks_in(struct attachment *attachment, struct tl_error *error) {
    const struct tl_run_options *options = attachment->options;
    struct tl_hooks *hooks = tl_hooks_start(&attachment->view, options->filter, options->values, false);
    int result = tl_inject_hooks((pid_t)options->pid, &attachment->view, hooks, error);
    if (result) {
        tl_hooks_stop(hooks);
        tl_hooks_free(hooks);
        /* A child may have been forked with a copy of the agent. */
        tl_inject_detach((pid_t)options->pid, attachment->lineage, &attachment->view, NULL);
        return result;
    }
    attachment->workers.hooks = hooks;
    return 0;
}

/* Returns the exit status. */
static int record(struct attachment *attachment, enum tl_clock clock) {
    const struct tl_run_options *options = attachment->options;
    struct tl_recording_options wanted =
        tl_run_recording_options(options, &attachment->view, &attachment->output);
    wanted.clock = clock;
    wanted.lineage = attachment->lineage;
    wanted.command = attachment->target.command.items;
    struct tl_error error;
    tl_arena_set_recording(&attachment->view, false);
    attachment->workers = (struct tl_workers){options->pid, attachment->lineage, .view = &attachment->view};
    if (options->filter && put_hooks_in(attachment, &error)) {
        options->tell(error.message);
        return TL_EXIT_RECORDER_FAILED;
    }
    tl_workers_prepare(&attachment->workers);
    wanted.hooks = attachment->workers.hooks;
    wanted.perf = tl_run_open_perf(options, options->pid);
    attachment->recording = tl_recording_start(&wanted);
    if (begin(attachment, &error)) {
        options->tell(error.message);
        tl_recording_cancel(attachment->recording);
        detach(attachment);
        return TL_EXIT_RECORDER_FAILED;
    }
    tl_linked_library_start(&attachment->linked, &attachment->view, attachment->recording);
    tl_workers_begin(&attachment->workers, attachment->recording, attachment->linked.was_started);
    tl_arena_set_recording(&attachment->view, true);
    announce(attachment);
    record_to_the_end(attachment);
    tl_arena_stop(&attachment->view);
    tl_linked_library_stop(&attachment->linked, attachment->recording);
    tl_workers_stop(&attachment->workers);
    struct tl_recording_summary summary = tl_recording_finish(attachment->recording);
    bool is_restored = detach(attachment);
    if (tl_capture_file_close(&attachment->output, options->output, summary.error, &error)) {
        options->tell(error.message);
        return TL_EXIT_RECORDER_FAILED;
    }
    options->written(options->output, &summary);
    return is_restored ? 0 : TL_EXIT_RECORDER_FAILED;
}

/* Returns the exit status, or a negative errno with `error`. */
static int record_target(struct attachment *attachment, struct tl_error *error) {
    const struct tl_run_options *options = attachment->options;
    enum tl_clock clock = tl_linked_library_clock(&attachment->linked);
    int result = tl_run_make_arena(options, clock, &attachment->view, error);
    if (result) return result;
    result = tl_runtimes_prepare(options->runtimes, tl_arena_need(&attachment->view, TL_PIECE_RUNTIME_TABLE),
                                 error);
    if (!result) result = tl_run_open_output(options, &attachment->output, error);
    if (!result) {
        if (options->flight.keep_ns) tl_signals_keep_for_saving();
        tl_signals_take_over(&attachment->view, 0);
        attachment->lineage = tl_lineage_new(options->pid, attachment->view.id);
        tl_out_of_memory_watch(&attachment->view, 0);
        result = record(attachment, clock);
        tl_out_of_memory_watch(NULL, 0);
        tl_lineage_free(attachment->lineage);
        tl_signals_let_go();
        tl_output_close(&attachment->output);
    }
    tl_arena_abandon(&attachment->view);
    return result;
}

int tl_attach(const struct tl_run_options *options) {
    tl_descriptors_reserve_standard();
    tl_out_of_memory_prepare();
    struct attachment attachment = {.options = options};
    struct tl_error error;
    int result = tl_target_open(&attachment.target, options->pid, &error);
    if (!result && options->filter) result = tl_target_check_running(&attachment.target, &error);
    if (!result && options->filter) result = tl_inject_check((pid_t)options->pid, TL_NO_ARENA, &error);
    if (!result) {
        tl_linked_library_open(&attachment.linked, &attachment.target);
        result = record_target(&attachment, &error);
        tl_linked_library_close(&attachment.linked);
    }
    tl_target_close(&attachment.target);
    if (result >= 0) return result;
    options->tell(error.message);
    return TL_EXIT_RECORDER_FAILED;
}
