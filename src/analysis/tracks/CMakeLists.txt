target_sources(tl_analysis PRIVATE cells.c overview.c excerpt.c sources.c)
