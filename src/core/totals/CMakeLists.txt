tickline_library(tl_totals frame_sums.c run_totals.c span_sums.c USES tl_capture)
