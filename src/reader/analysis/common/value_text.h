/* Spells typed data exactly. */
#ifndef TL_READER_ANALYSIS_COMMON_VALUE_TEXT_H
#define TL_READER_ANALYSIS_COMMON_VALUE_TEXT_H

#include "core/base/buffer.h"
#include "core/format/tick/events.h"

enum { TL_NUMBER_TEXT = 64 };

/* An integer in full, and a real in the fewest digits that read back the same. */
void tl_spell_number(enum tl_value_type type, long double number, char text[TL_NUMBER_TEXT]);
/* Spells a NUL as core/base/utf8.h spells other bytes. Free with tl_free. */
char *tl_spell_nuls(const char *bytes, size_t size);
/* Without its terminator, which some writers keep. */
size_t tl_string_size(struct tl_bytes data);
/* A string, or chars, through tl_spell_nuls; NULL for another type. */
char *tl_value_text(enum tl_value_type type, struct tl_bytes data);

#endif
