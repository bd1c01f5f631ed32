target_sources(tickline PRIVATE call.c durations.c functions.c replies.c routes.c slowest.c)
