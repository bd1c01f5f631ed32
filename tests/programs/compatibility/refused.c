/* Has one function that can be hooked, and one that is too short. */
__asm__(".text\n.type stub, %function\nstub:\n.byte 0xff\n.size stub, 1\n.balign 4");

int main(void) {
    return 0;
}
