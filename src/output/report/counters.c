/* Counters: the program's own, and those that the recorder polls for processes and the system. */
#include "core/base/map.h"
#include "core/base/units.h"
#include "core/format/tick/polled_counters.h"
#include "output/report/section.h"
#include "output/text/values.h"
#include "reader/analysis/combined/measuring_cost.h"
#include "reader/analysis/events/readings.h"

#include <stdlib.h>

enum { MOST_PROCESSES = 5 };

static void release(void *figures) {
    TL_RELEASE(&((struct tl_counter_stats *)figures)->counters);
    tl_free(figures);
}

static void *gather(struct tl_report *report) {
    struct tl_counter_stats stats = tl_counter_stats_of(report->capture, report->selection);
    size_t kept = 0;
    TL_EACH (summary, &stats.counters)
        if (!tl_is_cost_counter(summary->counter)) stats.counters.items[kept++] = *summary;
    stats.counters.count = kept;
    if (stats.counters.count) return TL_FIGURES(stats);
    TL_RELEASE(&stats.counters);
    return NULL;
}

static enum tl_value_type type_of(const struct tl_counter_record *counter) {
    return counter->type == TL_COUNTER_REAL ? TL_VALUE_DOUBLE : TL_VALUE_I64;
}

static void add_row(struct tl_table *table, const struct tl_capture *capture,
                    const struct tl_counter_summary *summary) {
    const struct tl_counter_record *counter = summary->counter;
    tl_table_count(table, summary->count);
    long double numbers[] = {summary->extremes.min, summary->extremes.max, summary->last};
    for (size_t i = 0; i < TL_COUNT(numbers); i++)
        tl_table_cell(table, "%s", tl_show_rounded(type_of(counter), numbers[i]).text);
    if (counter->process && tl_capture_catalog(capture)->processes.count > 1)
        tl_table_cell(table, "%u", tl_capture_process(capture, counter->process)->pid);
    else
        tl_table_blank(table);
    tl_table_cell(table, "%s", counter->category);
    tl_table_cell(table, "%s", counter->name);
}

/* Returns TL_POLLED_KINDS for a counter of the program's own. */
static enum tl_polled polled_kind(const struct tl_counter_record *counter) {
    enum tl_polled kind = 0;
    while (kind < TL_POLLED_KINDS && (strcmp(counter->category, tl_polled_name(kind)->category) != 0 ||
                                      strcmp(counter->name, tl_polled_name(kind)->name) != 0))
        kind++;
    return counter->type == TL_COUNTER_INTEGER ? kind : TL_POLLED_KINDS;
}

static bool is_cut_short(const struct tl_counter_record *counter) {
    return strstr(counter->description, TL_POLLED_CUT_SHORT);
}

static void print_own(const struct tl_report *report, const struct tl_counter_stats *stats) {
    static const struct tl_column columns[] = {{.title = "count"},
                                               {.title = "min"},
                                               {.title = "max"},
                                               {.title = "last"},
                                               {"pid", false, TL_STYLE_DIM},
                                               {"category", true, TL_STYLE_DIM},
                                               {.title = "name", .left = true},
                                               {0}};
    struct tl_table table = {.columns = columns};
    size_t count = 0;
    TL_EACH (summary, &stats->counters)
        if (polled_kind(summary->counter) == TL_POLLED_KINDS && count++ < report->rows)
            add_row(&table, report->capture, summary);
    if (count) tl_report_table(report, "Counters", &table, count);
}

/* What a process, or the system, used in the range: how much each total grew, and the peak of the others. */
struct usage {
    uint32_t process;
    bool known[TL_POLLED_KINDS], is_short[TL_POLLED_KINDS];
    uint64_t amounts[TL_POLLED_KINDS];
};

typedef TL_ARRAY(struct usage) usages;

/* The result is indexed by the capture's process ids, and index 0 is the system. */
static usages sum_up(const struct tl_report *report, const struct tl_counter_stats *stats) {
    usages all = {0};
    size_t processes = tl_capture_catalog(report->capture)->processes.count;
    TL_EXTEND(&all, processes + 1);
    TL_EACH (summary, &stats->counters) {
        enum tl_polled kind = polled_kind(summary->counter);
        if (kind == TL_POLLED_KINDS || summary->counter->process > processes || summary->extremes.min < 0)
            continue;
        struct usage *usage = &all.items[summary->counter->process];
        bool began_earlier = tl_polled_name(kind)->is_total && report->selection->since;
        usage->process = summary->counter->process;
        usage->known[kind] = true;
        usage->is_short[kind] = is_cut_short(summary->counter);
        usage->amounts[kind] =
            (uint64_t)(summary->extremes.max - (began_earlier ? summary->extremes.min : 0));
    }
    return all;
}

static struct tl_shown show(const struct usage *usage, enum tl_polled kind) {
    uint64_t amount = usage->amounts[kind];
    if (!usage->known[kind]) return (struct tl_shown){"-"};
    if (strstr(tl_polled_name(kind)->name, "_bytes")) return tl_show_size(amount);
    return kind == TL_POLLED_CPU ? tl_show_time(amount) : tl_show_count(amount);
}

static int by_cpu(const void *a, const void *b) {
    const struct usage *first = a;
    const struct usage *second = b;
    int order = TL_COMPARE(second->amounts[TL_POLLED_CPU], first->amounts[TL_POLLED_CPU]);
    return order ? order : TL_COMPARE(first->process, second->process);
}

/* Counts the children of polled processes that were never polled themselves. It goes by pid, since an exec
 * adds a process to the catalog. */
static size_t count_unread(const struct tl_report *report, const usages *all) {
    enum { READ = 1, UNREAD };
    if (!tl_selects_all(report->selection)) return 0;
    struct tl_map pids = {0};
    TL_EACH (usage, all)
        if (usage->process) tl_map_set(&pids, tl_capture_process(report->capture, usage->process)->pid, READ);
    size_t read = pids.count;
    TL_EACH (process, &tl_capture_catalog(report->capture)->processes)
        if (!tl_map_get(&pids, process->pid) && tl_map_get(&pids, process->parent_pid))
            tl_map_set(&pids, process->pid, UNREAD);
    size_t unread = pids.count - read;
    tl_map_release(&pids);
    return unread;
}

static size_t print_processes(const struct tl_report *report, usages *all) {
    static const struct tl_column columns[] = {{.title = "CPU"},
                                               {.title = "peak memory"},
                                               {.title = "faults"},
                                               {.title = "major"},
                                               {.title = "read"},
                                               {.title = "written"},
                                               {"pid", false, TL_STYLE_DIM},
                                               {.title = "name", .left = true},
                                               {0}};
    struct tl_table table = {.columns = columns};
    size_t count = 0;
    bool any_is_short = false;
    size_t unread = count_unread(report, all);
    TL_SORT(all, by_cpu);
    TL_EACH (usage, all) {
        if (!usage->process || count++ >= TL_MIN(report->rows, MOST_PROCESSES)) continue;
        for (enum tl_polled kind = 0; kind <= TL_POLLED_WRITTEN; kind++) {
            tl_table_cell(&table, "%s%s", usage->is_short[kind] ? "≥ " : "", show(usage, kind).text);
            any_is_short |= usage->is_short[kind];
        }
        const struct tl_process_record *process = tl_capture_process(report->capture, usage->process);
        tl_table_cell(&table, "%u", process->pid);
        tl_table_cell(&table, "%s", process->name);
    }
    if (!count) return 0;
    tl_report_heading("Processes",
                      count > MOST_PROCESSES ? "those with most CPU time; --json has all" : NULL);
    tl_table_print(&table);
    if (any_is_short) tl_report_note("≥ at least: the process could not be read to its end");
    if (unread)
        tl_report_note("and %s that ended before a first reading",
                       tl_show_amount(unread, "process", "processes").text);
    return count;
}

static void print_system(const struct usage *system) {
    tl_report_note("system: peak CPU %s%s, peak memory %s; disks read %s, wrote %s; network in %s, out %s",
                   show(system, TL_POLLED_SYSTEM_CPU).text, system->known[TL_POLLED_SYSTEM_CPU] ? "%" : "",
                   show(system, TL_POLLED_SYSTEM_MEMORY).text, show(system, TL_POLLED_SYSTEM_DISK_READ).text,
                   show(system, TL_POLLED_SYSTEM_DISK_WRITTEN).text,
                   show(system, TL_POLLED_SYSTEM_RECEIVED).text, show(system, TL_POLLED_SYSTEM_SENT).text);
}

static void print(const struct tl_report *report, const void *figures) {
    print_own(report, figures);
    usages all = sum_up(report, figures);
    struct usage system = all.items[0];
    if (print_processes(report, &all) && system.known[TL_POLLED_SYSTEM_MEMORY]) print_system(&system);
    TL_RELEASE(&all);
}

static void write_json(const struct tl_report *report, const void *figures, struct tl_json *json) {
    TL_JSON_EACH_IF_ANY (json, "counters", summary, &((const struct tl_counter_stats *)figures)->counters) {
        const struct tl_counter_record *counter = summary->counter;
        tl_json_text(json, "category", counter->category);
        tl_json_text(json, "name", counter->name);
        if (*counter->description) tl_json_text(json, "description", counter->description);
        if (is_cut_short(counter)) tl_json_flag(json, "partial", true);
        tl_json_count(json, "pid", tl_capture_process(report->capture, counter->process)->pid);
        tl_json_count(json, "count", summary->count);
        tl_json_number(json, "min", type_of(counter), summary->extremes.min);
        tl_json_number(json, "max", type_of(counter), summary->extremes.max);
        tl_json_number(json, "last", type_of(counter), summary->last);
    }
}

const struct tl_report_section tl_counters_section = {gather, print, write_json, release};
