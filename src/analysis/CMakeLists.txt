tickline_library(tl_analysis collections.c pauses.c
    by_argument.c costs.c cpu_time.c frames.c hot_spots.c instants.c readings.c span_stats.c span_tree.c
    stack_functions.c stack_tree.c stack_weights.c system_code.c tree.c warnings.c
    activity.c io_stats.c span_shares.c USES tl_capture tl_symbols)
target_sources(tl_analysis PRIVATE heap_sites.c heap_use.c)
target_sources(tl_analysis PRIVATE why/blame.c why/calls.c why/causes.c why/distribution.c why/evidence.c
    why/explanation.c why/stretches.c why/surroundings.c why/verdict.c)
target_sources(tl_analysis PRIVATE run_totals.c span_sums.c value_text.c)
target_sources(tl_analysis PRIVATE diff/diff.c diff/noise.c diff/rows.c)
target_link_libraries(tl_analysis PUBLIC m)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS folders)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
