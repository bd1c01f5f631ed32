/* Tells the code that a program's author wrote from the code that comes with the system and the language. */
#ifndef TL_READER_ANALYSIS_COMMON_SYSTEM_CODE_H
#define TL_READER_ANALYSIS_COMMON_SYSTEM_CODE_H

#include "core/capture/capture.h"

/* Whether the frame is in the standard library of C++ or Rust, most of which is compiled into the program. */
bool tl_is_standard_library(const struct tl_stack_frame_record *frame);
/* Whether the frame is in a standard library, the kernel, the loader, or the C or C++ runtime. */
bool tl_is_system_code(const struct tl_capture *capture, const struct tl_stack_frame_record *frame);

#endif
