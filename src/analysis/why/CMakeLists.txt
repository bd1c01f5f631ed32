target_sources(tl_analysis PRIVATE lookup.c outliers.c)
