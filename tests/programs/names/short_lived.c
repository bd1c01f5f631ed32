// Spends its few milliseconds in calls.
volatile int sink;

__attribute__((noipa)) void step(void) {
    sink++;
}

int main(void) {
    for (int i = 0; i < 50000; i++) step();
}
