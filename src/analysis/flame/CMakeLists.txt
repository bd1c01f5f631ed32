target_sources(tl_analysis PRIVATE flame.c part.c weights.c)
