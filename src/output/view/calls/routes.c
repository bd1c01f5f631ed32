#include "output/view/calls/replies.h"

const struct tl_route tl_calls_routes[] = {
    {"api/functions", tl_route_functions},
    {"api/sampled", tl_route_sampled},
    {"api/durations", tl_route_durations},
    {"api/calls", tl_route_calls},
    {"api/call", tl_route_call},
    {"api/slowest", tl_route_slowest},
    {0},
};
