tickline_library(tl_pairing accounts.c arguments.c coroutines.c pairing.c parked.c plain.c USES tl_format)
