#include "cli/commands.h"
#include "core/base/files.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/capture/import.h"
#include "core/format/prof/protocol.h"
#include "output/text/terminal.h"
#include "recorder/connect/client.h"
#include "recorder/ingest/metadata.h"
#include "recorder/recording/capture_file.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { OUTPUT = 1, DURATION, TIMEOUT };

struct request {
    char *host;
    char port[8];
    const char *output;
    uint64_t duration_ns, timeout_ns;
};

static int read_address(const struct tl_command *command, const char *address, struct request *request) {
    const char *bracket = *address == '[' ? strchr(address, ']') : NULL;
    const char *host = bracket ? address + 1 : address;
    size_t length = strcspn(host, bracket ? "]" : ":");
    const char *rest = bracket ? bracket + 1 : host + length;
    unsigned long port = TL_PROF_PORT;
    if (rest[0] == ':' && rest[1] >= '0' && rest[1] <= '9') port = strtoul(rest + 1, (char **)&rest, 10);
    if (!length || *rest || !port || port > UINT16_MAX)
        return tl_usage_error(command,
                              "'%s' is not HOST[:PORT] with a port from 1 to 65535, such as "
                              "localhost:28077 or [::1]",
                              address);
    request->host = tl_strndup(host, length);
    snprintf(request->port, sizeof request->port, "%lu", port);
    return 0;
}

static int read_request(const struct tl_arguments *arguments, struct request *request) {
    for (const struct tl_given_option *option = arguments->options; option->id; option++) {
        if (option->id == OUTPUT) {
            request->output = option->value;
            continue;
        }
        uint64_t *ns = option->id == DURATION ? &request->duration_ns : &request->timeout_ns;
        if (tl_option_time(arguments, option, ns)) return TL_EXIT_USAGE;
        if (!*ns) return tl_usage_error(arguments->command, "--%s must be more than 0", option->name);
    }
    return read_address(arguments->command, arguments->operands[0], request);
}

static int catch_interrupts(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* timeout(1) signals both its child and its group, which must count as one. */
static int take_interrupt(int interrupts) {
    struct signalfd_siginfo taken[3];
    usleep(20000);
    return read(interrupts, taken, sizeof taken) > 0 ? 0 : -EINTR;
}

/* The first interrupt ends the capturing, and a second the wait for its data. */
static int capture(struct tl_connection *client, const struct request *request, int fd,
                   struct tl_error *error) {
    int status = tl_connection_start(client, request->host, request->port, error);
    if (status) return status;
    tl_complain("capturing from %s; Ctrl-C ends it", client->address);
    status = tl_connection_wait(client, request->duration_ns, error);
    if (status == -EINTR) status = take_interrupt(client->interrupts);
    return status ? status : tl_connection_fetch(client, fd, error);
}

static int save(int fd, const char *address, struct tl_output *output, const char *path) {
    struct tl_error error;
    char *name = tl_format("what %s sent", address);
    int status = tl_import(&tl_prof_importer, fd, name, output->fd, &error);
    tl_free(name);
    if (!status) status = tl_capture_file_publish(output, path, &error);
    bool is_default = strcmp(path, TL_DEFAULT_CAPTURE) == 0;
    char *next = tl_shell_words((char *[]){"tickline", "report", is_default ? NULL : (char *)path, NULL});
    if (status)
        tl_complain("%s", error.message);
    else
        tl_complain("wrote %s; next: %s", path, next);
    tl_free(next);
    return status;
}

/* Whatever arrived before a failure is kept. */
static int capture_and_save(struct tl_connection *client, const struct request *request,
                            struct tl_output *output) {
    int fd = tl_scratch_file();
    if (fd < 0) {
        tl_complain("no file can be made in %s: %s", tl_scratch_directory(), strerror(-fd));
        return fd;
    }
    struct tl_error error;
    int status = capture(client, request, fd, &error);
    if (status) tl_complain("%s", error.message);
    if (client->socket >= 0) close(client->socket);
    int saved = client->received ? save(fd, client->address, output, request->output) : 0;
    close(fd);
    return status ? status : saved;
}

static int run(struct tl_arguments *arguments) {
    struct request request = {
        .output = TL_DEFAULT_CAPTURE, .duration_ns = UINT64_MAX, .timeout_ns = 10000000000};
    int status = read_request(arguments, &request);
    if (status) return status;
    struct tl_output output;
    struct tl_error error;
    status = tl_capture_file_open(&output, request.output, &error);
    if (status) {
        tl_complain("%s", error.message);
    } else {
        struct tl_connection client = {arguments->operands[0], request.timeout_ns, catch_interrupts(),
                                       .socket = -1};
        status = capture_and_save(&client, &request, &output);
        close(client.interrupts);
    }
    tl_output_close(&output);
    tl_free(request.host);
    return status ? TL_EXIT_FAILURE : 0;
}

static const struct tl_option connect_options[] = {
    {OUTPUT, "output", 'o', "FILE", "write the capture there instead of " TL_DEFAULT_CAPTURE},
    {DURATION, "duration", 0, "TIME", "stop capturing after this long instead of at Ctrl-C"},
    {TIMEOUT, "timeout", 0, "TIME", "give up on a program that is silent for this long instead of 10s"},
    {0},
};

static const struct tl_example examples[] = {
    {"tickline connect localhost", "capture from port 28077 until Ctrl-C"},
    {"tickline connect localhost:9000 --duration 5s -o level2.tick", "five seconds, from another port"},
    {0},
};

const struct tl_command tl_connect_command = {
    .name = "connect",
    .operands = "HOST[:PORT]",
    .summary = "Capture from a program that is listening",
    .options = connect_options,
    .examples = examples,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
