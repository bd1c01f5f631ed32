tickline_library(tl_why answer.c json.c subject.c text.c USES tl_text)
