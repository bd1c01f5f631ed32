#include "output/why/json.h"

#include "core/base/text.h"
#include "output/text/terminal.h"
#include "output/text/values.h"
#include "output/why/answer.h"
#include "output/why/sentence.h"

/* Values of one name may differ in their flags. The last of them stands in the place of the first, so this
 * returns NULL for all but the first. */
static const struct tl_call_value *value_in_place_of(const struct tl_call_value *value,
                                                     const tl_call_values *values) {
    const struct tl_call_value *last = value;
    TL_EACH (other, values) {
        if (tl_is_argument_or_result(other) != tl_is_argument_or_result(value) ||
            strcmp(other->name, value->name) != 0)
            continue;
        if (other < value) return NULL;
        last = other;
    }
    return last;
}

static void write_values(struct tl_json *json, const tl_call_values *values, bool arguments) {
    TL_JSON_OBJECT (json, arguments ? "args" : "values")
        TL_EACH (place, values) {
            const struct tl_call_value *value = value_in_place_of(place, values);
            if (!value || tl_is_argument_or_result(value) != arguments) continue;
            struct tl_bytes data = {value->data.size ? (void *)value->data.bytes : "", value->data.size};
            if (value->type == TL_VALUE_UNREADABLE && !(value->flags & TL_VALUE_IS_MISSING))
                tl_json_text(json, value->name, "unreadable");
            else
                tl_json_value(json, value->name, value->type, value->flags & TL_VALUE_IS_ARRAY, data);
        }
}

static void write_stack(struct tl_json *json, const char *key, const tl_stack_names *names) {
    TL_JSON_ARRAY (json, key)
        TL_EACH (name, names) tl_json_text(json, NULL, *name);
}

static void write_excesses(struct tl_json *json, const char *key, const char *count_key,
                           const tl_excesses *rows) {
    TL_JSON_EACH (json, key, row, rows) {
        tl_json_text(json, "name", row->name);
        tl_json_count(json, "total_ns", row->ns);
        tl_json_count(json, "typical_ns", row->typical_ns);
        tl_json_count(json, count_key, row->count);
    }
}

static void write_activity(struct tl_json *json, const struct tl_capture *capture,
                           const struct tl_explanation *why) {
    unsigned kinds = tl_activity_kinds(capture);
    if (kinds & TL_ACTIVITY_HEAP && !why->heap_is_late) {
        tl_json_count(json, "allocations", why->activity.allocations);
        tl_json_count(json, "allocated_bytes", why->activity.allocated_bytes);
    }
    if (kinds & TL_ACTIVITY_IO) {
        tl_json_count(json, "read_bytes", why->activity.read_bytes);
        tl_json_count(json, "written_bytes", why->activity.written_bytes);
    }
    TL_JSON_OBJECT (json, "process")
        for (enum tl_polled kind = 0; kind < TL_POLLED_KINDS; kind++)
            if (why->polled.of[kind]) tl_json_count(json, tl_polled_name(kind)->name, why->polled.of[kind]);
}

/* Frees `sentence`. */
static void write_sentence(struct tl_json *json, char *sentence) {
    tl_json_text(json, "sentence", sentence);
    tl_free(sentence);
}

static void write_thread_time(struct tl_json *json, const struct tl_capture *capture,
                              const struct tl_explanation *link) {
    const struct tl_thread_record *thread = tl_capture_thread(capture, link->call.thread);
    tl_json_count(json, "pid", tl_capture_process(capture, thread->process)->pid);
    tl_json_count(json, "tid", thread->tid);
    tl_json_text(json, "thread", thread->name);
    tl_json_count(json, "ns", link->evidence.duration_ns);
    tl_json_text(json, "cause", tl_part_name(link->cause));
    tl_json_text(json, "culprit", link->culprit);
    write_stack(json, "stack", &link->culprit_stack);
    uint32_t span = link->evidence.enclosing[0].site;
    tl_json_text(json, "span", span ? tl_capture_site(capture, span)->name : NULL);
    if (span) {
        write_values(json, &link->span_values, true);
        write_values(json, &link->span_values, false);
    } else {
        tl_json_null(json, "args");
        tl_json_null(json, "values");
    }
    bool has_name = link->holdup.is_known && *link->holdup.wait.name;
    tl_json_text(json, "waited_on", has_name ? link->holdup.wait.name : NULL);
}

static void write_rivals(struct tl_json *json, const struct tl_capture *capture, const tl_rivals *rivals) {
    static const char *const kinds[] = {[TL_RIVAL_THREAD] = "thread",
                                        [TL_RIVAL_PROCESS] = "process",
                                        [TL_RIVAL_QUOTA] = "quota",
                                        [TL_RIVAL_HOST] = "host"};
    TL_JSON_EACH (json, "rivals", rival, rivals) {
        const struct tl_thread_record *thread = tl_capture_thread(capture, rival->thread);
        tl_json_text(json, "kind", kinds[rival->kind]);
        tl_json_text(json, "name", thread->id ? thread->name : rival->name);
        tl_json_count(json, "pid",
                      thread->id ? tl_capture_process(capture, thread->process)->pid : rival->pid);
        tl_json_count(json, "tid", thread->tid);
        tl_json_count(json, "ns", tl_capture_ns(capture, rival->time));
    }
}

static void write_link(struct tl_json *json, const struct tl_capture *capture,
                       const struct tl_explanation *first, const struct tl_explanation *link) {
    static const char *const ends[TL_CHAIN_ENDS] = {
        [TL_END_ITSELF] = "itself",       [TL_END_TIMED_OUT] = "timed_out", [TL_END_OUTSIDE] = "outside",
        [TL_END_UNWATCHED] = "unwatched", [TL_END_MISSING] = "missing",     [TL_END_UNBORN] = "not_started",
        [TL_END_SEVERAL] = "several",     [TL_END_UNCLEAR] = "unclear"};
    write_thread_time(json, capture, link);
    tl_json_text(json, "through", link->through);
    tl_json_text(json, "caller", link->caller);
    tl_json_flag(json, "guess", link->is_guess);
    write_rivals(json, capture, &link->rivals);
    tl_json_text(json, "end", link->next ? NULL : ends[link->end]);
    write_sentence(json, tl_tell_link(capture, first, link));
}

void tl_json_write_explanation(struct tl_json *json, const struct tl_capture *capture,
                               const struct tl_explanation *why) {
    const struct tl_thread_record *thread = tl_capture_thread(capture, why->call.thread);
    tl_json_count(json, "start_ns", tl_capture_ns(capture, why->call.start));
    tl_json_count(json, "duration_ns", why->evidence.duration_ns);
    tl_json_count(json, "tid", thread->tid);
    tl_json_text(json, "thread", thread->name);
    write_values(json, &why->values, true);
    write_values(json, &why->values, false);
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        char *key = tl_format("%s_ns", tl_part_name(part));
        tl_json_count(json, key, why->evidence.part_ns[part]);
        tl_free(key);
    }
    tl_json_text(json, "cause", tl_part_name(why->cause));
    tl_json_text(json, "culprit", why->culprit);
    write_stack(json, "culprit_stack", &why->culprit_stack);
    write_sentence(json, tl_tell_link(capture, why, why));
    tl_json_text(json, "advice", why->advice);
    write_excesses(json, "children", "calls", &why->children);
    write_excesses(json, "functions", "samples", &why->functions);
    TL_JSON_EACH (json, "waits", wait, &why->waits) {
        tl_json_count(json, "total_ns", wait->ns);
        tl_json_count(json, "count", wait->count);
        tl_json_text(json, "call", wait->call);
        write_stack(json, "stack", &wait->stack);
    }
    write_activity(json, capture, why);
    TL_JSON_ARRAY (json, "chain")
        for (const struct tl_explanation *link = why; link; link = link->next)
            TL_JSON_OBJECT (json, NULL) write_link(json, capture, why, link);
    TL_JSON_OBJECT (json, "root") write_link(json, capture, why, tl_root_of(why));
}

void tl_json_write_distribution(struct tl_json *json, tl_bands bands) {
    TL_JSON_EACH (json, "distribution", band, &bands) {
        tl_json_count(json, "from_ns", band->from_ns);
        tl_json_count(json, "until_ns", band->until_ns);
        tl_json_count(json, "calls", band->calls);
    }
    TL_RELEASE(&bands);
}

void tl_json_write_ranking(struct tl_json *json, const struct tl_capture *capture,
                           const struct tl_ranking *ranking) {
    tl_json_count(json, "calls", ranking->calls);
    tl_json_count(json, "unfinished", ranking->unfinished);
    tl_json_flag(json, "partial", ranking->partial);
    tl_json_count(json, "p50_ns", tl_capture_ns(capture, ranking->p50));
    tl_json_count(json, "p99_ns", tl_capture_ns(capture, ranking->p99));
}

static void write_verdict(struct tl_json *json, const struct tl_verdict *verdict) {
    tl_json_text(json, "cause", tl_part_name(verdict->cause));
    tl_json_text(json, "culprit", verdict->culprit);
    tl_json_text(json, "caller", verdict->caller);
}

static void write_hung_thread(struct tl_json *json, const struct tl_capture *capture,
                              const struct tl_hung_thread *hung) {
    const struct tl_holdup *holdup = &hung->link.holdup;
    write_thread_time(json, capture, &hung->link);
    tl_json_text(json, "waits_for", holdup->is_known ? tl_manner_name(holdup->wait.kind, holdup->use) : NULL);
    if (hung->holder)
        tl_json_count(json, "holder_tid", tl_capture_thread(capture, hung->holder)->tid);
    else
        tl_json_null(json, "holder_tid");
    tl_json_flag(json, "in_cycle", hung->deadlock);
    tl_json_count(json, "alike", hung->alike);
    write_sentence(json, tl_tell_hung_thread(capture, hung));
}

static void write_hang(struct tl_json *json, const struct tl_capture *capture, const struct tl_hang *hang) {
    if (!hang->threads.count) {
        tl_json_null(json, "hang");
        return;
    }
    TL_JSON_OBJECT (json, "hang") {
        tl_json_flag(json, "deadlock", hang->deadlock == TL_DEADLOCK);
        tl_json_text(json, "sentence", tl_tell_hang(hang));
        TL_JSON_EACH (json, "threads", hung, &hang->threads) write_hung_thread(json, capture, hung);
        tl_json_count(json, "omitted", hang->omitted);
    }
}

static void write_overview(struct tl_json *json, const struct tl_answer *answer) {
    const struct tl_causes *causes = &answer->causes;
    TL_JSON_EACH (json, "causes", group, &causes->groups) {
        const struct tl_explanation *worst = &causes->explained.items[group->worst];
        write_verdict(json, &group->own);
        tl_json_count(json, "calls", group->calls);
        tl_json_count(json, "total_ns", group->total_ns);
        tl_json_count(json, "max_ns", worst->evidence.duration_ns);
        write_values(json, &worst->values, true);
        TL_JSON_OBJECT (json, "root") write_verdict(json, &group->root);
    }
    tl_json_write_distribution(json, tl_bands_of(answer->capture, &causes->ranking.durations));
}

void tl_print_answer_as_json(const struct tl_answer *answer) {
    struct tl_json *json = &TL_JSON_TO_STDOUT;
    TL_JSON_OBJECT (json, NULL) {
        tl_json_count(json, "schema", 1);
        tl_json_text(json, "name", answer->name);
        tl_json_write_ranking(json, answer->capture, &answer->causes.ranking);
        TL_JSON_ARRAY (json, "slowest")
            for (size_t i = 0; i < answer->shown; i++)
                TL_JSON_OBJECT (json, NULL)
                    tl_json_write_explanation(json, answer->capture, &answer->causes.explained.items[i]);
        write_overview(json, answer);
        write_hang(json, answer->capture, &answer->hang);
        tl_json_write_warnings(json, &answer->warnings);
    }
    tl_json_finish(json);
}
