/* CRC-32C (Castagnoli), which processors compute in hardware. */
#ifndef TL_CORE_BASE_CRC32C_H
#define TL_CORE_BASE_CRC32C_H

#include <stddef.h>
#include <stdint.h>

uint32_t tl_crc32c(const void *bytes, size_t size);

#endif
