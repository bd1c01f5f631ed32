/* The program's log messages, in order. */
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/capture/event_walk.h"
#include "output/report/section.h"

enum { SHOWN_BYTES = 200 };

struct message {
    uint64_t time_ns;
    uint32_t thread;
    enum tl_severity severity;
    char *domain, *text;
};

struct figures {
    TL_ARRAY(struct message) messages; /* only those that are shown */
    size_t count;
};

static void *gather(struct tl_report *report) {
    struct figures figures = {0};
    struct tl_event_walk *walk =
        tl_event_walk_new(report->capture, report->selection, TL_EVENT_BIT(TL_EVENT_LOG));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk)); figures.count++)
        if (report->json || figures.count < report->rows)
            TL_PUSH(&figures.messages,
                    (struct message){tl_capture_ns(report->capture, event->time), event->thread,
                                     event->log.severity, tl_strdup(event->log.domain),
                                     tl_strdup(event->log.text)});
    tl_event_walk_free(walk);
    return figures.count ? TL_FIGURES(figures) : NULL;
}

static void release(void *context) {
    struct figures *figures = context;
    TL_EACH (message, &figures->messages) {
        tl_free(message->domain);
        tl_free(message->text);
    }
    TL_RELEASE(&figures->messages);
    tl_free(figures);
}

static void print(const struct tl_report *report, const void *context) {
    static const struct tl_column columns[] = {
        {"at", false, TL_STYLE_DIM},    {"on", true, TL_STYLE_DIM},      {"severity", true, TL_STYLE_DIM},
        {"domain", true, TL_STYLE_DIM}, {.title = "text", .left = true}, {0}};
    const struct figures *figures = context;
    struct tl_table table = {.columns = columns};
    TL_EACH (message, &figures->messages) {
        tl_table_cell(&table, "%s", tl_show_moment(message->time_ns).text);
        tl_table_thread(&table, report->capture, message->thread);
        tl_table_cell(&table, "%s",
                      message->severity == TL_LOG_MESSAGE ? "" : tl_severity_name(message->severity));
        tl_table_cell(&table, "%s", message->domain);
        size_t shown = tl_whole_characters(message->text, strlen(message->text), SHOWN_BYTES);
        tl_table_cell(&table, "%.*s%s", (int)shown, message->text, message->text[shown] ? "…" : "");
    }
    tl_report_table(report, "Messages", &table, figures->count);
}

static void write_json(const struct tl_report *report, const void *context, struct tl_json *json) {
    TL_JSON_EACH_IF_ANY (json, "messages", message, &((const struct figures *)context)->messages) {
        tl_json_count(json, "time_ns", message->time_ns);
        tl_json_count(json, "tid", tl_capture_thread(report->capture, message->thread)->tid);
        tl_json_text(json, "severity", tl_severity_name(message->severity));
        tl_json_text(json, "domain", message->domain);
        tl_json_text(json, "text", message->text);
    }
}

const struct tl_report_section tl_messages_section = {gather, print, write_json, release};
