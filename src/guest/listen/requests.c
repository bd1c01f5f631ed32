#include "core/base/array.h"
#include "core/base/attempt.h"
#include "core/base/compiler.h"
#include "core/format/prof/file.h"
#include "guest/listen/prof_dump.h"
#include "guest/listen/server.h"

#include <tickline/api.h>

enum { MAX_PIECE = 1 << 30 };

/* easy_profiler has these two events, for its GUI to switch on. */
static tickline_site start_site = {"StartCapture",        "",           0,   0xff4caf50,
                                   TICKLINE_SITE_INSTANT, TICKLINE_OFF, NULL};
static tickline_site stop_site = {"StopCapture",         "",           0,   0xfff44336,
                                  TICKLINE_SITE_INSTANT, TICKLINE_OFF, NULL};

static int say(struct tl_client *client, struct tl_prof_message message) {
    uint8_t bytes[TL_PROF_MAX_MESSAGE];
    return tl_client_send(client, bytes, tl_prof_encode_message(&message, bytes));
}

static int send_data(struct tl_client *client, uint8_t type, uint8_t end_type, const uint8_t *bytes,
                     size_t size) {
    for (size_t piece; size; bytes += piece, size -= piece) {
        piece = TL_MIN(size, MAX_PIECE);
        say(client, (struct tl_prof_message){.type = type, .size = (uint32_t)piece});
        tl_client_send(client, bytes, piece);
    }
    return say(client, (struct tl_prof_message){.type = end_type}); /* fails if any before it did */
}

static int send_capture(void *client, const void *bytes, size_t size) {
    return send_data(client, TL_PROF_CAPTURE, TL_PROF_CAPTURE_END, bytes, size);
}

static void start(struct tl_client *client) {
    tickline_set_enabled(true);
    tickline_instant(&start_site, NULL);
    say(client, (struct tl_prof_message){.type = TL_PROF_STARTED});
}

static void stop(struct tl_client *client) {
    tickline_instant(&stop_site, NULL);
    if (tl_prof_dump(send_capture, client) < 0) tl_client_drop(client, TL_FAULT_NO_DUMP);
}

static uint8_t type_of(const tickline_site_info *site) {
    if (site->kind == TICKLINE_SITE_ZONE || site->kind == TICKLINE_SITE_MARK) return TL_PROF_BLOCK;
    return site->kind == TICKLINE_SITE_VALUE || site->kind == TICKLINE_SITE_COUNTER ? TL_PROF_VALUE
                                                                                    : TL_PROF_EVENT;
}

/* Descriptors are the sites that have no parent, in order, as in core/prof_export/export.h. */
static int describe(void *client) {
    TL_ARRAY(struct tl_prof_descriptor) all = {0};
    tickline_site_info site = {.size = sizeof site};
    for (uint32_t number = 0; tickline_site_describe(number, &site); number++)
        if (site.parent < 0)
            TL_PUSH(&all, (struct tl_prof_descriptor){(uint32_t)all.count, site.line, site.colour,
                                                      type_of(&site), site.status, site.name, site.file});
    struct tl_buffer list = {0};
    tl_prof_put_descriptor_list(&list, all.items, (uint32_t)all.count);
    send_data(client, TL_PROF_DESCRIPTORS, TL_PROF_DESCRIPTORS_END, list.bytes, list.size);
    return 0;
}

static void set_status(uint32_t descriptor, uint8_t status) {
    if (tickline_is_keeping()) return;
    tickline_site_info site = {.size = sizeof site};
    for (uint32_t number = 0; tickline_site_describe(number, &site); number++) {
        if (site.parent >= 0 || descriptor--) continue;
        tickline_site_set_status(number, (tickline_status)status);
        return;
    }
}

static uint32_t main_frame_us(tickline_frame_figure figure) {
    uint64_t us = tickline_ticks_to_ns(tickline_main_frame_time(figure)) / 1000;
    return (uint32_t)TL_MIN(us, UINT32_MAX);
}

void tl_client_greet(struct tl_client *client) {
    say(client,
        (struct tl_prof_message){.type = TL_PROF_GREETING,
                                 .greeting = {tickline_is_keeping(), !tl_prof_settings.skips_switch_log, 0}});
}

void tl_client_answer(struct tl_client *client, const struct tl_prof_message *request) {
    switch (request->type) {
    case TL_PROF_START: start(client); break;
    case TL_PROF_STOP: stop(client); break;
    case TL_PROF_DESCRIBE:
        if (tl_attempt_alone(describe, client)) tl_client_drop(client, TL_FAULT_NO_DUMP);
        break;
    case TL_PROF_SET_STATUS: set_status(request->set_status.descriptor, request->set_status.status); break;
    case TL_PROF_SET_TRACING: tl_prof_settings.skips_switch_log = !request->flag; break;
    case TL_PROF_ASK_FRAME_TIMES:
        say(client, (struct tl_prof_message){.type = TL_PROF_FRAME_TIMES,
                                             .frame_times = {main_frame_us(TICKLINE_FRAME_MAX),
                                                             main_frame_us(TICKLINE_FRAME_MEAN)}});
        break;
    default: break;
    }
}
