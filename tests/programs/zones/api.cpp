// The same program, as C++.
#include "api.c"
