target_sources(tickline PRIVATE routes.c spelling.c)
