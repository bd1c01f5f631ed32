/* The flags that a TL_SLOT_IO has beside its operation. */
#ifndef TL_CORE_RING_IO_RECORDS_H
#define TL_CORE_RING_IO_RECORDS_H

enum {
    TL_IO_SAME_PATH = 0x20, /* it has no data, as the path is that of its beginning */
    TL_IO_BEGINS =
        0x40,          /* it comes before the call; the first word tells the call's stack frame from others */
    TL_IO_ENDS = 0x80, /* it belongs to such a one */
};

#endif
