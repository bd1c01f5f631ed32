# A command is also listed in commands.h and main.c.
add_executable(tickline
    commands.c connect.c diff.c doctor.c export.c flight_options.c help.c input.c list.c main.c push.c record.c
    report.c view.c viewer_options.c why.c
    help/completion.c help/man.c)
target_link_libraries(tickline PRIVATE tl_character_classes tl_malloc_allocator tl_recorder_launch tl_recorder_attach
    tl_recorder_connect tl_recorder_doctor tl_report tl_why tl_diff tl_list tl_export_formats tl_push tl_view)
tickline_target(tickline)
