tickline_unit_test(descendants tl_recorder_sources)
tickline_unit_test(cgroup tl_recorder_system)
tickline_unit_test(module_files tl_recorder_inject)

tickline_library(test_kernel_records kernel_records.c USES tl_recorder_sources)
target_include_directories(test_kernel_records INTERFACE .)
tickline_unit_test(perf_ring test_kernel_records)

tickline_unit_test(calls tl_recorder_sources)
target_link_options(test_recorder_calls PRIVATE -Wl,--wrap=tl_write_event,--wrap=tl_proc_read,--wrap=tl_proc_copy)

# The linker sends these calls to script.c, in place of the machine and the capture.
tickline_library(test_script script.c USES tl_recorder_sources m PkgConfig::cmocka)
foreach(function clock_gettime tl_proc_read tl_sleeper_copy tl_write_event tl_write_gap tl_stacks_add tl_stacks_write
        tl_stacks_progress tl_stacks_read_maps tl_stacks_map tl_stacks_fork tl_stacks_exec tl_stacks_exit tl_intake_add
        tl_descendants_begin tl_descendants_poll tl_descendants_end)
    target_link_options(test_script INTERFACE -Wl,--wrap=${function})
endforeach()

tickline_unit_test(timeline test_script)
tickline_unit_test(contention_log test_script)
tickline_unit_test(sleepers test_script)
tickline_unit_test(estimated_waits test_script)
