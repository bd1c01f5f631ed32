#include "cli/input.h"
#include "core/base/buffer.h"
#include "output/formats/formats.h"
#include "reader/analysis/flame/weights.h"

#include <sys/stat.h>

enum { TO = 1, OUTPUT, WEIGHT, TABLE };

/* NULL, with a message, if there is none. */
static const struct tl_export_format *find_format(const struct tl_command *command, const char *name) {
    for (size_t i = 0; name && tl_export_formats[i].name; i++)
        if (strcmp(tl_export_formats[i].name, name) == 0) return &tl_export_formats[i];
    struct tl_buffer known = {0};
    for (size_t i = 0; tl_export_formats[i].name; i++) {
        if (i) tl_put(&known, ", ", 2);
        tl_put_chars(&known, tl_export_formats[i].name);
    }
    if (name)
        tl_usage_error(command, "'%s' is not a format; there are: %.*s", name, (int)known.size, known.bytes);
    else
        tl_usage_error(command, "export needs --to with one of: %.*s", (int)known.size, known.bytes);
    tl_buffer_release(&known);
    return NULL;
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

/* A weight of TL_PROFILE_KINDS stands for the one that suits the capture. */
static int export_capture(const struct tl_arguments *arguments, struct tl_export_job job, const char *path) {
    struct tl_input input;
    int status = tl_input_open(&input, arguments, job.source);
    if (status) return status;
    job.capture = input.capture;
    job.selection = &input.selection;
    job.tell = tl_input_tell;
    job.context = &input;
    if (job.format->takes_weight && job.weight == TL_PROFILE_KINDS)
        job.weight = (enum tl_profile_kind)tl_flame_default_weight(input.capture);
    struct tl_error error;
    status = tl_export_to_file(&job, path, &error);
    tl_progress_clear(&input.progress);
    if (status) tl_complain("cannot write %s: %s", path, error.message);
    tl_input_tell_warnings(&input);
    tl_input_close(&input);
    return status ? TL_EXIT_FAILURE : 0;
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
    const struct tl_export_format *format = find_format(arguments->command, name);
    if (!format) return TL_EXIT_USAGE;
    if (weight && !format->takes_weight)
        return tl_usage_error(arguments->command, "--weight has no meaning for --to %s", name);
    if (weight && find_weight(weight) == TL_PROFILE_KINDS)
        return tl_usage_error(arguments->command,
                              "'%s' is not a weight; there are: samples, spans, blocked, allocations, wall",
                              weight);
    if (weight && find_weight(weight) == TL_PROFILE_WALL && !format->takes_wall_weight)
        return tl_usage_error(arguments->command, "--weight wall is for --to pprof and --to folded");
    if (table && !format->takes_table)
        return tl_usage_error(arguments->command, "--table has no meaning for --to %s", name);
    if (table && !tl_row_table_named(table))
        return tl_usage_error(arguments->command,
                              "'%s' is not a table; there are: spans, samples, counters, allocations", table);
    if (!path) return tl_usage_error(arguments->command, "export needs -o with the file to write");
    const char *source = arguments->operands[0] ? arguments->operands[0] : TL_DEFAULT_CAPTURE;
    if (is_same_file(source, path))
        return tl_usage_error(arguments->command, "%s is the capture itself; write to another file", path);

    struct tl_export_job job = {.format = format,
                                .source = source,
                                .weight = weight ? find_weight(weight) : TL_PROFILE_KINDS,
                                .table = table ? tl_row_table_named(table) : &tl_span_rows};
    return export_capture(arguments, job, path);
}

static const char *choice(int id, size_t index) {
    if (id == TO) return tl_export_formats[index].name;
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
