/* This folder makes the output of `tickline report`, on the command's thread or on one of the viewer's. A
 * report is a list of sections, each in a file of its own. A new one is declared below and listed in
 * sections.c. All sections gather their figures before any prints, since damage to a capture shows only when
 * it is read. */
#ifndef TL_OUTPUT_REPORT_SECTION_H
#define TL_OUTPUT_REPORT_SECTION_H

#include "core/base/map.h"
#include "core/capture/selection.h"
#include "output/text/json.h"
#include "output/text/table.h"
#include "reader/analysis/common/warnings.h"

#include <string.h>

enum tl_sort_key {
    TL_SORT_TOTAL,
    TL_SORT_SELF,
    TL_SORT_CALLS,
    TL_SORT_P50,
    TL_SORT_P99,
    TL_SORT_MAX,
    TL_SORT_NAME
};

struct tl_report;

/* Adds members for `group`, which is a section's figures for one thread or for all that are selected. */
typedef void tl_group_writer(const struct tl_report *report, const void *group, struct tl_json *json);

struct tl_thread_group {
    tl_group_writer *write;
    const void *group;
};

/* One item of the JSON's "by_thread", to which several sections contribute. */
struct tl_thread_item {
    const struct tl_thread_record *thread;
    TL_ARRAY(struct tl_thread_group) groups;
};

struct tl_report {
    const struct tl_capture *capture;
    const struct tl_selection *selection;
    bool json, tree, bottom_up, by_thread;
    bool sort_is_given, rows_are_given;
    bool omits_lines; /* The JSON has no hot source lines. */
    enum tl_sort_key sort;
    size_t rows;             /* the most rows in a table; JSON has all */
    const char *by_argument; /* or NULL */
    bool shows_cost;         /* A section shows the measuring cost, so the overview need not. */
    struct tl_warnings warnings;
    TL_ARRAY(struct tl_thread_item) thread_items;
    struct tl_map thread_places; /* from a thread's id to one more than its index in `thread_items` */
};

struct tl_report_section {
    /* Returns what the other functions are given, or NULL if the section has nothing to say. If this function
     * is NULL, the others are given NULL. */
    void *(*gather)(struct tl_report *report);
    void (*print)(const struct tl_report *report, const void *figures);
    /* Leaves out the groups of single threads, which `gather` passes to tl_report_add_thread_group. */
    void (*write_json)(const struct tl_report *report, const void *figures, struct tl_json *json);
    void (*release)(void *figures); /* may be NULL */
};

extern const struct tl_report_section tl_overview_section;
extern const struct tl_report_section tl_kept_section;
extern const struct tl_report_section tl_spans_section;
extern const struct tl_report_section tl_tree_section;
extern const struct tl_report_section tl_meters_section;
extern const struct tl_report_section tl_by_argument_section;
extern const struct tl_report_section tl_samples_section;
extern const struct tl_report_section tl_off_cpu_section;
extern const struct tl_report_section tl_locks_section;
extern const struct tl_report_section tl_io_section;
extern const struct tl_report_section tl_frames_section;
extern const struct tl_report_section tl_heap_section;
extern const struct tl_report_section tl_collections_section;
extern const struct tl_report_section tl_counters_section;
extern const struct tl_report_section tl_values_section;
extern const struct tl_report_section tl_instants_section;
extern const struct tl_report_section tl_messages_section;
extern const struct tl_report_section tl_refused_section;

/* Copies a variable, for `gather` to return. Free with tl_free. */
#define TL_FIGURES(variable) memcpy(tl_alloc(1, sizeof(variable)), &(variable), sizeof(variable))

/* Returns a copy of the report whose tables have at most `rows` rows, unless --rows is given. */
struct tl_report tl_report_briefly(const struct tl_report *report, size_t rows);
/* Prints a blank line, then the title in bold, then `detail`, which may be NULL. */
void tl_report_heading(const char *title, const char *detail);
/* Prints a remark under a table. */
void tl_report_note(const char *format, ...) TL_PRINTF(1, 2);
/* Says how many of `count` rows were left out, if any. */
void tl_report_note_rest(const struct tl_report *report, size_t count);
/* Prints a heading, a table of the first of `count` rows, and how many were left out. */
void tl_report_table(const struct tl_report *report, const char *title, struct tl_table *table, size_t count);
/* Adds a cell that names a thread. It is blank for id 0, or if the capture has only one thread. */
void tl_table_thread(struct tl_table *table, const struct tl_capture *capture, uint32_t id);

/* Orders two sites by name, for rows whose figures are equal. */
int tl_report_compare_names(const struct tl_report *report, uint32_t site, uint32_t other);

/* Returns how much of the capture lies between --since and --until. */
uint64_t tl_report_length_ns(const struct tl_report *report);

/* The threads that one table covers: a single thread under --by-thread, and otherwise all that are selected.
 */
struct tl_report_group {
    const struct tl_thread_record *thread; /* or NULL */
    struct tl_selection selection;
};

/* Steps through the groups. Start with `*position` 0. */
bool tl_report_next_group(const struct tl_report *report, size_t *position, struct tl_report_group *group);
/* Prints the heading of a group's table, which names its thread. */
void tl_report_group_heading(const struct tl_report *report, const struct tl_thread_record *thread,
                             const char *title, const char *detail);
/* Writes "pid", "tid" and "name". */
void tl_json_write_thread(struct tl_json *json, const struct tl_capture *capture,
                          const struct tl_thread_record *thread);
/* Has `write` called within the thread's item of "by_thread". `group` must stay where it is until the section
 * is released. Does nothing if `thread` is NULL. */
void tl_report_add_thread_group(struct tl_report *report, const struct tl_thread_record *thread,
                                tl_group_writer *write, const void *group);

#endif
