/* What libtickline.so has and libtickline.a has not. It is linked so that it is never unloaded. */
int tl_shared_library_mark(void);

/* One such variable makes the loader give all of the module's a fixed offset. */
static __thread volatile int fixed __attribute__((tls_model("initial-exec")));

int tl_shared_library_mark(void) {
    return fixed;
}
