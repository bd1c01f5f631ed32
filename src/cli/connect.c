#include "cli/commands.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/capture/import.h"
#include "core/format/prof/protocol.h"
#include "output/text/terminal.h"
#include "recorder/connect/remote.h"
#include "recorder/ingest/metadata.h"
#include "recorder/recording/capture_file.h"

#include <stdlib.h>
#include <unistd.h>

enum { OUTPUT = 1, DURATION, TIMEOUT };

struct request {
    struct tl_remote_request remote;
    const char *output;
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
    request->remote.host = tl_strndup(host, length);
    snprintf(request->remote.port, sizeof request->remote.port, "%lu", port);
    return 0;
}

static int read_request(const struct tl_arguments *arguments, struct request *request) {
    for (const struct tl_given_option *option = arguments->options; option->id; option++) {
        if (option->id == OUTPUT) {
            request->output = option->value;
            continue;
        }
        uint64_t *ns = option->id == DURATION ? &request->remote.duration_ns : &request->remote.timeout_ns;
        if (tl_option_time(arguments, option, ns)) return TL_EXIT_USAGE;
        if (!*ns) return tl_usage_error(arguments->command, "--%s must be more than 0", option->name);
    }
    return read_address(arguments->command, arguments->operands[0], request);
}

static void announce(const char *address) {
    tl_complain("capturing from %s; Ctrl-C ends it", address);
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
static int capture_and_save(const struct request *request, struct tl_output *output) {
    struct tl_error error;
    int received = -1;
    int status = tl_remote_capture(&request->remote, &received, &error) ? tl_report_failure(&error) : 0;
    if (received < 0) return status;
    if (save(received, request->remote.address, output, request->output)) status = TL_EXIT_FAILURE;
    close(received);
    return status;
}

static int run(struct tl_arguments *arguments) {
    struct request request = {.remote = {.address = arguments->operands[0],
                                         .duration_ns = UINT64_MAX,
                                         .timeout_ns = 10000000000,
                                         .started = announce},
                              .output = TL_DEFAULT_CAPTURE};
    int status = read_request(arguments, &request);
    if (status) return status;
    struct tl_output output;
    struct tl_error error;
    status = tl_capture_file_open(&output, request.output, &error) ? tl_report_failure(&error)
                                                                   : capture_and_save(&request, &output);
    tl_output_close(&output);
    tl_free(request.remote.host);
    return status;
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
