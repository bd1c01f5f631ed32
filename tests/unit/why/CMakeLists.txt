tickline_unit_test(chains tl_why test_captures)
tickline_unit_test(verdicts tl_why test_captures)
tickline_unit_test(hangs tl_why test_captures)
