tickline_library(tl_recorder_system
    cgroup.c descriptors.c lineage.c maps.c perf_access.c poller.c proc.c ptrace_access.c running_share.c sandbox.c
    steal.c thread_name.c
    USES tl_ring_reader Threads::Threads)
