add_executable(tickline commands.c input.c json.c main.c site_names.c table.c terminal.c units.c values.c)
target_link_libraries(tickline PRIVATE tl_heap tl_analysis tl_symbols PkgConfig::tl_jansson)
tickline_target(tickline)

# tickline_command(SOURCES... [USES LIBRARIES...]). A command is also listed in commands.h and main.c.
function(tickline_command)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" "" USES)
    target_sources(tickline PRIVATE ${arg_UNPARSED_ARGUMENTS})
    target_link_libraries(tickline PRIVATE ${arg_USES})
endfunction()

tickline_command(report.c
    report/branches.c report/by_argument.c report/chart.c report/collections.c report/cost.c report/counters.c report/frames.c
    report/heap.c report/instants.c report/io.c report/kept.c report/messages.c report/meters.c report/off_cpu.c
    report/overview.c report/refused.c report/samples.c report/section.c report/sections.c report/shares.c
    report/spans.c report/stack_views.c report/tree.c report/values.c)
tickline_command(record.c flight_options.c USES tl_recorder)
tickline_command(list.c USES tl_plan tl_recorder)
tickline_command(export.c export/flame_graph.c export/html.c export/svg.c USES tl_export)
tickline_command(push.c USES tl_push)
tickline_command(connect.c connect/client.c USES tl_recorder)
tickline_command(doctor.c USES tl_recorder)
tickline_command(help.c help/completion.c help/man.c)
tickline_command(why.c why/json.c why/subject.c why/text.c)
tickline_command(diff.c diff/json.c diff/runs.c diff/text.c)

include(${PROJECT_SOURCE_DIR}/cmake/Viewer.cmake)
tickline_embed_page(view/page.c)
tickline_command(view.c
    view/capture.c view/page.c view/report.c view/routes.c view/snapshot.c view/viewer.c
    view/calls/call.c view/calls/durations.c view/calls/functions.c view/calls/replies.c view/calls/routes.c
    view/calls/slowest.c
    view/spans/routes.c
    view/stacks/routes.c view/stacks/trees.c
    view/tracks/routes.c view/tracks/spelling.c
    USES tl_server)
