/* What users write in options. An input is read as each of: --arg, a pattern, --trigger, a time and a name.
 */
#include "cli/flight_options.h"
#include "code/arguments/expression.h"
#include "code/symbols/module.h"
#include "code/symbols/pattern.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "output/text/terminal.h"
#include "reader/analysis/spans/frame_series.h"
#include "target.h"

static struct tl_module *module;

static void write_seeds(void) {
    static const char *const texts[] = {
        "parse@[[arg1+0x10]-8]:str",
        "f@request->user.id:u32",
        "f@ret:f64",
        "lib*!a::b<*>::c?",
        "operator[]",
        "libshapes.so+0x1a2b",
        "*area(*) const",
        "_ZN6shapes*",
        "frame > 16.5ms",
        "1.5m",
        "250µs",
    };
    write_text_seeds(texts, TL_COUNT(texts));
}

static void open_module(void) {
    REQUIRE(!tl_module_open(SAMPLE_LIBRARY, &module, NULL));
}

static void read_expression(const char *text) {
    struct tl_expression expression;
    size_t at = 0;
    if (tl_expression_parse(text, &expression, &at))
        REQUIRE(at <= strlen(text));
    else
        REQUIRE(*expression.function && expression.load_count <= TL_MAX_LOADS);
    tl_expression_release(&expression);
}

static void read_pattern(const char *text) {
    struct tl_filter *filter = tl_filter_new();
    struct tl_error error = {""};
    if (tl_filter_add(filter, text, false, &error)) REQUIRE(*error.message);
    struct tl_matches matches = {0};
    tl_filter_match(filter, module, NULL, false, &matches);
    tl_filter_each_miss(filter, require_text, NULL);
    TL_RELEASE(&matches);
    tl_filter_free(filter);
}

static void read_trigger(const char *text) {
    struct tl_flight_options flight = {0};
    if (!tl_take_trigger(&(struct tl_arguments){.command = &tl_report_command},
                         &(struct tl_given_option){.value = text}, &flight))
        REQUIRE(flight.triggers[0].name_size && flight.triggers[0].name_size < strlen(text));
}

/* A moment that is shown can be given to --since. */
static void read_time(const char *text) {
    uint64_t ns = 0, again = 0;
    size_t at = 0;
    if (tl_parse_time(text, &ns, &at)) {
        REQUIRE(at <= strlen(text));
        return;
    }
    REQUIRE(!tl_parse_time(tl_show_moment(ns).text, &again, &at) && again <= ns && ns - again < 1000);
}

static void run(const uint8_t *bytes, size_t size) {
    char *text = tl_strndup((const char *)bytes, size);
    read_expression(text);
    read_pattern(text);
    read_trigger(text);
    read_time(text);
    tl_is_frame_name(text, "game::World<int>::step");
    char *shown = tl_printable(text);
    REQUIRE(!strpbrk(shown, "\033\r\a"));
    tl_free(shown);
    tl_free(text);
}

const struct target expressions_target = {"expressions", write_seeds, run, .prepare = open_module};
