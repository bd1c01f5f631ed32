#include "recorder/launch/run.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/protocol/plan.h"
#include "core/ring/reader.h"
#include "recorder/inject/inject.h"
#include "recorder/launch/launch.h"
#include "recorder/launch/process_tree.h"
#include "recorder/preload/environment.h"
#include "recorder/preload/program.h"
#include "recorder/recording/out_of_memory.h"
#include "recorder/recording/signals.h"
#include "recorder/sources/perf/perf.h"
#include "recorder/sources/sysprof/control_socket.h"
#include "recorder/system/descriptors.h"
#include "recorder/system/sandbox.h"

#include <errno.h>
#include <string.h>

enum {
    LOOK_INTERVAL_NS = 20 * TL_NS_PER_MS,
    QUIET_WAIT_NS = 200 * TL_NS_PER_MS, /* for descendants, before saying so */
    GRACE_NS = 1000 * TL_NS_PER_MS,     /* for descendants, after an interrupt has killed the program */
};

struct run {
    const struct tl_run_options *options;
    char *path;
    struct tl_filter *filter;   /* NULL if the program runs without the agent */
    struct tl_filter *no_hooks; /* that filter, for an agent that is there for other reasons */
    bool refuses_agent;
    struct tl_program_traits traits;
    struct tl_perf *perf;
    enum tl_clock clock;
    struct tl_arena_view view;
    struct tl_environment environment;
    struct tl_output output;
    struct tl_process_tree tree;
    struct tl_recording *recording; /* NULL once the capture is closed */
    uint64_t stop_at_ns, announce_at_ns;
    uint64_t look_at_ns; /* when to look for descendants next, once the program has ended */
    int interrupt;       /* the last ending signal that came while the program lived */
    int sysprof_socket;
    bool failed;
};

static int fail(const struct run *run, const struct tl_error *error, int status) {
    run->options->tell(error->message);
    return status;
}

static int fail_to_run(const struct run *run, const struct tl_error *error, int code) {
    return fail(run, error, code == -ENOENT || code == -ENOTDIR ? TL_EXIT_NOT_FOUND : TL_EXIT_CANNOT_RUN);
}

static int fail_to_write(struct run *run, const struct tl_error *cause) {
    struct tl_error error;
    tl_describe(&error, "%s%s", cause->message, run->tree.program ? "; the program goes on unrecorded" : "");
    run->failed = true;
    return fail(run, &error, TL_EXIT_RECORDER_FAILED);
}

static void close_capture(struct run *run) {
    struct tl_recording_summary summary = tl_recording_finish(run->recording);
    run->recording = NULL;
    struct tl_error error;
    if (tl_capture_file_close(&run->output, run->options->output, summary.error, &error))
        fail_to_write(run, &error);
    else
        run->options->written(run->options->output, &summary);
}

static void announce_wait(struct run *run) {
    char *names = tl_process_tree_describe(&run->tree);
    char *text = tl_format("the program has ended; waiting for %s (Ctrl-C stops recording)", names);
    run->options->tell(text);
    tl_free(text);
    tl_free(names);
    run->announce_at_ns = UINT64_MAX;
}

static void before_reaping(void *context, pid_t pid) {
    const struct run *run = context;
    if (run->recording) tl_recording_before_reaping(run->recording, (uint32_t)pid);
}

static void follow_process_tree(struct run *run, uint64_t now) {
    bool program_lived = run->tree.program;
    if (tl_signals_child_ended()) tl_process_tree_reap(&run->tree, before_reaping, run);
    bool crashed = program_lived && !run->tree.program && run->tree.fatal_signal;
    if ((tl_signals_take_save() || crashed) && run->recording) tl_recording_request_save(run->recording);
    int interrupt = tl_signals_take_interrupt();
    if (!program_lived) {
        if (interrupt) run->stop_at_ns = now;
        return;
    }
    if (interrupt) run->interrupt = interrupt;
    if (run->tree.program) return;
    tl_signals_forget_program();
    run->look_at_ns = now;
    if (run->interrupt && run->interrupt == run->tree.fatal_signal)
        run->stop_at_ns = TL_MIN(run->stop_at_ns, now + GRACE_NS);
    else
        run->announce_at_ns = now + QUIET_WAIT_NS;
}

static void step(struct run *run, uint64_t now) {
    tl_recording_step(run->recording);
    enum tl_process_tree_state state = TL_TREE_LIVES;
    if (now >= run->look_at_ns) {
        state = tl_process_tree_state(&run->tree, &run->view);
        run->look_at_ns = now + (state == TL_TREE_IN_DOUBT ? TL_NS_PER_MS : LOOK_INTERVAL_NS);
    }
    if (state == TL_TREE_HAS_ENDED || now >= run->stop_at_ns || tl_recording_error(run->recording))
        close_capture(run);
    else if (now >= run->announce_at_ns)
        announce_wait(run);
}

static int record_to_the_end(struct run *run) {
    run->stop_at_ns = tl_run_deadline(run->options);
    run->announce_at_ns = run->look_at_ns = UINT64_MAX;
    for (;;) {
        uint32_t bell = tl_arena_bell(&run->view);
        uint64_t now = tl_monotonic_ns();
        follow_process_tree(run, now);
        if (run->recording) step(run, now);
        if (!run->recording && !run->tree.program) break;
        tl_arena_sleep(&run->view, bell,
                       run->recording ? tl_run_sleep_ms(TL_MIN(run->stop_at_ns, run->look_at_ns))
                                      : GRACE_NS / TL_NS_PER_MS);
    }
    return run->failed ? TL_EXIT_RECORDER_FAILED : run->tree.status;
}

/* A static program ignores LD_PRELOAD. If it cannot be given the agent, it runs without. */
static int release_program(struct run *run, struct tl_launch *launch, struct tl_hooks *hooks,
                           struct tl_error *error) {
    struct tl_injection *injection = NULL;
    struct tl_error obstacle;
    int failure = run->filter && run->traits.is_static
                      ? tl_inject_await_exec(launch->pid, &run->view, hooks, &injection, &obstacle)
                      : 0;
    int result = tl_launch_release(launch, error);
    if (injection) failure = tl_inject_finish_exec(injection, &obstacle);
    if (failure && !result) run->options->tell(obstacle.message);
    return result;
}

/* The program is held before its exec while the recording starts. */
static int record_launch(struct run *run, struct tl_launch *launch) {
    const struct tl_run_options *options = run->options;
    struct tl_recording_options wanted = tl_run_recording_options(options, &run->view, &run->output);
    wanted.clock = run->clock;
    wanted.filter = run->filter;
    wanted.perf = run->perf;
    wanted.refuses_agent = run->refuses_agent;
    wanted.only_waits &= !run->traits.has_zones;
    if (run->filter)
        wanted.hooks = tl_hooks_start(&run->view, run->filter, options->values, wanted.only_waits);
    wanted.is_static = run->filter && run->traits.is_static;
    wanted.pid = (uint32_t)launch->pid;
    wanted.lineage = run->tree.lineage = tl_lineage_new(wanted.pid, run->view.id);
    wanted.sysprof_socket = run->sysprof_socket;
    run->recording = tl_recording_start(&wanted);
    struct tl_error error;
    int result = tl_capture_file_failure(options->output, tl_recording_error(run->recording), &error);
    const char *refusal = tl_recording_refusal(run->recording);
    if (refusal) options->tell(refusal);
    if (result || refusal) {
        tl_launch_cancel(launch);
        tl_recording_cancel(run->recording);
        return result ? fail_to_write(run, &error) : TL_EXIT_RECORDER_FAILED;
    }
    if (run->filter) atomic_fetch_add(&run->view.arena->programs_expected, 1);
    if (run->traits.is_bare_go && (run->filter || options->wraps))
        tl_arena_note_go(run->view.arena, wanted.pid, TL_UNSEEN_BARE_GO);
    result = release_program(run, launch, wanted.hooks, &error);
    if (result) {
        tl_recording_cancel(run->recording);
        return fail_to_run(run, &error, result);
    }
    run->tree.program = launch->pid;
    tl_out_of_memory_watch(&run->view, launch->pid);
    result = tl_run_publish(options, &run->output, &error);
    if (result) {
        tl_recording_cancel(run->recording);
        run->recording = NULL;
        tl_output_close(&run->output);
        fail_to_write(run, &error);
    }
    return record_to_the_end(run);
}

static int hold_program(struct run *run, struct tl_launch *launch, struct tl_error *error) {
    /* An injected agent needs no variable, and could not hide one. */
    bool is_injected = run->filter && run->traits.is_static;
    int arena_id = is_injected && !run->traits.has_zones ? -1 : run->view.id;
    tl_environment_release(&run->environment);
    int result = tl_environment_make(&run->environment, arena_id, run->filter && !is_injected,
                                     run->options->runtimes, error);
    return result ? result
                  : tl_launch_hold(launch, run->path, run->options->command, run->environment.entries.items,
                                   error);
}

/* Only opening the program's own perf events shows whether they can be used. */
static int hold_with_sampling(struct run *run, struct tl_launch *launch, struct tl_error *error) {
    int result = hold_program(run, launch, error);
    if (result) return result;
    run->perf = tl_run_open_perf(run->options, (uint32_t)launch->pid);
    return 0;
}

static int launch_and_record(struct run *run) {
    struct tl_error error;
    if (tl_run_open_output(run->options, &run->output, &error))
        return fail(run, &error, TL_EXIT_RECORDER_FAILED);
    struct tl_launch launch;
    int status = 0;
    if (hold_with_sampling(run, &launch, &error)) {
        status = fail(run, &error, TL_EXIT_RECORDER_FAILED);
    } else {
        if (run->options->flight.keep_ns) tl_signals_keep_for_saving();
        tl_signals_take_over(&run->view, launch.pid);
        tl_descriptors_drop_inherited();
        status = record_launch(run, &launch);
        tl_out_of_memory_watch(NULL, 0);
        tl_signals_let_go();
    }
    tl_lineage_free(run->tree.lineage);
    tl_output_close(&run->output);
    return status;
}

static int run_found_program(struct run *run) {
    struct tl_error error;
    if (tl_sysprof_offer_socket(run->path, run->options->offers_sysprof, &run->sysprof_socket, &error) ||
        tl_run_make_arena(run->options, run->clock, &run->view, &error))
        return fail(run, &error, TL_EXIT_RECORDER_FAILED);
    run->environment.agent_fd = -1;
    int status =
        tl_runtimes_prepare(run->options->runtimes, tl_arena_need(&run->view, TL_PIECE_RUNTIME_TABLE), &error)
            ? fail(run, &error, TL_EXIT_RECORDER_FAILED)
            : launch_and_record(run);
    tl_environment_release(&run->environment);
    tl_arena_abandon(&run->view);
    return status;
}

static int run_with_agent_if_needed(struct run *run) {
    struct tl_error error;
    if (tl_sandbox_kills(TL_FOR_GUESTS)) return run_found_program(run);
    run->filter = run->options->filter;
    int refusal = tl_program_check_agent(run->path, &run->traits, &error);
    if (refusal && run->filter) return fail(run, &error, TL_EXIT_RECORDER_FAILED);
    run->refuses_agent = refusal;
    bool may_take_agent = !refusal && !run->traits.is_bare_go;
    /* Only the agent can tell libtickline of locked memory, seccomp and the cycle counter, and see that zones
     * are suspended. */
    bool serves_zones = run->traits.is_static ? run->traits.may_suspend_zones : run->traits.has_zones;
    if (!run->filter && may_take_agent && (serves_zones || run->options->wraps & TL_WRAP_WAITS))
        run->filter = run->no_hooks = tl_filter_new();
    int status = run_found_program(run);
    if (run->no_hooks) tl_filter_free(run->no_hooks);
    return status;
}

int tl_run(const struct tl_run_options *options) {
    tl_descriptors_reserve_standard();
    tl_out_of_memory_prepare();
    struct run run = {.options = options, .clock = tl_clock_choose()};
    struct tl_error error;
    int result = tl_program_find(options->command[0], &run.path, &error);
    int status = result ? fail_to_run(&run, &error, result) : run_with_agent_if_needed(&run);
    tl_free(run.path);
    return status;
}
