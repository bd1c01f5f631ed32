// To be built with no debug information. Each function is called with more in a register than it was
// promised.
#define APART __attribute__((noipa))

volatile long sink;
volatile int int_sink;
volatile float real_sink;

APART int narrow(int number) {
    int_sink = number;
    return number;
}

APART void wide(long number) {
    sink = number;
}

APART void forward(long number) {
    wide(number);
    sink = 0;
}

APART void single(float share) {
    real_sink = share;
}

int main(void) {
    int (*volatile sloppy)(long) = (int (*)(long))(void (*)(void))narrow;
    sloppy(0x7abc00000005);
    sloppy(7);
    sloppy(0xfffffffb);
    wide(0xfffffffb);
    wide(5000000000);
    forward(0xfffffffa);
    forward(6000000000);
    single(0.25F);
}
