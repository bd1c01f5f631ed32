/* Writes public records, other than spans that nest. An invalid record sets the registry's `fault`, and is
 * left out. */
#ifndef TL_READER_LIBRARY_STORE_H
#define TL_READER_LIBRARY_STORE_H

#include "reader/library/registry.h"

void tl_store_untimed(struct tl_registry *known, const tickline_record *record);
void tl_store_timed(struct tl_registry *known, const tickline_record *record);

#endif
