#include "core/prof_export/export.h"
#include "cli/input.h"
#include "core/base/buffer.h"
#include "core/base/files.h"
#include "core/base/replace.h"
#include "core/base/text.h"
#include "output/export/chrome.h"
#include "output/export/csv.h"
#include "output/export/cut.h"
#include "output/export/flame_graph.h"
#include "output/export/folded.h"
#include "output/export/perfetto.h"
#include "output/export/pprof.h"
#include "output/export/sysprof.h"
#include "output/view/saved_page.h"
#include "reader/analysis/common/warnings.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TO = 1, OUTPUT, WEIGHT, TABLE };

struct job {
    const char *source;
    struct tl_input input;
    enum tl_profile_kind weight;
    const struct tl_row_table *table;
};

struct format {
    const char *name;
    /* `fd` is an empty file that can seek. Returns 0 or a negative errno. */
    int (*write)(struct job *job, int fd, struct tl_error *error);
    bool takes_weight;
};

static void tell(void *input, const char *text) {
    tl_progress_clear(&((struct tl_input *)input)->progress);
    tl_complain("%s", text);
}

static int write_tick(struct job *job, int fd, struct tl_error *error) {
    return tl_export_cut(job->input.capture, &job->input.selection, fd, error);
}

static int write_perfetto(struct job *job, int fd, struct tl_error *error) {
    (void)error;
    return tl_export_perfetto(job->input.capture, &job->input.selection, fd);
}

static int write_chrome(struct job *job, int fd, struct tl_error *error) {
    (void)error;
    return tl_export_chrome(job->input.capture, &job->input.selection, fd);
}

static int write_easy(struct job *job, int fd, struct tl_error *error) {
    struct tl_input *input = &job->input;
    struct tl_easy_options options = {.selection = &input->selection, .tell = tell, .context = input};
    int64_t records = tl_export_easy(input->capture, fd, &options, error);
    if (!records)
        return TL_FAIL(error, ENODATA, "there is nothing to export, and easy_profiler refuses an empty file");
    return records < 0 ? (int)records : 0;
}

static int write_sysprof(struct job *job, int fd, struct tl_error *error) {
    (void)error;
    return tl_export_sysprof(job->input.capture, &job->input.selection, fd, tell, &job->input);
}

static int write_svg(struct job *job, int fd, struct tl_error *error) {
    return tl_write_flame_graph(job->input.capture, &job->input.selection, (enum tl_flame_weight)job->weight,
                                fd, error);
}

static int write_profile(struct job *job, bool is_folded, int fd, struct tl_error *error) {
    struct tl_input *input = &job->input;
    struct tl_profile profile;
    int status = tl_profile_of(input->capture, &input->selection, job->weight, &profile, error);
    if (status) return status;
    TL_EACH (text, &profile.warnings.texts) tell(input, *text);
    struct tl_warnings comments = {0};
    tl_warn_about_capture(&comments, input->capture);
    tl_warn_about_flight(&comments, input->capture);
    struct tl_pprof_options options = {.comments = &comments};
    status = is_folded ? tl_export_folded(&profile, fd)
                       : tl_export_pprof(&profile, &options, &(struct tl_pprof_progress){0}, fd);
    tl_warnings_release(&comments);
    tl_profile_release(&profile);
    return status;
}

static int write_pprof(struct job *job, int fd, struct tl_error *error) {
    return write_profile(job, false, fd, error);
}

static int write_folded(struct job *job, int fd, struct tl_error *error) {
    return write_profile(job, true, fd, error);
}

static int write_html(struct job *job, int fd, struct tl_error *error) {
    (void)error;
    return tl_write_html(job->input.capture, &job->input.selection, tl_basename(job->source), fd);
}

static int write_csv(struct job *job, int fd, struct tl_error *error) {
    (void)error;
    int64_t rows = tl_export_csv(job->input.capture, &job->input.selection, job->table, fd);
    if (!rows)
        tell(&job->input, "that table has no rows; --table chooses spans, samples, counters or allocations");
    return rows < 0 ? (int)rows : 0;
}

static const struct format formats[] = {
    {"tick", write_tick, false},       {"perfetto", write_perfetto, false},
    {"chrome", write_chrome, false},   {"easy", write_easy, false},
    {"sysprof", write_sysprof, false}, {"pprof", write_pprof, true},
    {"folded", write_folded, true},    {"svg", write_svg, true},
    {"html", write_html, false},       {"csv", write_csv, false},
};

/* NULL, with a message, if there is none. */
static const struct format *find_format(const struct tl_command *command, const char *name) {
    for (size_t i = 0; name && i < TL_COUNT(formats); i++)
        if (strcmp(formats[i].name, name) == 0) return &formats[i];
    struct tl_buffer known = {0};
    for (size_t i = 0; i < TL_COUNT(formats); i++) {
        if (i) tl_put(&known, ", ", 2);
        tl_put_chars(&known, formats[i].name);
    }
    if (name)
        tl_usage_error(command, "'%s' is not a format; there are: %.*s", name, (int)known.size, known.bytes);
    else
        tl_usage_error(command, "export needs --to with one of: %.*s", (int)known.size, known.bytes);
    tl_buffer_release(&known);
    return NULL;
}

static const struct tl_output *volatile unfinished;

static void remove_and_die(int signal) {
    if (unfinished) unlinkat(unfinished->folder, unfinished->temporary, 0);
    raise(signal);
}

static void remove_if_killed(const struct tl_output *output) {
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    unfinished = output;
    for (size_t i = 0; i < TL_COUNT(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) || action.sa_handler == SIG_IGN) continue;
        action = (struct sigaction){.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND};
        sigaction(signals[i], &action, NULL);
    }
}

static int copy(int from, int to) {
    char bytes[1 << 16];
    for (off_t offset = 0;;) {
        ssize_t size = pread(from, bytes, sizeof bytes, offset);
        if (size <= 0) return size ? -errno : 0;
        int status = tl_write_all(to, bytes, (size_t)size);
        if (status) return status;
        offset += size;
    }
}

/* For a pipe or a device, which cannot seek. */
static int write_stream(const struct format *format, struct job *job, int fd, struct tl_error *error) {
    int scratch = tl_scratch_file();
    if (scratch < 0)
        return TL_FAIL(error, -scratch, "no file can be made in %s: %s", tl_scratch_directory(),
                       strerror(-scratch));
    int status = format->write(job, scratch, error);
    if (!status) status = copy(scratch, fd);
    close(scratch);
    return status;
}

/* An export tells what its capture does, so it is no less private. */
static mode_t mode_for(const char *source) {
    struct stat status;
    return TL_CAPTURE_MODE | (stat(source, &status) ? 0 : status.st_mode & DEFFILEMODE);
}

static int write_file(const struct format *format, struct job *job, const char *path) {
    struct tl_error error = {""};
    struct tl_output output = {.fd = STDOUT_FILENO, .folder = -1};
    /* Opening /dev/stdout fails on another user's pipe, and would replace a file that is appended to. */
    bool is_standard = !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
    int status = is_standard ? 0 : tl_output_open(&output, path, mode_for(job->source));
    remove_if_killed(&output);
    if (!status)
        status = output.folder >= 0 ? format->write(job, output.fd, &error)
                                    : write_stream(format, job, output.fd, &error);
    remove_if_killed(NULL);
    if (!status) status = tl_output_publish(&output);
    int closed = tl_output_close(&output);
    if (!status) status = closed;
    tl_progress_clear(&job->input.progress);
    if (status) tl_complain("cannot write %s: %s", path, *error.message ? error.message : strerror(-status));
    return status ? TL_EXIT_FAILURE : 0;
}

static bool is_same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* TL_PROFILE_KINDS if there is none. */
static enum tl_profile_kind find_weight(const char *name) {
    enum tl_profile_kind weight = 0;
    while (weight < TL_PROFILE_KINDS && strcmp(tl_profile_kind_name(weight), name) != 0) weight++;
    return weight;
}

static int run(struct tl_arguments *arguments) {
    const char *name = NULL;
    const char *path = NULL;
    const char *weight = NULL;
    const char *table = NULL;
    for (const struct tl_given_option *option = arguments->options; option->id; option++) {
        if (option->id == TO) name = option->value;
        if (option->id == OUTPUT) path = option->value;
        if (option->id == WEIGHT) weight = option->value;
        if (option->id == TABLE) table = option->value;
    }
    const struct format *format = find_format(arguments->command, name);
    if (!format) return TL_EXIT_USAGE;
    if (weight && !format->takes_weight)
        return tl_usage_error(arguments->command, "--weight has no meaning for --to %s", name);
    if (weight && find_weight(weight) == TL_PROFILE_KINDS)
        return tl_usage_error(arguments->command,
                              "'%s' is not a weight; there are: samples, spans, blocked, allocations, wall",
                              weight);
    if (weight && find_weight(weight) == TL_PROFILE_WALL && format->write == write_svg)
        return tl_usage_error(arguments->command, "--weight wall is for --to pprof and --to folded");
    if (table && format->write != write_csv)
        return tl_usage_error(arguments->command, "--table has no meaning for --to %s", name);
    if (table && !tl_row_table_named(table))
        return tl_usage_error(arguments->command,
                              "'%s' is not a table; there are: spans, samples, counters, allocations", table);
    if (!path) return tl_usage_error(arguments->command, "export needs -o with the file to write");
    const char *source = arguments->operands[0] ? arguments->operands[0] : TL_DEFAULT_CAPTURE;
    if (is_same_file(source, path))
        return tl_usage_error(arguments->command, "%s is the capture itself; write to another file", path);

    struct job job = {.source = source, .table = table ? tl_row_table_named(table) : &tl_span_rows};
    int status = tl_input_open(&job.input, arguments, source);
    if (status) return status;
    if (format->takes_weight)
        job.weight =
            weight ? find_weight(weight) : (enum tl_profile_kind)tl_flame_default_weight(job.input.capture);
    status = write_file(format, &job, path);
    struct tl_warnings warnings = {0};
    tl_warn_about_capture(&warnings, job.input.capture);
    tl_warn_about_flight(&warnings, job.input.capture);
    TL_EACH (text, &warnings.texts) tl_complain("%s", *text);
    tl_warnings_release(&warnings);
    tl_input_close(&job.input);
    return status;
}

static const char *choice(int id, size_t index) {
    if (id == TO) return index < TL_COUNT(formats) ? formats[index].name : NULL;
    if (id == TABLE) return tl_row_tables[index] ? tl_row_tables[index]->name : NULL;
    return id == WEIGHT && index < TL_PROFILE_KINDS ? tl_profile_kind_name((enum tl_profile_kind)index)
                                                    : NULL;
}

static const struct tl_option export_options[] = {
    {TO, "to", 0, "FORMAT",
     "html, the viewer in one file; svg, a flame graph; tick, a cut; perfetto; chrome; pprof; folded; easy; "
     "csv; or sysprof"},
    {OUTPUT, "output", 'o', "FILE", "the file to write, or - for standard output"},
    {WEIGHT, "weight", 0, "WHAT",
     "of a profile or flame graph: samples, spans, blocked, allocations or wall"},
    {TABLE, "table", 0, "WHAT", "of a CSV file: spans (the default), samples, counters or allocations"},
    TL_SELECTION_OPTIONS,
    {0},
};

static const struct tl_example examples[] = {
    {"tickline export --to perfetto -o game.pftrace", "a timeline for Perfetto"},
    {"tickline export --to tick --since 2s --until 3s -o part.tick", "one second, as a capture of its own"},
    {"tickline export --to easy -o game.prof", "all of " TL_DEFAULT_CAPTURE ", for easy_profiler's viewer"},
    {"tickline export old.prof --to easy --thread Main --until 2s -o start.prof", "a part of one thread"},
    {"tickline export --to pprof --weight wall -o wall.pb.gz", "time on and off the CPU, for go tool pprof"},
    {"tickline export --to csv --table samples -o samples.csv", "a row for each stack sample"},
    {"tickline export --to svg -o flame.svg", "a flame graph"},
    {0},
};

const struct tl_command tl_export_command = {
    .name = "export",
    .operands = "[FILE]",
    .summary = "Write a capture in another tool's format",
    .options = export_options,
    .examples = examples,
    .max_operands = 1,
    .choice = choice,
    .run = run,
};
