#include "cli/commands.h"
#include "cli/flight_options.h"
#include "cli/viewer_options.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/format/tick/meters.h"
#include "core/protocol/plan.h"
#include "output/text/terminal.h"
#include "recorder/attach/attach.h"
#include "recorder/ingest/metadata.h"
#include "recorder/launch/run.h"
#include "recorder/recording/signals.h"
#include "recorder/sources/perf/sampler.h"

#include <string.h>
#include <sys/stat.h>

enum {
    OUTPUT = 1,
    KEEP,
    TRIGGER,
    FUNCTION,
    EXCLUDE,
    DURATION,
    DROP,
    HEAP,
    SAMPLE,
    ALL,
    RUNTIME,
    METER,
    IO,
    WAITS,
    SYSPROF,
    BUDGET,
    ARG,
    ARGS,
    FRAME,
    VIEW,
    PID
};

static bool is_written;

static void tell(const char *text) {
    tl_complain("%s", text);
}

static void written(const char *output, const struct tl_recording_summary *summary) {
    is_written = true;
    if (summary->lost_events)
        tl_complain("%s events were lost, so some figures are partial; hook fewer functions",
                    tl_show_count(summary->lost_events).text);
    bool is_default = strcmp(output, TL_DEFAULT_CAPTURE) == 0;
    char *next = tl_shell_words((char *[]){"tickline", "report", is_default ? NULL : (char *)output, NULL});
    tl_complain("wrote %s (%s, %s bytes); next: %s", output, tl_show_time(summary->duration_ns).text,
                tl_show_count(summary->bytes).text, next);
    tl_free(next);
}

static int take_sample_rate(const struct tl_arguments *arguments, const struct tl_given_option *option,
                            uint32_t *sample_hz) {
    uint64_t hz = 0;
    if (tl_option_count(arguments, option, &hz)) return TL_EXIT_USAGE;
    if (hz > TL_MAX_SAMPLE_HZ)
        return tl_usage_error(arguments->command, "--sample can be at most %d", TL_MAX_SAMPLE_HZ);
    *sample_hz = (uint32_t)hz;
    return 0;
}

static int take_pid(const struct tl_arguments *arguments, const struct tl_given_option *option,
                    uint32_t *pid) {
    uint64_t number = 0;
    if (tl_option_count(arguments, option, &number)) return TL_EXIT_USAGE;
    if (*pid) return tl_usage_error(arguments->command, "-p takes one process, and records its children too");
    if (!number || number > INT32_MAX)
        return tl_usage_error(arguments->command, "%s is not a process id", option->value);
    *pid = (uint32_t)number;
    return 0;
}

static int take_meter(const struct tl_arguments *arguments, const char *name, uint32_t *meters) {
    enum tl_span_meter meter = 0;
    while (meter < TL_SPAN_METERS && strcmp(name, tl_span_meter_name(meter)) != 0) meter++;
    if (meter == TL_SPAN_METERS)
        return tl_usage_error(arguments->command, "--meter takes cycles, cpu, user or mallocs, not '%s'",
                              name);
    *meters |= 1U << meter;
    return 0;
}

static int take_wanted(const struct tl_arguments *arguments, const struct tl_given_option *option,
                       struct tl_run_options *options) {
    if (option->id != FRAME) options->wraps |= TL_WRAP_PAGES;
    struct tl_expression expression = {0};
    size_t at = 0;
    const char *fault = option->id == ARG ? tl_expression_parse(option->value, &expression, &at) : NULL;
    if (fault) {
        tl_expression_release(&expression);
        tl_complain("record --arg: %s, as in parse@arg1:i32 or handle@[arg0+8]:str", fault);
        return tl_point_at(option->value, at);
    }
    if (option->id != ARG) expression.function = tl_strdup(option->value);
    struct tl_error error;
    if (!tl_wanted_add(options->values, expression, option->id == FRAME, options->filter, &error)) return 0;
    return tl_usage_error(arguments->command, "%s", error.message);
}

/* Returns 0 or the exit status. */
static int take_option(const struct tl_arguments *arguments, const struct tl_given_option *option,
                       struct tl_run_options *options) {
    struct tl_error error;
    switch (option->id) {
    case OUTPUT:
        options->output = option->value;
        if (strcmp(option->value, "-") != 0) return 0;
        return tl_usage_error(arguments->command,
                              "standard output is the program's, so -o needs a file or a named pipe");
    case PID: return take_pid(arguments, option, &options->pid);
    case METER: return take_meter(arguments, option->value, &options->meters);
    case HEAP: options->wraps |= TL_WRAP_HEAP; return 0;
    case KEEP: return tl_take_keep(arguments, option, &options->flight);
    case TRIGGER: return tl_take_trigger(arguments, option, &options->flight);
    case VIEW: options->is_watched = true; return 0;
    case DROP: options->drop = true; return 0;
    case SAMPLE: return take_sample_rate(arguments, option, &options->sample_hz);
    case ARG:
    case ARGS:
    case FRAME: return take_wanted(arguments, option, options);
    case BUDGET: return tl_option_percent(arguments, option, &options->budget_percent);
    case IO: options->wraps |= TL_WRAP_IO; return 0;
    case WAITS: options->wraps |= TL_WRAP_WAITS; return 0;
    case ALL: options->whole_system = true; return 0;
    case SYSPROF: options->offers_sysprof = true; return 0;
    case RUNTIME:
        if (!tl_runtimes_choose(options->runtimes, option->value, &error)) return 0;
        return tl_usage_error(arguments->command, "%s", error.message);
    case DURATION:
        if (tl_option_time(arguments, option, &options->duration_ns)) return TL_EXIT_USAGE;
        return options->duration_ns ? 0
                                    : tl_usage_error(arguments->command, "--duration must be more than 0");
    case FUNCTION:
    case EXCLUDE:
        if (!tl_filter_add(options->filter, option->value, option->id == EXCLUDE, &error)) return 0;
        return tl_usage_error(arguments->command, "%s", error.message);
    default: return 0;
    }
}

static int check_subject(const struct tl_arguments *arguments, const struct tl_run_options *options) {
    if (!options->pid == !*options->command)
        return tl_usage_error(arguments->command, options->pid
                                                      ? "record takes a program or -p, not both"
                                                      : "record needs -- PROGRAM [ARGS...] or -p PID");
    if (!options->pid || (!options->runtimes->chosen && !options->offers_sysprof)) return 0;
    return tl_usage_error(arguments->command,
                          "--%s must be set up as the program starts, so it cannot go with -p",
                          options->offers_sysprof ? "sysprof" : "runtime");
}

static int check_combination(const struct tl_command *command, const struct tl_run_options *options) {
    bool has_hooks = tl_filter_wants_any(options->filter);
    if (options->budget_percent > 0 && !has_hooks)
        return tl_usage_error(command, "--budget limits the cost of hooks; choose some with -f");
    if (options->meters && !has_hooks)
        return tl_usage_error(command, "--meter measures hooked calls, so it needs -f");
    if (options->sample_hz) return 0;
    if (options->whole_system)
        return tl_usage_error(command, "--all takes samples, so it cannot go with --sample 0");
    const char *runtime = tl_runtimes_needing_samples(options->runtimes);
    if (!runtime) return 0;
    return tl_usage_error(command, "--runtime %s names samples, so it cannot go with --sample 0", runtime);
}

static int record(const struct tl_run_options *options) {
    return options->pid ? tl_attach(options) : tl_run(options);
}

static void announce_viewer(const char *url) {
    tl_complain("watch at %s", url);
}

static int run_with_viewer(const struct tl_arguments *arguments, const struct tl_run_options *options,
                           struct tl_viewer *viewer) {
    struct stat output;
    if (!stat(options->output, &output) && !S_ISREG(output.st_mode))
        return tl_usage_error(arguments->command, "--view reads the capture, so -o must be a regular file");
    viewer->files.capture = tl_watched_file_await(options->output);
    viewer->files.is_recording = true;
    int status = tl_start_viewer(viewer, announce_viewer) ? TL_EXIT_RECORDER_FAILED : record(options);
    viewer->files.is_recording = false;
    if (is_written && !tl_signals_terminated()) {
        tl_viewer_await_end();
        tl_complain("still serving the viewer; Ctrl-C ends it");
        tl_viewer_wait();
    }
    tl_viewer_release(viewer);
    return status;
}

static int run_as_asked(const struct tl_arguments *arguments, const struct tl_run_options *options) {
    struct tl_viewer viewer = {0};
    for (const struct tl_given_option *option = arguments->options; option->id; option++)
        if (tl_take_viewer_option(&viewer, arguments, option)) return TL_EXIT_USAGE;
    if (options->is_watched) return run_with_viewer(arguments, options, &viewer);
    if (viewer.port || viewer.no_open)
        return tl_usage_error(arguments->command, "--port and --no-open go with --view");
    return record(options);
}

static int run(struct tl_arguments *arguments) {
    struct tl_filter *filter = tl_filter_new();
    struct tl_runtimes runtimes = {.filter = filter};
    struct tl_wanted_values values = {0};
    struct tl_run_options options = {.command = arguments->operands,
                                     .output = TL_DEFAULT_CAPTURE,
                                     .filter = filter,
                                     .values = &values,
                                     .runtimes = &runtimes,
                                     .sample_hz = TL_DEFAULT_SAMPLE_HZ,
                                     .tell = tell,
                                     .written = written};
    int status = 0;
    for (const struct tl_given_option *option = arguments->options; option->id && !status; option++)
        status = take_option(arguments, option, &options);
    if (!status) status = check_subject(arguments, &options);
    if (!status) status = check_combination(arguments->command, &options);
    if (!status) tl_run_options_complete(&options);
    if (!status) status = run_as_asked(arguments, &options);
    tl_runtimes_clean_up(&runtimes);
    tl_wanted_release(&values);
    tl_filter_free(filter);
    return status;
}

static const char *choice(int id, size_t index) {
    if (id == METER) return index < TL_SPAN_METERS ? tl_span_meter_name((enum tl_span_meter)index) : NULL;
    return id == RUNTIME ? tl_runtime_name(index) : NULL;
}

static const struct tl_option record_options[] = {
    {PID, "pid", 'p', "PID", "record a process that is already running, and leave it as it was"},
    {FUNCTION, "function", 'f', "PATTERN", "hook the functions that match [MODULE!]GLOB; can be repeated"},
    {EXCLUDE, "exclude", 'x', "PATTERN", "leave out the functions that match; can be repeated"},
    {ARG, "arg", 0, "FUNCTION@EXPR", "hook and keep a value, such as arg0, ret, [arg1+8]:str or name->field"},
    {ARGS, "args", 0, "FUNCTION", "hook and keep every parameter that DWARF describes"},
    {FRAME, "frame", 0, "NAME", "each call of this function, method or zone is a frame"},
    {METER, "meter", 0, "NAME", "measure calls in cycles, cpu, user or mallocs too; can be repeated"},
    {SAMPLE, "sample", 0, "HZ",
     "stack samples for each second on a CPU (999); 0 for no samples, switches or waits"},
    {BUDGET, "budget", 0, "PERCENT",
     "switch off the busiest hooks, to slow the program by no more than this"},
    {HEAP, "heap", 0, NULL, "record every allocation and free, with stacks"},
    {ALL, "all", 0, NULL, "sample the whole system while the program runs"},
    {IO, "io", 0, NULL, "reads, writes and syncs, with their paths"},
    {WAITS, "waits", 0, NULL, "record waits and wakes also with -p and no hooks, or with --sample 0"},
    {RUNTIME, "runtime", 0, "NAME", "follow mono, il2cpp, lua, python, boehm, node or jvm; can be repeated"},
    {SYSPROF, "sysprof", 0, NULL, "listen for Sysprof's collector even if the program shows no sign of it"},
    {KEEP, "keep", 0, "TIME", "keep just the last TIME; save at the end, at a crash and on SIGUSR1"},
    {TRIGGER, "trigger", 0, "'NAME>TIME'", "keep just what surrounds spans this slow; can be repeated"},
    {OUTPUT, "output", 'o', "FILE", "write the capture there instead of " TL_DEFAULT_CAPTURE},
    {DURATION, "duration", 0, "TIME", "stop recording after this long; the program goes on"},
    {DROP, "drop", 0, NULL, "lose events, and count them, rather than make the program wait"},
    {VIEW, "view", 0, NULL, "show the capture in a browser as it grows"},
    TL_VIEWER_OPTIONS,
    {0},
};

static const struct tl_example examples[] = {
    {"tickline record -- ./game", "where its time goes, on and off the CPU"},
    {"tickline record -f '*' -- ./game", "every function of a program and its libraries"},
    {"tickline record -f 'libsqlite3*!sqlite3_*' -- sqlite3 :memory: < load.sql", "one library's interface"},
    {"tickline record -f 'render::*' -x '*::size' --duration 10s -- ./game", "a namespace, for ten seconds"},
    {"tickline record -p 4242 -f 'db_*' --duration 10s", "a running process, for ten seconds"},
    {"tickline record -f serve --trigger 'serve>50ms' -- ./server", "for days, keeping the slow calls"},
    {0},
};

const struct tl_command tl_record_command = {
    .name = "record",
    .operands = "{-- PROGRAM [ARGS...] | -p PID}",
    .summary = "Record the samples and calls of a program, or of a running process",
    .options = record_options,
    .examples = examples,
    .runs_program = true,
    .choice = choice,
    .run = run,
};
