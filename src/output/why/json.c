#include "output/why/json.h"

#include "core/base/text.h"
#include "output/text/terminal.h"
#include "output/text/values.h"
#include "output/why/answer.h"

static void set_text_or_null(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, text ? tl_json_text(text) : json_null());
}

static json_t *values_of(const struct tl_explanation *why, bool arguments) {
    json_t *object = json_object();
    TL_EACH (value, &why->values) {
        if (tl_is_argument_or_result(value) != arguments) continue;
        char *key = tl_valid_utf8(value->name);
        struct tl_bytes data = {value->data.size ? (void *)value->data.bytes : "", value->data.size};
        json_object_set_new(object, key,
                            value->type == TL_VALUE_UNREADABLE && !(value->flags & TL_VALUE_IS_MISSING)
                                ? tl_json_text("unreadable")
                                : tl_json_value(value->type, value->flags & TL_VALUE_IS_ARRAY, data));
        tl_free(key);
    }
    return object;
}

static json_t *stack_of(const tl_stack_names *names) {
    json_t *array = json_array();
    TL_EACH (name, names) json_array_append_new(array, tl_json_text(*name));
    return array;
}

static void add_excesses(json_t *item, const char *key, const char *count_key, const tl_excesses *rows) {
    json_object_set_new(item, key, json_array());
    TL_EACH (row, rows) {
        json_t *added = tl_json_add_item(item, key);
        tl_json_set_text(added, "name", row->name);
        tl_json_set_count(added, "total_ns", row->ns);
        tl_json_set_count(added, "typical_ns", row->typical_ns);
        tl_json_set_count(added, count_key, row->count);
    }
}

static void add_activity(json_t *item, const struct tl_capture *capture, const struct tl_explanation *why) {
    unsigned kinds = tl_activity_kinds(capture);
    if (kinds & TL_ACTIVITY_HEAP && !why->heap_is_late) {
        tl_json_set_count(item, "allocations", why->activity.allocations);
        tl_json_set_count(item, "allocated_bytes", why->activity.allocated_bytes);
    }
    if (kinds & TL_ACTIVITY_IO) {
        tl_json_set_count(item, "read_bytes", why->activity.read_bytes);
        tl_json_set_count(item, "written_bytes", why->activity.written_bytes);
    }
    json_t *process = json_object();
    for (enum tl_polled kind = 0; kind < TL_POLLED_KINDS; kind++)
        if (why->polled.of[kind])
            tl_json_set_count(process, tl_polled_name(kind)->name, why->polled.of[kind]);
    json_object_set_new(item, "process", process);
}

void tl_json_set_explanation(json_t *item, const struct tl_capture *capture,
                             const struct tl_explanation *why) {
    const struct tl_thread_record *thread = tl_capture_thread(capture, why->call.thread);
    tl_json_set_count(item, "start_ns", tl_capture_ns(capture, why->call.start));
    tl_json_set_count(item, "duration_ns", why->evidence.duration_ns);
    tl_json_set_count(item, "tid", thread->tid);
    tl_json_set_text(item, "thread", thread->name);
    json_object_set_new(item, "args", values_of(why, true));
    json_object_set_new(item, "values", values_of(why, false));
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        char *key = tl_format("%s_ns", tl_part_name(part));
        tl_json_set_count(item, key, why->evidence.part_ns[part]);
        tl_free(key);
    }
    tl_json_set_text(item, "cause", tl_part_name(why->cause));
    set_text_or_null(item, "culprit", why->culprit);
    json_object_set_new(item, "culprit_stack", stack_of(&why->culprit_stack));
    tl_json_set_text(item, "sentence", why->sentence);
    set_text_or_null(item, "advice", why->advice);
    add_excesses(item, "children", "calls", &why->children);
    add_excesses(item, "functions", "samples", &why->functions);
    json_object_set_new(item, "waits", json_array());
    TL_EACH (wait, &why->waits) {
        json_t *added = tl_json_add_item(item, "waits");
        tl_json_set_count(added, "total_ns", wait->ns);
        tl_json_set_count(added, "count", wait->count);
        set_text_or_null(added, "call", wait->call);
        json_object_set_new(added, "stack", stack_of(&wait->stack));
    }
    add_activity(item, capture, why);
}

void tl_json_set_distribution(json_t *root, tl_bands bands) {
    json_object_set_new(root, "distribution", json_array());
    TL_EACH (band, &bands) {
        json_t *item = tl_json_add_item(root, "distribution");
        tl_json_set_count(item, "from_ns", band->from_ns);
        tl_json_set_count(item, "until_ns", band->until_ns);
        tl_json_set_count(item, "calls", band->calls);
    }
    TL_RELEASE(&bands);
}

void tl_json_set_ranking(json_t *root, const struct tl_capture *capture, const struct tl_ranking *ranking) {
    tl_json_set_count(root, "calls", ranking->calls);
    tl_json_set_count(root, "unfinished", ranking->unfinished);
    tl_json_set_flag(root, "partial", ranking->partial);
    tl_json_set_count(root, "p50_ns", tl_capture_ns(capture, ranking->p50));
    tl_json_set_count(root, "p99_ns", tl_capture_ns(capture, ranking->p99));
}

static void add_overview(json_t *root, const struct tl_answer *answer) {
    const struct tl_causes *causes = &answer->causes;
    json_object_set_new(root, "causes", json_array());
    TL_EACH (group, &causes->groups) {
        const struct tl_explanation *worst = &causes->explained.items[group->worst];
        json_t *item = tl_json_add_item(root, "causes");
        tl_json_set_text(item, "cause", tl_part_name(group->cause));
        set_text_or_null(item, "culprit", group->culprit);
        tl_json_set_count(item, "calls", group->calls);
        tl_json_set_count(item, "total_ns", group->total_ns);
        tl_json_set_count(item, "max_ns", worst->evidence.duration_ns);
        json_object_set_new(item, "args", values_of(worst, true));
    }
    tl_json_set_distribution(root, tl_bands_of(answer->capture, &causes->ranking.durations));
}

void tl_print_answer_as_json(const struct tl_answer *answer) {
    json_t *root = json_object();
    tl_json_set_count(root, "schema", 1);
    tl_json_set_text(root, "name", answer->name);
    tl_json_set_ranking(root, answer->capture, &answer->causes.ranking);
    json_object_set_new(root, "slowest", json_array());
    for (size_t i = 0; i < answer->shown; i++)
        tl_json_set_explanation(tl_json_add_item(root, "slowest"), answer->capture,
                                &answer->causes.explained.items[i]);
    add_overview(root, answer);
    tl_json_set_warnings(root, &answer->warnings);
    tl_json_print(root);
}
