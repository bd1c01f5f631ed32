target_sources(tl_analysis PRIVATE cover.c flags.c picture.c slow_calls.c stays.c)
