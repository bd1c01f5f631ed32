tickline_unit_test(guests test_rig tl_ring_writer Threads::Threads)
tickline_unit_test(sites test_rig)
