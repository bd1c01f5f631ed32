tickline_library(tl_recorder_hooks plan_requests.c budget.c hooked_files.c hook_log.c server.c USES tl_recorder_stacks tl_arguments)
