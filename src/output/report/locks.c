/* The locks that threads waited for, with their waiters and holders. */
#include "reader/analysis/waits/locks.h"
#include "code/symbols/plain_name.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "output/report/stack_views.h"
#include "reader/analysis/waits/manner.h"

#include <inttypes.h>

enum { LOCK_ROWS = 5, PARTY_ROWS = 3, NOTABLE_WAIT_NS = 1000000, NOTABLE_PART = 1000 };

/* The locks of one thread, or of all that are selected. */
struct group {
    const struct tl_thread_record *thread;
    const struct tl_stack_functions *functions;
    const struct tl_lock *items;
    size_t count;
};

struct figures {
    struct tl_contended_locks contended;
    TL_ARRAY(struct group) groups; /* all selected threads, and then under --by-thread each */
};

static tl_group_writer write_group;

static void *gather(struct tl_report *report) {
    struct tl_contended_locks contended =
        tl_contended_locks_of(report->capture, report->selection, report->by_thread);
    if (!contended.locks.count) {
        tl_contended_locks_release(&contended);
        return NULL;
    }
    struct figures *figures = TL_NEW(struct figures);
    figures->contended = contended;
    TL_EACH (lock, &contended.locks) {
        if (lock == contended.locks.items || lock->thread != lock[-1].thread)
            TL_PUSH(&figures->groups,
                    (struct group){lock->thread ? tl_capture_thread(report->capture, lock->thread) : NULL,
                                   &figures->contended.functions, lock, 0});
        TL_LAST(&figures->groups).count++;
    }
    TL_EACH (group, &figures->groups) tl_report_add_thread_group(report, group->thread, write_group, group);
    return figures;
}

static void release(void *context) {
    struct figures *figures = context;
    tl_contended_locks_release(&figures->contended);
    TL_RELEASE(&figures->groups);
    tl_free(figures);
}

static char *describe(const struct tl_capture *capture, const struct tl_lock *lock) {
    if (!lock->key) return tl_strdup(lock->kind == TL_WAIT_FILE_LOCK ? "other file locks" : "other locks");
    if (*lock->name) return tl_strdup(lock->name);
    if (lock->kind == TL_WAIT_FILE_LOCK) return tl_strdup("a file with no path");
    if (!lock->process) return tl_strdup("in shared memory");
    if (tl_capture_catalog(capture)->processes.count == 1) return tl_format("0x%" PRIx64, lock->key);
    return tl_format("0x%" PRIx64 " in pid %u", lock->key, tl_capture_process(capture, lock->process)->pid);
}

static void add_party(struct tl_table *table, const struct tl_report *report, const struct group *group,
                      const struct tl_lock_party *party, const char *role) {
    tl_table_time(table, tl_capture_ns(report->capture, party->weight.amount));
    tl_table_cell(table, "%s", party->weight.count ? tl_show_count(party->weight.count).text : "");
    for (int i = 0; i < 2; i++) tl_table_blank(table);
    if (party->threads.count == 1)
        tl_table_thread(table, report->capture, party->threads.items[0].thread);
    else
        tl_table_cell(table, "%s threads", tl_show_count(party->threads.count).text);
    char *path = tl_call_path_text(report, group->functions, party->functions, party->depth);
    const char *unknown = party->weight.count ? "[no stack]" : "[never released]";
    tl_table_cell(table, "  %s  %s", role, party->depth ? path : unknown);
    tl_free(path);
}

static void add_parties(struct tl_table *table, const struct tl_report *report, const struct group *group,
                        const tl_lock_parties *parties, const char *role) {
    size_t rows = TL_MIN(parties->count, report->rows == SIZE_MAX ? SIZE_MAX : (size_t)PARTY_ROWS);
    for (size_t i = 0; i < rows; i++) add_party(table, report, group, &parties->items[i], role);
    if (rows == parties->count) return;
    for (int i = 0; i < 5; i++) tl_table_blank(table);
    tl_table_cell(table, "  and %s more", tl_show_count(parties->count - rows).text);
}

static void add_lock(struct tl_table *table, const struct tl_report *report, const struct group *group,
                     const struct tl_lock *lock) {
    const struct tl_capture *capture = report->capture;
    tl_table_time(table, tl_capture_ns(capture, lock->weight.amount));
    tl_table_count(table, lock->weight.count);
    tl_table_time(table, tl_capture_ns(capture, lock->worst));
    tl_table_cell(table, "%s", tl_show_moment(tl_capture_ns(capture, lock->worst_start)).text);
    tl_table_thread(table, capture, lock->worst_thread);
    char *what = describe(capture, lock), *plain = tl_plain_name(lock->call);
    char *call = tl_name_text(report, plain);
    tl_table_cell(table, "%s%s%s", what, *call ? ", by " : "", call);
    tl_free(what);
    tl_free(plain);
    tl_free(call);
    add_parties(table, report, group, &lock->waiters, "waiter");
    add_parties(table, report, group, &lock->holders, "holder");
}

static bool is_notable(const struct tl_report *report, const struct tl_lock *lock) {
    return report->rows_are_given || tl_capture_ns(report->capture, lock->worst) >= NOTABLE_WAIT_NS ||
           tl_capture_ns(report->capture, lock->weight.amount) >= tl_report_length_ns(report) / NOTABLE_PART;
}

static void print_group(const struct tl_report *report, const struct group *group) {
    static const struct tl_column columns[] = {{.title = "time"},
                                               {.title = "count"},
                                               {.title = "worst"},
                                               {"at", false, TL_STYLE_DIM},
                                               {"on", true, TL_STYLE_DIM},
                                               {.title = "lock", .left = true},
                                               {0}};
    struct tl_report brief = tl_report_briefly(report, LOCK_ROWS);
    struct tl_table table = {.columns = columns};
    struct tl_weight sum = {0};
    size_t rows = 0;
    TL_EACH (lock, group) {
        tl_weight_add(&sum, lock->weight);
        if (rows == brief.rows || !is_notable(report, lock)) continue;
        add_lock(&table, report, group, lock);
        rows++;
    }
    char *detail = tl_format("%s for %s took %s", tl_show_amount(sum.count, "wait", "waits").text,
                             tl_show_amount(group->count, "lock", "locks").text,
                             tl_show_time(tl_capture_ns(report->capture, sum.amount)).text);
    tl_report_group_heading(report, group->thread, "Contended locks", detail);
    tl_free(detail);
    if (!rows) return;
    tl_table_print(&table);
    brief.rows = rows;
    tl_report_note_rest(&brief, group->count);
}

static void print(const struct tl_report *report, const void *context) {
    const struct figures *figures = context;
    TL_EACH (group, &figures->groups)
        if (group->thread || figures->groups.count == 1) print_group(report, group);
}

static void write_weight(struct tl_json *json, const struct tl_capture *capture, struct tl_weight weight) {
    tl_json_count(json, "count", weight.count);
    tl_json_count(json, "total_ns", tl_capture_ns(capture, weight.amount));
}

static void write_parties(struct tl_json *json, const char *key, const struct tl_stack_functions *functions,
                          const tl_lock_parties *parties) {
    const struct tl_capture *capture = functions->capture;
    TL_JSON_EACH (json, key, party, parties) {
        write_weight(json, capture, party->weight);
        TL_JSON_ARRAY (json, "stack")
            for (size_t i = 0; i < party->depth; i++)
                tl_json_text(json, NULL, functions->functions.items[party->functions[i]].name);
        TL_JSON_EACH (json, "threads", each, &party->threads) {
            tl_json_write_thread(json, capture, tl_capture_thread(capture, each->thread));
            write_weight(json, capture, each->weight);
        }
    }
}

static void write_group(const struct tl_report *report, const void *context, struct tl_json *json) {
    const struct group *group = context;
    const struct tl_capture *capture = report->capture;
    TL_JSON_EACH (json, "locks", lock, group) {
        tl_json_text(json, "kind", tl_manner_name(lock->kind, TL_FUTEX_LOCK));
        if (lock->process) {
            char *address = tl_format("0x%" PRIx64, lock->key);
            tl_json_count(json, "pid", tl_capture_process(capture, lock->process)->pid);
            tl_json_text(json, "address", address);
            tl_free(address);
        }
        if (*lock->name) tl_json_text(json, "path", lock->name);
        tl_json_text(json, "call", *lock->call ? lock->call : NULL);
        write_weight(json, capture, lock->weight);
        tl_json_count(json, "max_ns", tl_capture_ns(capture, lock->worst));
        tl_json_count(json, "max_start_ns", tl_capture_ns(capture, lock->worst_start));
        tl_json_count(json, "max_tid", tl_capture_thread(capture, lock->worst_thread)->tid);
        write_parties(json, "waiters", group->functions, &lock->waiters);
        write_parties(json, "holders", group->functions, &lock->holders);
    }
}

static void write_json(const struct tl_report *report, const void *context, struct tl_json *json) {
    write_group(report, ((const struct figures *)context)->groups.items, json);
}

const struct tl_report_section tl_locks_section = {gather, print, write_json, release};
