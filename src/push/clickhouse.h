/* Loads a capture into ClickHouse. docs/fleet.md has the schema. */
#ifndef TL_PUSH_CLICKHOUSE_H
#define TL_PUSH_CLICKHOUSE_H

#include "push/push.h"

int tl_push_clickhouse(const struct tl_push *push, struct tl_error *error);

#endif
