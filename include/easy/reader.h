/* Many programs include this only to record. easy_profiler's reader is not part of the drop-in: the tickline
 * command reads .prof files. */
#ifndef TICKLINE_EASY_READER_H
#define TICKLINE_EASY_READER_H

#include <easy/arbitrary_value.h>

/* Those programs may count on these. */
#include <atomic>
#include <functional>
#include <unordered_map>
#include <vector>

#endif
