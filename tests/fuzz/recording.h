/* A recording for targets that feed the recorder. */
#ifndef FUZZ_RECORDING_H
#define FUZZ_RECORDING_H

#include "commands.h"
#include "recorder/ingest/sink.h"
#include "target.h"

struct recording {
    int fd;
    struct tl_writer *writer;
    struct tl_sink *sink;
};

static inline struct recording begin_recording(void) {
    struct recording recording = {.fd = memory_file(NULL, 0)};
    recording.writer = tl_writer_new(&(struct tl_writer_options){.fd = recording.fd});
    recording.sink = tl_sink_new(recording.writer, TL_CLOCK_MONOTONIC, (struct tl_clock_point){0, 0});
    return recording;
}

/* Whatever it was fed, the capture must be sound. */
static inline void end_recording(struct recording *recording) {
    tl_sink_free(recording->sink);
    REQUIRE(!tl_writer_finish(recording->writer));
    tl_writer_free(recording->writer);
    struct tl_capture *capture = NULL;
    REQUIRE(!tl_capture_open_fd(recording->fd, "recorded", &capture, NULL));
    require_sound_chunks(capture);
    tl_capture_close(capture);
}

#endif
