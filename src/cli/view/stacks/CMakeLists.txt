target_sources(tickline PRIVATE routes.c trees.c)
