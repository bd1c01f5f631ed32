#include "output/why/phrases.h"

#include "code/symbols/plain_name.h"
#include "core/base/text.h"
#include "output/text/values.h"

enum { MOST_SPAN_VALUES = 3 };

void tl_append_phrase(char **text, const char *separator, char *item) {
    char *longer = *text ? tl_format("%s%s%s", *text, separator, item) : tl_strdup(item);
    tl_free(*text);
    tl_free(item);
    *text = longer;
}

char *tl_show_call_value(const struct tl_call_value *value, bool is_whole) {
    struct tl_bytes data = {value->data.size ? (void *)value->data.bytes : "", value->data.size};
    return (is_whole ? tl_show_whole_value : tl_show_value)(value->type, value->flags, data);
}

static bool says_little(const struct tl_call_value *value) {
    return value->type == TL_VALUE_POINTER || value->flags & TL_VALUE_IS_MISSING;
}

char *tl_list_call_values(const tl_call_values *values, size_t most) {
    size_t others = 0;
    TL_EACH (value, values) others += !says_little(value);
    others = TL_MIN(others, most);
    size_t addresses = most - others;
    char *text = NULL;
    TL_EACH (value, values) {
        size_t *room = says_little(value) ? &addresses : &others;
        if (!*room) continue;
        --*room;
        char *shown = tl_show_call_value(value, most == SIZE_MAX);
        tl_append_phrase(&text, ", ", tl_format("%s = %s", value->name, shown));
        tl_free(shown);
    }
    return text;
}

const char *tl_thread_name(const struct tl_capture *capture, uint32_t thread) {
    const struct tl_thread_record *record = tl_capture_thread(capture, thread);
    const char *name = *record->name ? record->name : tl_capture_process(capture, record->process)->name;
    return *name ? name : "thread";
}

char *tl_thread_phrase(const struct tl_capture *capture, uint32_t thread) {
    return tl_format("%s (%u)", tl_thread_name(capture, thread), tl_capture_thread(capture, thread)->tid);
}

char *tl_rival_phrase(const struct tl_capture *capture, const struct tl_rival *rival) {
    const char *name = rival->name ? rival->name : "";
    switch (rival->kind) {
    case TL_RIVAL_THREAD: return tl_thread_phrase(capture, rival->thread);
    case TL_RIVAL_PROCESS: return tl_format("the process %s%s(%u)", name, *name ? " " : "", rival->pid);
    case TL_RIVAL_QUOTA: return tl_format("the CPU quota of its cgroup%s%s", *name ? " " : "", name);
    default: return tl_strdup("the host of this virtual machine");
    }
}

/* Every thread of such a program is in one of these from start to end. */
static bool is_whole_thread(const char *span) {
    return !strcmp(span, "main") || !strcmp(span, "<module>") || !strcmp(span, "Thread._bootstrap");
}

char *tl_span_phrase(const struct tl_capture *capture, const struct tl_explanation *link) {
    uint32_t site = link->inner_span ? link->inner_span : link->evidence.enclosing[0].site;
    if (!site) return NULL;
    const char *name = tl_capture_site(capture, site)->name;
    char *values =
        tl_list_call_values(link->inner_span ? &link->inner_values : &link->span_values, MOST_SPAN_VALUES);
    if (!values && (is_whole_thread(name) || (link->culprit && strcmp(name, link->culprit) == 0)))
        return NULL;
    char *text = values ? tl_format("%s(%s)", name, values) : tl_strdup(name);
    tl_free(values);
    return text;
}

/* A stripped program's own functions have only addresses, which say nothing until a caller has a name. */
static const char *named_caller(const struct tl_explanation *link) {
    if (!tl_is_address_name(link->culprit) || (link->caller && !tl_is_address_name(link->caller)))
        return NULL;
    TL_EACH (name, &link->culprit_stack)
        if (!tl_is_address_name(*name)) return *name;
    return NULL;
}

char *tl_culprit_phrase(const struct tl_explanation *link) {
    char *text = tl_strdup(link->culprit);
    const char *named = named_caller(link);
    if (named) tl_append_phrase(&text, " ", tl_format("(within %s)", named));
    if (link->caller) tl_append_phrase(&text, ", called from ", tl_strdup(link->caller));
    return text;
}

char *tl_place_phrase(const struct tl_explanation *link) {
    if (link->woke_in) return tl_format(" before it ended the wait in %s", link->woke_in);
    if (!link->culprit) return tl_strdup("");
    char *text = tl_strdup(link->is_guess ? ", probably" : "");
    tl_append_phrase(&text, " in ", tl_culprit_phrase(link));
    return text;
}
