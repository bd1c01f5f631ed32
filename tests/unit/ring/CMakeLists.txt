tickline_unit_test(guests test_rig tl_ring_writer Threads::Threads)
tickline_unit_test(sites test_rig)
target_sources(test_ring_guests PRIVATE ${PROJECT_SOURCE_DIR}/src/core/ring/fixed_state.c)
