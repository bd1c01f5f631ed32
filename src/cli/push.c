#include "cli/input.h"
#include "core/base/text.h"
#include "output/push/clickhouse.h"
#include "output/push/pyroscope.h"

#include <errno.h>
#include <string.h>

enum { LABEL = 1, TIMEOUT, CLICKHOUSE, PYROSCOPE };

static const uint64_t DEFAULT_TIMEOUT_NS = 60000000000;

static const struct store {
    int option;
    const char *variables; /* how the names of its credentials start */
    int (*push)(const struct tl_push *push, struct tl_error *error);
} stores[] = {
    {CLICKHOUSE, "TICKLINE_CLICKHOUSE", tl_push_clickhouse},
    {PYROSCOPE, "TICKLINE_PYROSCOPE", tl_push_pyroscope},
};

static int take_label(const struct tl_command *command, const char *text, struct tl_push *push) {
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    if (!length || text[length] != '=' || strspn(text, "0123456789"))
        return tl_usage_error(command,
                              "--label takes KEY=VALUE, where KEY is letters, digits and underscores "
                              "and starts with no digit");
    char *key = tl_strndup(text, length);
    tl_push_set_label(push, key, text + length + 1);
    tl_free(key);
    return 0;
}

static int send_capture(const struct tl_arguments *arguments, const struct store *store,
                        struct tl_push *push) {
    struct tl_input input;
    push->path = arguments->operands[0] ? arguments->operands[0] : TL_DEFAULT_CAPTURE;
    int status = tl_input_open(&input, arguments, push->path);
    if (status) return status;
    input.progress.label = "pushing";
    push->capture = input.capture;
    push->selection = &input.selection;
    push->tell = tl_input_tell;
    push->context = &input;
    tl_push_default_service(push);

    struct tl_error error = {""};
    status = store->push(push, &error);
    tl_progress_clear(&input.progress);
    if (status) tl_complain("cannot push: %s", *error.message ? error.message : strerror(-status));
    tl_input_tell_warnings(&input);
    tl_input_close(&input);
    return status ? TL_EXIT_FAILURE : 0;
}

static int parse_and_push(const struct tl_arguments *arguments, struct tl_push *push) {
    const struct tl_command *command = arguments->command;
    const struct store *store = NULL;
    struct tl_http_options options = {.timeout_ns = DEFAULT_TIMEOUT_NS};
    for (const struct tl_given_option *option = arguments->options; option->id; option++) {
        if (option->id == LABEL && take_label(command, option->value, push)) return TL_EXIT_USAGE;
        if (option->id == TIMEOUT && tl_option_time(arguments, option, &options.timeout_ns))
            return TL_EXIT_USAGE;
        for (size_t i = 0; i < TL_COUNT(stores); i++) {
            if (option->id != stores[i].option) continue;
            if (store) return tl_usage_error(command, "push sends to one server at a time");
            store = &stores[i];
            options.url = option->value;
            options.variables = store->variables;
        }
    }
    if (!store)
        return tl_usage_error(command, "push needs a server, such as --clickhouse URL or --pyroscope URL");

    struct tl_error error;
    int status = tl_http_open(&options, &push->http, &error);
    if (status == -EINVAL) return tl_usage_error(command, "%s", error.message);
    if (!status) return send_capture(arguments, store, push);
    tl_complain("cannot push: %s", error.message);
    return TL_EXIT_FAILURE;
}

static int run(struct tl_arguments *arguments) {
    struct tl_push push = {0};
    tl_push_add_fixed_labels(&push);
    int status = parse_and_push(arguments, &push);
    tl_push_release(&push);
    return status;
}

static const struct tl_option push_options[] = {
    {CLICKHOUSE, "clickhouse", 0, "URL", "load it into ClickHouse, through its HTTP interface"},
    {PYROSCOPE, "pyroscope", 0, "URL", "send its profiles to Pyroscope"},
    {LABEL, "label", 0, "KEY=VALUE", "service, host, version or a label of your own; can be repeated"},
    {TIMEOUT, "timeout", 0, "TIME", "how long one request may take; 60s by default"},
    {0},
};

static const struct tl_example examples[] = {
    {"tickline push --label service=shop --label version=1.4 --clickhouse http://localhost:8123",
     "load " TL_DEFAULT_CAPTURE ", as TICKLINE_CLICKHOUSE_USER with TICKLINE_CLICKHOUSE_PASSWORD if set"},
    {"tickline push --label service=shop --pyroscope http://localhost:4040",
     "send its profiles, for the tenant TICKLINE_PYROSCOPE_TENANT if set"},
    {0},
};

const struct tl_command tl_push_command = {
    .name = "push",
    .operands = "[FILE]",
    .summary = "Send a capture to a store that many machines share",
    .options = push_options,
    .examples = examples,
    .max_operands = 1,
    .run = run,
};
