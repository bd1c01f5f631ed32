/* A Sysprof mark has a group and no thread, so a span's group is its thread's name. */
#include "core/capture/span_walk.h"
#include "output/export/sysprof/job.h"

/* The slash in GROUP/NAME at which both fit their fields, or NULL. */
static const char *find_slash(const char *name, const struct tl_syscap_frame *frame) {
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        if ((size_t)(slash - name) >= sizeof frame->mark.group) break;
        if (strlen(slash) < sizeof frame->mark.name) return slash;
    }
    return NULL;
}

static void write_mark(struct tl_sysprof_job *job, const struct tl_event *event) {
    const struct tl_site *site = tl_capture_site(job->capture, event->note.site);
    /* This span came from trace frames, which are copied as they were. */
    if (job->is_converted && site->kind != TL_SITE_MARK) return;
    const struct tl_thread_record *thread = tl_capture_thread(job->capture, event->thread);
    struct tl_syscap_frame frame =
        tl_sysprof_frame(job, TL_SYSCAP_MARK, thread->id ? thread->process : event->process, event->time);
    frame.mark.duration = tl_sysprof_ns(job, event->time + event->duration) - frame.time;
    frame.text = event->note.text;
    const char *slash = site->kind == TL_SITE_MARK ? find_slash(site->name, &frame) : NULL;
    const char *name = slash ? slash + 1 : site->name;
    if (slash)
        memcpy(frame.mark.group, site->name, (size_t)(slash - site->name));
    else
        tl_syscap_set_name(frame.mark.group, sizeof frame.mark.group,
                           *thread->name ? thread->name : "tickline");
    tl_syscap_set_name(frame.mark.name, sizeof frame.mark.name, name);
    if (name[strlen(frame.mark.name)]) {
        job->cut_names++;
        if (!*frame.text) frame.text = name;
    }
    tl_sysprof_write(job, &frame);
}

static void write_span(void *context, const struct tl_walked_span *span) {
    const char *text = span->ending == TL_SPAN_UNFINISHED ? "unfinished" : "";
    write_mark(context, &(struct tl_event){.thread = span->thread,
                                           .time = span->entered,
                                           .duration = span->end - span->entered,
                                           .note = {span->site, text}});
}

void tl_sysprof_write_marks(struct tl_sysprof_job *job) {
    tl_capture_walk_spans(job->capture, job->selection,
                          &(struct tl_span_visitor){.context = job, .leave = write_span});
    tl_sysprof_walk(job, job->selection,
                    TL_EVENT_BIT(TL_EVENT_MARK) | TL_EVENT_BIT(TL_EVENT_INSTANT) |
                        TL_EVENT_BIT(TL_EVENT_FRAME_MARK),
                    write_mark);
}
