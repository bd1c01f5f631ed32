#include "output/why/json.h"

#include "core/base/text.h"
#include "output/text/terminal.h"
#include "output/text/values.h"
#include "output/why/answer.h"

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

static void write_values(struct tl_json *json, const struct tl_explanation *why, bool arguments) {
    TL_JSON_OBJECT (json, arguments ? "args" : "values")
        TL_EACH (place, &why->values) {
            const struct tl_call_value *value = value_in_place_of(place, &why->values);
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

void tl_json_write_explanation(struct tl_json *json, const struct tl_capture *capture,
                               const struct tl_explanation *why) {
    const struct tl_thread_record *thread = tl_capture_thread(capture, why->call.thread);
    tl_json_count(json, "start_ns", tl_capture_ns(capture, why->call.start));
    tl_json_count(json, "duration_ns", why->evidence.duration_ns);
    tl_json_count(json, "tid", thread->tid);
    tl_json_text(json, "thread", thread->name);
    write_values(json, why, true);
    write_values(json, why, false);
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        char *key = tl_format("%s_ns", tl_part_name(part));
        tl_json_count(json, key, why->evidence.part_ns[part]);
        tl_free(key);
    }
    tl_json_text(json, "cause", tl_part_name(why->cause));
    tl_json_text(json, "culprit", why->culprit);
    write_stack(json, "culprit_stack", &why->culprit_stack);
    tl_json_text(json, "sentence", why->sentence);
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

static void write_overview(struct tl_json *json, const struct tl_answer *answer) {
    const struct tl_causes *causes = &answer->causes;
    TL_JSON_EACH (json, "causes", group, &causes->groups) {
        const struct tl_explanation *worst = &causes->explained.items[group->worst];
        tl_json_text(json, "cause", tl_part_name(group->cause));
        tl_json_text(json, "culprit", group->culprit);
        tl_json_count(json, "calls", group->calls);
        tl_json_count(json, "total_ns", group->total_ns);
        tl_json_count(json, "max_ns", worst->evidence.duration_ns);
        write_values(json, worst, true);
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
        tl_json_write_warnings(json, &answer->warnings);
    }
    tl_json_finish(json);
}
