tickline_library(tl_http microhttpd.c peer.c request.c server.c USES tl_base Threads::Threads ${CMAKE_DL_LIBS})
# Just libmicrohttpd's headers: see microhttpd.h.
target_include_directories(tl_http SYSTEM PRIVATE ${tl_microhttpd_INCLUDE_DIRS})
