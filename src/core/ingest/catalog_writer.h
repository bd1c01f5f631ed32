/* A capture's writer, with the last id that was given to each kind of catalog record. All that write to one
 * capture share it, so that their ids differ. The thread table numbers processes and threads. */
#ifndef TL_CORE_INGEST_CATALOG_WRITER_H
#define TL_CORE_INGEST_CATALOG_WRITER_H

#include "core/format/tick/writer.h"

struct tl_catalog_writer {
    struct tl_writer *writer;
    uint32_t last_site, last_module, last_counter, last_stack_frame, last_stack;
};

#endif
