// Makes three tail calls to each of the C library's functions on strings and the time, and to those that the
// test lists as MATH_FUNCTIONS. With -DBY_POINTER they go through pointers, and so are followed only when
// they are first made, while another thread runs. It prints the results that are long doubles.
//
// processor: x86_64
// build: -O0 -fno-builtin -lm
#include "../awkward/assembly.h"

#ifndef MATH_FUNCTIONS
#define MATH_FUNCTIONS(F)
#endif

typedef long word;

#define JUMP(name) "jmp " #name "@PLT\n"
#define JUMP_BY_POINTER(name) "jmp *pointer_" #name "(%rip)\n"
#define EMPTY_FLOAT_STACK() __asm__ volatile("emms")

#ifdef BY_POINTER
#define WRAPPER(name)                                                                                        \
    ".data\n.balign 8\npointer_" #name ": .quad " #name "\n" BEGIN(to_##name) JUMP_BY_POINTER(name)          \
        END(to_##name)
#else
#define WRAPPER(name) BEGIN(to_##name) JUMP(name) END(to_##name)
#endif

static union {
    long double aligned;
    char text[1024];
    int wide[256];
} one, other;
static word scratch[64], seconds = 1000000, date[8], nap[2] = {0, 1000}, locale;

static void reset(void) {
    for (int i = 0; i < 256; i++) one.wide[i] = other.wide[i] = i < 40 ? 0x41424344 : 0;
}

// clang-format off
#define A ((word)&one)
#define B ((word)&other)
#define OUT ((word)scratch)
#define FUNCTIONS(F) \
    F(memcpy, A, B, 100) F(memmove, A, A + 1, 100) F(mempcpy, A, B, 100) F(memset, A, 1, 100) F(memcmp, A, B, 100) \
    F(bcmp, A, B, 100) F(memchr, A, 0, 500) F(memrchr, A, 1, 500) F(rawmemchr, A, 0) F(memccpy, A, B, 0, 100) \
    F(memmem, A, 100, B, 8) F(bcopy, A, B, 100) F(bzero, A, 100) F(explicit_bzero, A, 100) F(memfrob, A, 100) \
    F(strlen, A) F(strnlen, A, 500) F(strcpy, A, B) F(stpcpy, A, B) F(strncpy, A, B, 300) F(stpncpy, A, B, 300) \
    F(strcat, A, B) F(strncat, A, B, 50) F(strcmp, A, B) F(strncmp, A, B, 90) F(strcasecmp, A, B) \
    F(strncasecmp, A, B, 90) F(strcasecmp_l, A, B, locale) F(strncasecmp_l, A, B, 90, locale) F(strcoll, A, B) \
    F(strxfrm, A, B, 500) F(strverscmp, A, B) F(strchr, A, 1) F(strchrnul, A, 1) F(strrchr, A, 65) F(index, A, 1) \
    F(rindex, A, 65) F(strstr, A, B + 9) F(strcasestr, A, B + 9) F(strspn, A, B + 150) F(strcspn, A, B + 158) \
    F(strpbrk, A, B + 158) F(strtok, A, B + 159) F(strtok_r, A, B + 159, OUT) F(strdup, A) F(strndup, A, 9) \
    F(strerror, 2) F(strsignal, 2) F(basename, A) F(ffs, 8) F(ffsll, 8) F(strtol, A, 0, 10) F(strtoul, A, 0, 10) \
    F(strtod, A, 0) F(atoi, A) F(toupper, 97) F(tolower, 65) F(malloc, 5000) F(calloc, 9, 9) F(realloc, 0, 99) F(free, 0) \
    F(wcslen, A) F(wcsnlen, A, 99) F(wcscpy, A, B) F(wcsncpy, A, B, 9) F(wcscat, A, B) F(wcscmp, A, B) \
    F(wcsncmp, A, B, 30) F(wcscasecmp, A, B) F(wcschr, A, 1) F(wcsrchr, A, 1) F(wcsstr, A, B) F(wmemcpy, A, B, 30) \
    F(wmemmove, A, B, 30) F(wmemset, A, 1, 30) F(wmemcmp, A, B, 30) F(wmemchr, A, 1, 30) \
    F(__memcpy_chk, A, B, 100, 999) F(__memmove_chk, A, B, 100, 999) F(__mempcpy_chk, A, B, 100, 999) \
    F(__memset_chk, A, 1, 100, 999) F(__wmemset_chk, A, 1, 30, 99) F(__wmemcpy_chk, A, B, 30, 99) \
    F(__strcpy_chk, A, B, 999) F(__stpcpy_chk, A, B, 999) F(__strncpy_chk, A, B, 50, 999) F(__strcat_chk, A, B, 999) \
    F(__strncat_chk, A, B, 50, 999) F(__explicit_bzero_chk, A, 50, 999) \
    F(time, OUT) F(gettimeofday, OUT, 0) F(clock_gettime, 1, OUT) F(clock_getres, 1, OUT) F(clock, 0) F(times, OUT) \
    F(timespec_get, OUT, 1) F(difftime, 2, 1) F(gmtime, (word)&seconds) F(localtime, (word)&seconds) \
    F(gmtime_r, (word)&seconds, (word)date) F(localtime_r, (word)&seconds, (word)date) F(mktime, (word)date) \
    F(timegm, (word)date) F(asctime, (word)date) F(ctime, (word)&seconds) F(strftime, A, 500, (word)"%c", (word)date) \
    F(strptime, (word)"12", (word)"%H", (word)date) F(tzset, 0) F(nanosleep, (word)nap, 0) F(usleep, 1) \
    F(sched_getcpu, 0) F(getcpu, OUT, 0)
// clang-format on

#define CALL(name, ...) __asm__(WRAPPER(name));
FUNCTIONS(CALL)
MATH_FUNCTIONS(CALL)
#undef CALL

#define CALL(name, ...)                                                                                      \
    for (int i = 0; i < 3; i++) {                                                                            \
        extern long double to_##name(word, word, word, word, double, double, double, double, long double,    \
                                     long double, long double, long double);                                 \
        const word words[4] = {__VA_ARGS__};                                                                 \
        reset();                                                                                             \
        long double result =                                                                                 \
            to_##name(words[0], words[1], words[2], words[3], 0.7, 0.3, 0.2, 0.1, 0.7, 0.3, 0.2, 0.1);       \
        EMPTY_FLOAT_STACK();                                                                                 \
        if (result == result) printf(#name " %La\n", result);                                                \
    }

int printf(const char *format, ...), pause(void);
int pthread_create(word *thread, void *attributes, int (*run)(void), void *argument);
word newlocale(int mask, const char *name, word base);

int main(void) {
#ifdef BY_POINTER
    pthread_create(scratch, 0, pause, 0);
#endif
    locale = newlocale(1, "C", 0);
    FUNCTIONS(CALL)
    MATH_FUNCTIONS(CALL)
}
