/* Loads a capture into ClickHouse. docs/fleet.md has the schema. */
#ifndef TL_OUTPUT_PUSH_CLICKHOUSE_H
#define TL_OUTPUT_PUSH_CLICKHOUSE_H

#include "output/push/push.h"

int tl_push_clickhouse(const struct tl_push *push, struct tl_error *error);

#endif
