/* libtickline's listener. An input is all that a client sends, or else the log of context switches. */
#include "commands.h"
#include "guest/listen/prof_dump.h"
#include "guest/listen/server.h"
#include "guest/listen/switch_log.h"
#include "sample.h"
#include "target.h"

#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <tickline/tickline.h>
#include <unistd.h>

/* A TCP port for each input would soon use them all up. */
static const struct sockaddr_un address = {AF_UNIX, "socket"};

static void write_listener_seeds(void) {
    static const struct tl_prof_message requests[] = {
        {.type = TL_PROF_PING},
        {.type = TL_PROF_DESCRIBE},
        {TL_PROF_SET_STATUS, .set_status = {1, TICKLINE_OFF}},
        {TL_PROF_SET_TRACING, .flag = 1},
        {TL_PROF_SET_LOW_PRIORITY, .flag = 1},
        {.type = TL_PROF_START},
        {.type = TL_PROF_ASK_FRAME_TIMES},
        {.type = TL_PROF_STOP},
    };
    uint8_t stream[TL_COUNT(requests) * TL_PROF_MAX_MESSAGE];
    size_t size = 0;
    for (size_t i = 0; i < TL_COUNT(requests); i++) {
        size += tl_prof_encode_message(&requests[i], stream + size);
        write_seed(stream, size);
    }
}

static void *serve(void *server) {
    tl_prof_server_run(server);
    return NULL;
}

static void start_listener(void) {
    static struct tl_prof_server server;
    tl_prof_settings.switch_log = "switches";
    unlink(address.sun_path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    REQUIRE(!bind(fd, (const struct sockaddr *)&address, sizeof address) && !listen(fd, 1));
    server.socket = tl_socket_adopt(fd);
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, serve, &server) && !pthread_detach(thread));
}

static void play_frame(void) {
    TL_ZONE("outer");
    TL_COUNTER("count", 3);
    TL_INSTANT("now");
    TL_FRAME_MARK();
}

static void require_sound_file(const uint8_t *bytes, size_t size) {
    struct tl_capture *capture = NULL;
    REQUIRE(!tl_capture_open_fd(memory_file(bytes, size), "sent", &capture, NULL));
    require_sound_chunks(capture);
    REQUIRE(tl_capture_is_complete(capture));
    tl_capture_close(capture);
}

static void require_whole_messages(struct tl_cursor replies) {
    REQUIRE(replies.left);
    while (replies.left) {
        struct tl_prof_message message;
        int size = tl_prof_parse_message(replies.at, replies.left, &message);
        REQUIRE(size > 0);
        tl_take(&replies, (size_t)size);
        if (message.type != TL_PROF_CAPTURE && message.type != TL_PROF_DESCRIPTORS) continue;
        const uint8_t *data = tl_take(&replies, message.size);
        REQUIRE(data);
        if (message.type == TL_PROF_CAPTURE) require_sound_file(data, message.size);
    }
}

static void run_listener(const uint8_t *bytes, size_t size) {
    enum { STEP = 1 << 12 };
    play_frame();
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(!connect(fd, (const struct sockaddr *)&address, sizeof address));
    send(fd, bytes, size, MSG_NOSIGNAL);
    shutdown(fd, SHUT_WR);
    struct tl_buffer replies = {0};
    for (ssize_t got;
         (got = recv(fd, tl_buffer_reserve(&replies, STEP), STEP, 0)) > 0 || (got && errno == EINTR);)
        replies.size += (size_t)TL_MAX(got, 0);
    close(fd);
    require_whole_messages(tl_cursor_over(replies.bytes, replies.size));
    tl_buffer_release(&replies);
}

static void write_switch_log_seeds(void) {
    static const char *const logs[] = {"150 101 102 a b 7\n300 102 101 c 8\r\n\n400 101 0\n900 0 101"};
    write_text_seeds(logs, TL_COUNT(logs));
}

static void run_switch_log(const uint8_t *bytes, size_t size) {
    static struct tl_capture *capture;
    if (!capture) capture = sample_capture(SAMPLE_PLAIN);
    write_file("switches", bytes, size);
    struct tl_switch_log log = {.begin = 100, .end = 1000};
    tl_switch_log_read(&log, "switches", capture);
    struct tl_prof_switch found;
    TL_EACH (thread, &tl_capture_catalog(capture)->threads)
        for (size_t i = 0; tl_switch_log_next(&log, thread->tid, i, &found); i++)
            REQUIRE(found.begin >= log.begin && found.begin < log.end && found.begin <= found.end &&
                    strlen(found.next_name) < size);
    tl_switch_log_release(&log);
}

const struct target listener_target = {"listener", write_listener_seeds, run_listener,
                                       .prepare = start_listener};
const struct target switch_log_target = {"switch_log", write_switch_log_seeds, .run = run_switch_log};
