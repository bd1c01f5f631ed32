#ifdef __aarch64__
#define ALIGN_CODE ".balign 4\n"
#else
#define ALIGN_CODE ""
#endif

// Brackets for a function in top-level assembly, with a size and unwind information as a compiler gives it.
#define BEGIN(name)                                                                                          \
    ".text\n" ALIGN_CODE ".globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n"
#define END(name) ".cfi_endproc\n.size " #name ", . - " #name "\n"
