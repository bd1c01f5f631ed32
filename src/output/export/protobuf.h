/* Appends fields in Protocol Buffers' wire format. A file is a run of fields, so a buffer can be written out
 * and emptied whenever no nested message is open. */
#ifndef TL_OUTPUT_EXPORT_PROTOBUF_H
#define TL_OUTPUT_EXPORT_PROTOBUF_H

#include "core/base/buffer.h"

/* For bool, enums and the plain integer types. Cast a negative number from int64_t. */
void tl_proto_number(struct tl_buffer *out, uint32_t field, uint64_t value);
void tl_proto_fixed64(struct tl_buffer *out, uint32_t field, uint64_t value);
void tl_proto_double(struct tl_buffer *out, uint32_t field, double value);
void tl_proto_bytes(struct tl_buffer *out, uint32_t field, const void *bytes, size_t size);
/* Readers insist on UTF-8, so other bytes are spelled \xNN. */
void tl_proto_text(struct tl_buffer *out, uint32_t field, const char *text);

/* Opens a nested message, or a packed list to fill with tl_put_varint. Pass the result to tl_proto_close. */
size_t tl_proto_open(struct tl_buffer *out, uint32_t field);
void tl_proto_close(struct tl_buffer *out, size_t start);

#endif
