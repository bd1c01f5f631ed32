/* `tickline connect`. An input is all that the listening program sends. */
#include "core/base/files.h"
#include "core/capture/import.h"
#include "core/format/prof/protocol.h"
#include "recorder/connect/client.h"
#include "target.h"

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

static void put_message(struct tl_buffer *out, struct tl_prof_message message) {
    out->size += tl_prof_encode_message(&message, tl_buffer_reserve(out, TL_PROF_MAX_MESSAGE));
}

static void write_seeds(void) {
    struct tl_buffer file = read_file(CAPTURES "statuses-2.1.prof"), stream = {0};
    put_message(&stream, (struct tl_prof_message){TL_PROF_GREETING, .greeting = {1, 1, 0}});
    put_message(&stream, (struct tl_prof_message){TL_PROF_FRAME_TIMES, .frame_times = {9, 5}});
    for (size_t half = file.size / 2, start = 0; start < 2 * half; start += half) {
        size_t size = start ? file.size - half : half;
        put_message(&stream, (struct tl_prof_message){TL_PROF_CAPTURE, .size = (uint32_t)size});
        tl_put(&stream, file.bytes + start, size);
    }
    put_message(&stream, (struct tl_prof_message){.type = TL_PROF_CAPTURE_END});
    write_seed(stream.bytes, stream.size);
    tl_buffer_release(&file);
    tl_buffer_release(&stream);
}

static void run(const uint8_t *bytes, size_t size) {
    int ends[2];
    REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
    REQUIRE(!tl_write_all(ends[1], bytes, size) && !shutdown(ends[1], SHUT_WR));
    /* With no limit on time, only the end of the stream can end a wait. */
    struct tl_connection client = {"peer", UINT64_MAX, eventfd(0, 0), .socket = ends[0]};
    int received = memory_file(NULL, 0), converted = memory_file(NULL, 0);
    struct tl_error error = {""};
    if (tl_connection_fetch(&client, received, &error)) REQUIRE(*error.message);
    REQUIRE(client.received <= size && lseek(received, 0, SEEK_END) == (off_t)client.received);
    /* Unlike a file, this comes to the importer whether or not it looks like a .prof. */
    if (client.received) tl_import(&tl_prof_importer, received, "input", converted, &error);
    int all[] = {ends[0], ends[1], client.interrupts, received, converted};
    for (size_t i = 0; i < TL_COUNT(all); i++) close(all[i]);
}

const struct target connect_target = {"connect", write_seeds, .run = run};
