tickline_library(test_rig rig.c USES tl_recorder_ingest PkgConfig::cmocka)
target_include_directories(test_rig INTERFACE .)

tickline_unit_test(spans test_rig)
tickline_unit_test(edges test_rig)
