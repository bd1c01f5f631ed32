/* Reads record's --keep and --trigger. Each returns 0, or the exit status after saying what is wrong. */
#ifndef TL_CLI_FLIGHT_OPTIONS_H
#define TL_CLI_FLIGHT_OPTIONS_H

#include "cli/commands.h"
#include "recorder/flight/options.h"

int tl_take_keep(const struct tl_arguments *arguments, const struct tl_given_option *option,
                 struct tl_flight_options *flight);
int tl_take_trigger(const struct tl_arguments *arguments, const struct tl_given_option *option,
                    struct tl_flight_options *flight);

#endif
