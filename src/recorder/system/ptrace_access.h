/* What to tell a user who may not trace a process. */
#ifndef TL_RECORDER_SYSTEM_PTRACE_ACCESS_H
#define TL_RECORDER_SYSTEM_PTRACE_ACCESS_H

/* How to allow tracing that needs Yama's ptrace_scope to be at most `highest_scope`. Free it with tl_free. */
char *tl_tracing_advice(int highest_scope);

#endif
