/* AddressSanitizer otherwise refuses to run after any preloaded library, lest that replace malloc. */
__attribute__((visibility("default"))) const char *tl_asan_options(void) __asm__("__asan_default_options");

const char *tl_asan_options(void) {
    return "verify_asan_link_order=0";
}
