tickline_library(tl_text json.c site_names.c table.c terminal.c values.c USES tl_analysis tl_units tl_json)
