include(${PROJECT_SOURCE_DIR}/cmake/Viewer.cmake)
tickline_embed_page(page.c)

tickline_library(tl_view
    capture.c page.c report.c routes.c saved_page.c snapshot.c viewer.c
    calls/call.c calls/durations.c calls/functions.c calls/replies.c calls/routes.c calls/slowest.c
    spans/routes.c
    stacks/routes.c stacks/trees.c
    tracks/routes.c tracks/json.c
    USES tl_report tl_why tl_http)
