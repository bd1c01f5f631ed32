tickline_unit_test(walk tl_unwind Threads::Threads)
tickline_unit_test(rules tl_unwind tl_base)
