tickline_library(tl_recorder_hooks answers.c budget.c files.c hook_log.c server.c USES tl_recorder_stacks tl_arguments)
