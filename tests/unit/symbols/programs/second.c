/* Has static functions with the names of those in first.c. */
__attribute__((used)) static int twin(int x) {
    return x * 5;
}

static int other_copy(int x) __asm__("twin.constprop.0.isra.0");
__attribute__((used)) static int other_copy(int x) {
    return x * 7;
}
