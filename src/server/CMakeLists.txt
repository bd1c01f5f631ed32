tickline_library(tl_server request.c server.c USES tl_base PkgConfig::tl_microhttpd Threads::Threads)
