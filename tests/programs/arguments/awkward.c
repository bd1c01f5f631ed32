// Parameters and results that are easy to take for something else.
#include <string.h>

#define APART __attribute__((noipa))
#define LOCAL static __attribute__((noinline))

volatile long sink;
volatile double real_sink;
volatile int one = 1;

struct pair {
    int low, high;
};

struct big {
    long words[3];
};

struct __attribute__((packed)) packet {
    unsigned char magic[2];
    char rows[2][3];
    long wide : 61;
    int straddling : 30;
    union {
        int code;
        float share;
    };
    short numbers[20];
    char rest[];
};

APART void put(int x, unsigned y) {
    sink = x;
    sink = y;
}

APART short mixed(signed char small, float share, struct pair pair, const char *text,
                  const struct pair *other) {
    real_sink = share;
    sink = small + pair.low + pair.high + *text + other->high;
    return (short)(-300 * one);
}

APART struct big make_big(int seed) {
    return (struct big){{seed, 2, 3}};
}

APART void take_packet(const struct packet *packet) {
    sink = packet->wide;
}

APART void take_text(const char *text) {
    sink = *text;
}

APART void take_extremes(long double huge, long double tenth) {
    real_sink = (double)(huge * tenth);
}

APART void log_line(const char *format, ...) {
    sink = *format;
}

// The first statements change the parameters before any instruction runs.
APART void reassign(long a, long b, long c) {
    a = b;
    c -= 1;
    sink = a;
    real_sink = (double)c;
}

#ifdef __x86_64__
APART __attribute__((ms_abi)) void windows(int a, int b) {
    sink = a;
    sink = b;
}
#else
APART void windows(int a, int b) {
    sink = a;
    sink = b;
}
#endif

LOCAL int ignored(int number) {
    sink = number;
    return number * 3 + 1;
}

LOCAL int heeded(int number, int unused) {
    (void)unused;
    sink = number;
    return number * 3 + 1;
}

LOCAL void widen(int flags, int count, int kept) {
    flags |= 4;
    if (!count) count = 10;
    sink = flags;
    sink = count;
    sink = kept == 1;
}

int main(void) {
    static union {
        struct packet packet;
        char room[100];
    } held = {{{'P', 'K'}, {{'a', 'b', 'c'}, {'d', 'e', 'f'}}, -7, -9, {404}, {1, 2, 3}}};
    memcpy(held.room + sizeof held.packet, "tail", 5);
    static char text[400];
    put(-1 * one, 4000000000U * (unsigned)one);
    sink = mixed((signed char)(-5 * one), 0.25F, (struct pair){1, 2}, "text", &(struct pair){-3, -4});
    sink = make_big(-8 * one).words[0];
    take_packet(&held.packet);
    for (int length = 255; length < 259; length++) take_text(memset(text, 'x', (size_t)length));
    take_extremes(1e4000L, 0.1L);
    log_line(one ? "%d" : "", -6 * one);
    reassign(10 * one, 20 * one, 30 * one);
    windows(11 * one, 12 * one);
    widen(1, 0, 2);
    ignored(5 * one);
    sink = heeded(6 * one, one);
}
