#include "cli/flight_options.h"

#include "core/base/units.h"
#include "output/text/terminal.h"

#include <string.h>

int tl_take_keep(const struct tl_arguments *arguments, const struct tl_given_option *option,
                 struct tl_flight_options *flight) {
    if (tl_option_time(arguments, option, &flight->keep_ns)) return TL_EXIT_USAGE;
    return flight->keep_ns ? 0 : tl_usage_error(arguments->command, "--keep must be more than 0");
}

/* Returns NULL, or what is wrong, with its offset in `fault_at`. */
static const char *parse_trigger(const char *text, struct tl_trigger *trigger, size_t *fault_at) {
    const char *sign = strrchr(text, '>');
    *fault_at = sign ? 0 : strlen(text);
    if (!sign) return "a trigger needs '>' and a time, and quotes to keep that from the shell";
    *trigger = (struct tl_trigger){.text = text, .name_size = (size_t)(sign - text)};
    while (trigger->name_size && text[trigger->name_size - 1] == ' ') trigger->name_size--;
    if (!trigger->name_size) return "a trigger begins with a name";
    const char *time = sign + 1 + strspn(sign + 1, " ");
    const char *fault = tl_parse_time(time, &trigger->limit_ns, fault_at);
    *fault_at += (size_t)(time - text);
    return fault;
}

int tl_take_trigger(const struct tl_arguments *arguments, const struct tl_given_option *option,
                    struct tl_flight_options *flight) {
    if (flight->trigger_count == TL_MAX_TRIGGERS)
        return tl_usage_error(arguments->command, "--trigger can be given at most %d times", TL_MAX_TRIGGERS);
    if (!flight->keep_ns) flight->keep_ns = TL_DEFAULT_KEEP_NS;
    size_t at = 0;
    const char *fault = parse_trigger(option->value, &flight->triggers[flight->trigger_count++], &at);
    if (!fault) return 0;
    tl_complain("%s --trigger: %s, as in 'frame>16ms'", arguments->command->name, fault);
    return tl_point_at(option->value, at);
}
