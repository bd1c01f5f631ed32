/* The answer for a person: the overview, then each call with its verdict before its evidence. */
#include "core/base/text.h"

#include "code/symbols/plain_name.h"
#include "core/base/units.h"
#include "output/text/table.h"
#include "output/why/answer.h"
#include "output/why/phrases.h"
#include "output/why/sentence.h"
#include "reader/analysis/combined/remarks.h"
#include "reader/analysis/why/distribution.h"

#include <string.h>

enum { BAR_WIDTH = 30, MOST_STACK_NAMES = 6, MOST_GROUP_VALUES = 2, LONG_NAME = 60 };

static const char *const part_words[TL_PARTS] = {"running",         "blocked",          "preempted",
                                                 "collector pause", "held by tickline", "unknown"};

static struct tl_shown show_calls(const struct tl_answer *answer, uint64_t count) {
    return answer->subject.is_frames ? tl_show_amount(count, "frame", "frames")
                                     : tl_show_amount(count, "call", "calls");
}

/* Prints and frees `text`. Prints nothing if it is NULL. */
static void print_fact(const char *label, char *text) {
    if (!text) return;
    tl_print(TL_STYLE_DIM, "    %-9s ", label);
    tl_print(TL_STYLE_PLAIN, "%s", text);
    putchar('\n');
    tl_free(text);
}

static char *list_stack(const struct tl_answer *answer, const tl_stack_names *names) {
    size_t count = answer->has_whole_stacks ? names->count : TL_MIN(names->count, (size_t)MOST_STACK_NAMES);
    struct tl_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        bool is_cut = !answer->has_whole_stacks && strlen(names->items[i]) > LONG_NAME;
        char *name = (is_cut ? tl_plain_name : tl_strdup)(names->items[i]);
        if (i) tl_put_chars(&text, " < ");
        tl_put_chars(&text, name);
        tl_free(name);
    }
    if (count < names->count) tl_put_chars(&text, " < …");
    if (count) tl_put_u8(&text, '\0');
    return (char *)text.bytes;
}

static char *list_parts(const struct tl_explanation *why) {
    char *text = NULL;
    for (enum tl_part turn = 0; turn < TL_PARTS; turn++) {
        enum tl_part part = turn ? turn - (turn <= why->cause) : why->cause;
        uint64_t ns = why->evidence.part_ns[part];
        if (ns) tl_append_phrase(&text, ", ", tl_format("%s %s", tl_show_time(ns).text, part_words[part]));
    }
    return text;
}

static void append_size(char **text, uint64_t bytes, const char *what) {
    if (bytes) tl_append_phrase(text, ", ", tl_format("%s %s", tl_show_size(bytes).text, what));
}

static void append_amount(char **text, uint64_t count, const char *one, const char *many) {
    if (count) tl_append_phrase(text, ", ", tl_strdup(tl_show_amount(count, one, many).text));
}

static void print_activity(const struct tl_explanation *why) {
    char *own = NULL;
    append_amount(&own, why->activity.allocations, "allocation", "allocations");
    append_size(&own, why->activity.allocated_bytes, "allocated");
    append_size(&own, why->activity.read_bytes, "read");
    append_size(&own, why->activity.written_bytes, "written");
    print_fact("did", own);

    const uint64_t *grown = why->polled.of;
    char *process = NULL;
    append_amount(&process, grown[TL_POLLED_MINOR_FAULTS], "page fault", "page faults");
    append_amount(&process, grown[TL_POLLED_MAJOR_FAULTS], "page fault from disk", "page faults from disk");
    append_size(&process, grown[TL_POLLED_READ], "read");
    append_size(&process, grown[TL_POLLED_WRITTEN], "written");
    append_size(&process, grown[TL_POLLED_DISK_READ], "from disk");
    append_size(&process, grown[TL_POLLED_DISK_WRITTEN], "to disk");
    if (process) tl_append_phrase(&process, " ", tl_strdup("at about that time"));
    print_fact("process", process);
}

static void print_excesses(const struct tl_explanation *why, const tl_excesses *rows, bool are_spans) {
    TL_EACH (row, rows) {
        struct tl_shown count = are_spans ? tl_show_amount(row->count, "call", "calls")
                                          : tl_show_amount(row->count, "sample", "samples");
        char *text = tl_format("%s in %s (%s", tl_show_time(row->ns).text, row->name, count.text);
        if (why->is_slow && row->typical_ns && are_spans)
            tl_append_phrase(&text, "; ",
                             tl_format("typically %s in %.*f", tl_show_time(row->typical_ns).text,
                                       row->typical_count < 0.95 ? 2 : 0, row->typical_count));
        else if (why->is_slow && row->typical_ns)
            tl_append_phrase(&text, "; ", tl_format("typically %s", tl_show_time(row->typical_ns).text));
        else if (why->is_slow && are_spans)
            tl_append_phrase(&text, "; ", tl_strdup("typically none"));
        tl_append_phrase(&text, "", tl_strdup(")"));
        print_fact(row != rows->items ? "" : are_spans ? "children" : "sampled", text);
    }
}

static void print_waits(const struct tl_answer *answer, const struct tl_explanation *why) {
    TL_EACH (wait, &why->waits) {
        char *text = tl_strdup(tl_show_time(wait->ns).text);
        if (wait->count > 1)
            tl_append_phrase(&text, " ", tl_format("(%s waits)", tl_show_count(wait->count).text));
        if (wait->stack.count)
            tl_append_phrase(&text, " in ", list_stack(answer, &wait->stack));
        else
            tl_append_phrase(&text, " ", tl_strdup("with no stack"));
        print_fact(wait == why->waits.items ? "blocked" : "", text);
    }
}

/* Frees `sentence`. */
static void print_sentence(char *sentence) {
    tl_print(TL_STYLE_BOLD, "    %s", sentence);
    putchar('\n');
    tl_free(sentence);
}

static void print_thread_time(const struct tl_answer *answer, const char *label,
                              const struct tl_explanation *link) {
    char *text = tl_thread_phrase(answer->capture, link->call.thread);
    bool is_in_wait = link->cause == TL_PART_BLOCKED && link->waits.count && link->waits.items[0].stack.count;
    char *stack = list_stack(answer, is_in_wait ? &link->waits.items[0].stack : &link->culprit_stack);
    tl_append_phrase(
        &text, ": ",
        tl_format("%s %s", tl_show_time(link->evidence.part_ns[link->cause]).text, part_words[link->cause]));
    if (stack) tl_append_phrase(&text, " in ", stack);
    print_fact(label, text);
}

static void print_rivals(const struct tl_answer *answer, const struct tl_explanation *link) {
    char *text = NULL;
    TL_EACH (rival, &link->rivals) {
        tl_append_phrase(&text, ", ",
                         tl_strdup(tl_show_time(tl_capture_ns(answer->capture, rival->time)).text));
        tl_append_phrase(&text, " to ", tl_rival_phrase(answer->capture, rival));
    }
    print_fact("cpu lost", text);
}

static void print_call(const struct tl_answer *answer, size_t rank) {
    const struct tl_explanation *why = &answer->causes.explained.items[rank];
    const struct tl_thread_record *thread = tl_capture_thread(answer->capture, why->call.thread);
    double times = (double)why->call.duration / (double)TL_MAX(answer->causes.ranking.p50, 1U);
    putchar('\n');
    tl_print(TL_STYLE_BOLD, "#%-2zu %s", rank + 1, tl_show_time(why->evidence.duration_ns).text);
    if (times >= 10)
        printf(", %s times the median", tl_show_count((uint64_t)(times + 0.5)).text);
    else if (why->is_slow)
        printf(", %.1f times the median", times);
    printf(", at %s", tl_show_moment(tl_capture_ns(answer->capture, why->call.start)).text);
    if (thread->id)
        tl_print(TL_STYLE_PLAIN, " on %s (%u)", *thread->name ? thread->name : "thread", thread->tid);
    putchar('\n');
    for (const struct tl_explanation *link = why; link; link = link->next)
        print_sentence(tl_tell_link(answer->capture, why, link));
    print_fact("with", tl_list_call_values(&why->values, SIZE_MAX));
    print_fact("time", list_parts(why));
    if (why->cause != TL_PART_BLOCKED) print_fact("stack", list_stack(answer, &why->culprit_stack));
    print_waits(answer, why);
    print_excesses(why, &why->children, true);
    print_excesses(why, &why->functions, false);
    print_activity(why);
    for (const struct tl_explanation *link = why->next; link; link = link->next)
        print_thread_time(answer, link == why->next ? "chain" : "", link);
    for (const struct tl_explanation *link = why; link; link = link->next) print_rivals(answer, link);
    if (why->advice) print_fact("next", tl_strdup(why->advice));
}

static int bit_length(uint64_t count) {
    return count ? 64 - __builtin_clzll(count) : 0;
}

/* Bars grow with the logarithm, so that one call shows beside millions. */
static void print_distribution(const struct tl_answer *answer) {
    const struct tl_column columns[] = {{.title = "from"},
                                        {.title = answer->subject.is_frames ? "frames" : "calls"},
                                        {.title = "(log scale)", .left = true},
                                        {0}};
    struct tl_table table = {.columns = columns};
    tl_bands bands = tl_bands_of(answer->capture, &answer->causes.ranking.durations);
    int longest = 1;
    TL_EACH (band, &bands) longest = TL_MAX(longest, bit_length(band->calls));
    TL_EACH (band, &bands) {
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)((bit_length(band->calls) * BAR_WIDTH + longest - 1) / longest));
        tl_table_time(&table, band->from_ns);
        tl_table_count(&table, band->calls);
        tl_table_cell(&table, "%s", bar);
    }
    putchar('\n');
    tl_table_print(&table);
    TL_RELEASE(&bands);
}

/* NULL if there is none. */
static char *show_culprit(const struct tl_verdict *verdict) {
    if (!verdict->culprit) return NULL;
    return verdict->caller ? tl_format("%s, from %s", verdict->culprit, verdict->caller)
                           : tl_strdup(verdict->culprit);
}

static void print_groups(const struct tl_answer *answer) {
    const struct tl_causes *causes = &answer->causes;
    if (causes->grouped < 2) return;
    const struct tl_column columns[] = {{.title = answer->subject.is_frames ? "frames" : "calls"},
                                        {.title = "total"},
                                        {.title = "worst"},
                                        {.title = "cause", .left = true},
                                        {.title = "culprit", .left = true},
                                        {.title = "root", .left = true},
                                        {.title = "the worst had", .left = true},
                                        {0}};
    struct tl_table table = {.columns = columns};
    TL_EACH (group, &causes->groups) {
        const struct tl_explanation *worst = &causes->explained.items[group->worst];
        char *values = tl_list_call_values(&worst->values, MOST_GROUP_VALUES);
        tl_table_count(&table, group->calls);
        tl_table_time(&table, group->total_ns);
        tl_table_time(&table, worst->evidence.duration_ns);
        tl_table_cell(&table, "%s", part_words[group->own.cause]);
        char *culprit = show_culprit(&group->own);
        tl_table_cell(&table, "%s", culprit ? culprit : "-");
        char *root = show_culprit(&group->root);
        if (group->has_chain)
            tl_table_cell(&table, "%s%s%s", part_words[group->root.cause], root ? " in " : "",
                          root ? root : "");
        else
            tl_table_blank(&table);
        tl_free(culprit);
        tl_free(root);
        tl_table_cell(&table, "%s", values ? values : "");
        tl_free(values);
    }
    putchar('\n');
    tl_print(TL_STYLE_BOLD, "The slowest %s (%s and over), by cause",
             show_calls(answer, causes->grouped).text,
             tl_show_time(causes->explained.items[causes->grouped - 1].evidence.duration_ns).text);
    putchar('\n');
    tl_table_print(&table);
}

static void print_unfinished_reasons(const struct tl_answer *answer) {
    TL_EACH (site, &tl_capture_catalog(answer->capture)->sites) {
        if (answer->subject.sites.count != 1 || !tl_map_get(&answer->subject.sites, site->id)) continue;
        tl_remarks reasons = tl_unfinished_reasons(answer->capture, site->id, answer->causes.ranking.partial);
        TL_EACH (reason, &reasons) print_fact("because", tl_strdup(*reason));
        TL_RELEASE(&reasons);
    }
}

static void print_heading(const struct tl_answer *answer) {
    const struct tl_ranking *ranking = &answer->causes.ranking;
    tl_print(TL_STYLE_BOLD, "%s", answer->name);
    printf(": %s", show_calls(answer, ranking->calls).text);
    if (answer->shown)
        printf(", median %s, p99 %s, worst %s",
               tl_show_time(tl_capture_ns(answer->capture, ranking->p50)).text,
               tl_show_time(tl_capture_ns(answer->capture, ranking->p99)).text,
               tl_show_time(ranking->worst_ns).text);
    putchar('\n');
    if (!ranking->unfinished) return;
    tl_print(TL_STYLE_WARNING, "Not ranked: %s whose end was not seen",
             show_calls(answer, ranking->unfinished).text);
    if (ranking->unfinished_ns)
        tl_print(TL_STYLE_WARNING, ", lasting at least %s%s", tl_show_time(ranking->unfinished_ns).text,
                 ranking->unfinished > 1 ? " in all" : "");
    putchar('\n');
    print_unfinished_reasons(answer);
}

static void print_hang(const struct tl_answer *answer) {
    const struct tl_hang *hang = &answer->hang;
    tl_print(TL_STYLE_WARNING, "%s", tl_tell_hang(hang));
    putchar('\n');
    TL_EACH (hung, &hang->threads) print_sentence(tl_tell_hung_thread(answer->capture, hung));
    if (hang->omitted)
        printf("    Left out: %s.\n", tl_show_amount(hang->omitted, "more thread", "more threads").text);
    TL_EACH (hung, &hang->threads)
        if (!hung->has_ended)
            print_thread_time(answer, hung == hang->threads.items ? "stacks" : "", &hung->link);
}

static void print_calls(const struct tl_answer *answer) {
    print_heading(answer);
    if (!answer->shown) {
        puts("There is no finished one to explain.");
        return;
    }
    if (answer->causes.ranking.durations.count > 1) print_distribution(answer);
    print_groups(answer);
    for (size_t rank = 0; rank < answer->shown; rank++) print_call(answer, rank);
}

void tl_print_answer(const struct tl_answer *answer) {
    if (answer->name) print_calls(answer);
    if (!answer->hang.threads.count) return;
    if (answer->name) putchar('\n');
    print_hang(answer);
}
