/* Steps through the notes of an ELF segment. Calls no library. */
#ifndef TL_CORE_BASE_ELF_NOTE_H
#define TL_CORE_BASE_ELF_NOTE_H

#include "core/base/compiler.h"
#include "core/base/cursor.h"

/* The description of the next note with that owner and type; the cursor has failed if there is none. The
 * segment's alignment is no guide: mold gives 8 to one with notes of both kinds, and those that need 8 have
 * no padding. */
static inline struct tl_cursor tl_take_elf_note(struct tl_cursor *notes, const char *owner, uint32_t type) {
    enum { ALIGNMENT = 4 };
    for (;;) {
        uint64_t name_size = tl_take_u32(notes);
        uint64_t size = tl_take_u32(notes);
        bool matches = tl_take_u32(notes) == type;
        const uint8_t *name = tl_take(notes, TL_ROUND_UP(name_size, ALIGNMENT));
        struct tl_cursor description = tl_take_cursor(notes, TL_ROUND_UP(size, ALIGNMENT));
        if (notes->failed) return *notes;
        size_t same = 0;
        while (same < name_size && owner[same] && name[same] == (uint8_t)owner[same]) same++;
        if (matches && same < name_size && !name[same] && !owner[same]) return description;
    }
}

#endif
