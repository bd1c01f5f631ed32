#include "guest/agent/heap/request.h"

__thread const struct tl_heap_request *tl_heap_request __attribute__((tls_model("initial-exec")));
__thread struct tl_heap_thread tl_heap_thread __attribute__((tls_model("initial-exec")));
