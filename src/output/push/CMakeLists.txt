tickline_library(tl_push clickhouse.c http.c identity.c libcurl.c push.c pyroscope.c USES tl_export ${CMAKE_DL_LIBS})
# Just libcurl's headers: see libcurl.h.
target_include_directories(tl_push SYSTEM PRIVATE ${tl_curl_INCLUDE_DIRS})
