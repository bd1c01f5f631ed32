tickline_library(tl_why answer.c json.c phrases.c sentence.c subject.c text.c wait_words.c USES tl_text)
