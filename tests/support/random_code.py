"""Makes seeded random functions in assembly, for tests/programs/random_code_driver.c.

What they compute depends on no address, so it is the same in every run. They end, because loops use up fuel
and a function calls only those of a lower tier. With COUNTING defined, each also counts its calls."""

import random
from abc import ABC, abstractmethod

TIERS = 3
FUEL = 12
DATA_BYTES = 128


class Generator(ABC):
    """A processor's subclass gives the instructions."""

    def __init__(self, seed: int, count: int) -> None:
        self.random = random.Random(seed)
        self.count = count
        self.index = 0
        self.labels = 0
        self.outside: list[str] = []
        self.has_cold_part = False

    def pick(self, *choices):
        return self.random.choice(choices)

    def label(self) -> str:
        self.labels += 1
        return f".L{self.labels}"

    def callee(self) -> str:
        lower = [i for i in self.random.sample(range(self.count), 30) if i % TIERS < self.index % TIERS]
        return f"f_{lower[0]}" if lower else "leaf"

    def slot(self, name: str) -> str:
        """The label of a pointer to a function."""
        label = self.label()
        self.outside.append(f".data; .balign 8; {label}: .quad {name}")
        return label

    def datum(self, size: int = 8) -> str:
        return f"data+{self.random.randrange(0, DATA_BYTES, size)}"

    def function(self, name: str, body: str, section: str = ".text") -> str:
        return (f"{section}\n.type {name}, %function\n{name}:\n.cfi_startproc\n{body}\n.cfi_endproc\n"
                f".size {name}, . - {name}")

    def straight(self) -> str:
        usual = [self.compute, self.compute, self.touch_memory, self.touch_memory, self.call]
        return self.pick(*usual * 2, self.touch_edge)()

    def edge(self) -> str:
        """An address at or beyond an end of the module. The header is at 0 in a PIE. In other programs
        `nowhere` is, but Arm's linker does not keep references to it."""
        return self.pick("__ehdr_start", "__ehdr_start", "nowhere", "nowhere", "__ehdr_start-1", "nowhere-8",
                         "__ehdr_start-0x8000", "_end", "_end+0x8000")

    def leave(self) -> str:
        return self.pick(self.ret, self.ret, self.tail_call)()

    def early_exit(self) -> str:
        after = self.label()
        return f"{self.branch(after)}; {self.leave()}; {after}:"

    def choice(self) -> str:
        after, other = self.label(), self.label()
        return (f"{self.branch(other)}; {self.straight()}; {self.jump(after)}; "
                f"{other}: {self.straight()}; {after}:")

    def switch(self) -> str:
        table, after, cases = self.label(), self.label(), [self.label() for _ in range(4)]
        entries = ", ".join(f"{case} - {table}" for case in cases)
        self.outside.append(f".section .rodata; .balign 4; {table}: .long {entries}")
        bodies = [f"{case}: {self.case_start()}; {self.pick('', self.jump(after), self.leave())}"
                  for case in cases]
        return "; ".join([self.dispatch(table), *bodies, f"{after}: {self.compute()}"])

    def detour(self) -> str:
        if self.has_cold_part:
            return self.straight()
        self.has_cold_part = True
        name, back = f"f_{self.index}.cold", self.label()
        body = f"{self.straight()}; {self.pick(self.jump(back), self.ret())}"
        self.outside.append(self.function(name, body, '.section .text.unlikely, "ax"'))
        return f"{self.far_branch(name)}; {back}:"

    def body(self) -> str:
        places = [self.label() for _ in range(self.pick(1, 2, 2, 3, 4, 6, 9, 14))]
        self.has_cold_part = False
        lines = [f"#ifdef COUNTING\n{self.count_call()}\n#endif"]
        for i, place in enumerate(places[:-1]):
            piece = self.pick(*[self.straight] * 6, self.early_exit, self.choice, self.switch, self.detour,
                              self.use_stack, self.check_return_address, self.rare_branch,
                              lambda: self.far_branch(self.callee()),
                              *[lambda: self.branch(self.pick(*places[i + 1:]))] * 3,
                              lambda: self.loop(self.pick(*places[:i + 1])))
            lines.append(f"{place}: {piece()}")
        return "\n".join([*lines, f"{places[-1]}: {self.leave()}"])

    def program(self) -> str:
        parts = ["#if defined __PIE__ || defined __aarch64__\n#define nowhere __ehdr_start\n"
                 "#else\n.weak nowhere\n#endif",
                 ".hidden __ehdr_start; .text; .globl call_with",
                 self.function("call_with", self.call_with()),
                 self.function("leaf", self.ret()), self.function("return_address", self.return_address())]
        for self.index in range(self.count):
            padding = self.pick("", ".balign 8", ".balign 16")
            parts += [f".text; {padding}", self.function(f"f_{self.index}", self.body())]
        names = ", ".join(f"f_{i}" for i in range(self.count))
        return "\n".join([*parts, *self.outside,
                          ".data; .balign 16; .globl data, counts, functions, function_count",
                          f"data: .skip {DATA_BYTES}; counts: .skip {8 * self.count}",
                          f"function_count: .quad {self.count}; functions: .quad {names}",
                          '.section .note.GNU-stack, "", %progbits', ""])

    def ret(self) -> str:
        return "ret"

    @abstractmethod
    def compute(self) -> str:
        """Uses registers and flags alone."""

    @abstractmethod
    def touch_memory(self) -> str:
        """Finds its operand from its own address."""

    @abstractmethod
    def touch_edge(self) -> str:
        """Reads the module's header, or checks an edge's address against the linker's."""

    @abstractmethod
    def use_stack(self) -> str: ...

    @abstractmethod
    def call(self) -> str: ...

    @abstractmethod
    def tail_call(self) -> str: ...

    @abstractmethod
    def check_return_address(self) -> str:
        """Adds the distance between a call's end and where its callee returns to, which is none."""

    @abstractmethod
    def return_address(self) -> str: ...

    @abstractmethod
    def jump(self, target: str) -> str: ...

    @abstractmethod
    def branch(self, target: str) -> str: ...

    @abstractmethod
    def far_branch(self, target: str) -> str: ...

    @abstractmethod
    def rare_branch(self) -> str: ...

    @abstractmethod
    def loop(self, target: str) -> str: ...

    @abstractmethod
    def dispatch(self, table: str) -> str: ...

    @abstractmethod
    def case_start(self) -> str: ...

    @abstractmethod
    def count_call(self) -> str: ...

    @abstractmethod
    def call_with(self) -> str: ...


class X86(Generator):
    """r9 and r11 hold addresses, and r10 the fuel."""

    REGISTERS = "rax rcx rdx rbx rbp rsi rdi r8 r12 r13 r14 r15".split()
    CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
    # Carry, parity, zero, sign and overflow.
    FLAGS = 0x8c5

    def register(self) -> str:
        return "%" + self.pick(*self.REGISTERS)

    def compute(self) -> str:
        a, b, number = self.register(), self.register(), self.random.getrandbits(self.pick(6, 31))
        operation = self.pick("add", "adc", "sub", "sbb", "xor", "cmp", "test", "mov")
        return self.pick(f"{operation} {a}, {b}", f"{operation} ${number}, {b}", f"rcl {a}",
                         f"cmov{self.pick(*self.CONDITIONS)} {a}, {b}", f"lea {number}({a},{b},2), {b}",
                         f"movabs ${self.random.getrandbits(64)}, {a}",
                         f"movq {a}, %xmm1; paddq %xmm1, %xmm0",
                         "inc %eax", "cmc", "cltq", "xchg %eax, %ecx", "nop", "endbr64")

    def touch_memory(self) -> str:
        a, word, vector = self.register(), f"{self.datum()}(%rip)", f"{self.datum(16)}(%rip)"
        suffix, bits = self.pick(("b", 7), ("w", 15), ("l", 31), ("q", 7), ("q", 31))
        number = self.random.getrandbits(bits)
        return self.pick(f"{self.pick('mov', 'adc', 'cmp', 'xchg')} {word}, {a}",
                         f"{self.pick('mov', 'sbb', 'lock xadd', 'lock cmpxchg')} {a}, {word}",
                         f"{self.pick('mov', 'add', 'cmp', 'test')}{suffix} ${number}, {word}",
                         f"set{self.pick(*self.CONDITIONS)} {word}", f"lea {word}, %r11; add (%r11), {a}",
                         f"pshufd ${self.random.getrandbits(8)}, {vector}, %xmm0", f"pxor {vector}, %xmm0",
                         f"pinsrw $3, {word}, %xmm0", f"crc32q {word}, {a}", f"prefetcht0 {word}")

    def touch_edge(self) -> str:
        a, edge, after = self.register(), self.edge(), self.label()
        return self.pick(f"lea {edge}(%rip), %r11; sub {self.slot(edge)}(%rip), %r11; add %r11, {a}",
                         f"add __ehdr_start(%rip), {a}", "cmpb $0x7f, __ehdr_start(%rip)",
                         "cmpl $0x464c457f, __ehdr_start(%rip)",
                         f"xor %r11d, %r11d; jz {after}; {self.pick('call', 'jmp', 'jc')} nowhere; {after}:")

    def use_stack(self) -> str:
        a, b, below = self.register(), self.register(), self.random.randrange(8, 129, 8)
        after = self.label()
        return self.pick(f"push {self.pick(a, self.datum() + '(%rip)')}; .cfi_adjust_cfa_offset 8; "
                         f"{self.straight()}; pop {b}; .cfi_adjust_cfa_offset -8",
                         f"mov {a}, -{below}(%rsp); {self.branch(after)}; {self.compute()}; "
                         f"{after}: add -{below}(%rsp), {b}")

    def transfer(self, verb: str, name: str) -> str:
        return self.pick(f"{verb} {name}", f"{verb} {name}", f".byte 0xf2; {verb} {name}",
                         f"{verb} *{self.slot(name)}(%rip)", f"lea {name}(%rip), %r11; {verb} *%r11",
                         f"lea {name}(%rip), %r11; notrack {verb} *%r11",
                         f"lea {self.slot(name)}-8(%rip), %r9; {verb} *8(%r9)")

    def call(self) -> str:
        return self.transfer("call", self.callee())

    def tail_call(self) -> str:
        return self.transfer("jmp", self.callee())

    def ret(self) -> str:
        return self.pick("ret", "ret", "ret", "rep ret", "ret $0")

    def check_return_address(self) -> str:
        after = self.label()
        return (f"{self.transfer('call', 'return_address')}; {after}: lea {after}(%rip), %r9; "
                f"sub %r9, %r11; add %r11, {self.register()}")

    def return_address(self) -> str:
        return "mov (%rsp), %r11; ret"

    def jump(self, target: str) -> str:
        return f"jmp{self.pick('', '', '.d32')} {target}"

    def branch(self, target: str) -> str:
        return f"j{self.pick(*self.CONDITIONS)}{self.pick('', '', '.d32')} {target}"

    far_branch = branch

    def rare_branch(self) -> str:
        after = self.label()
        return f"{self.pick('jrcxz', 'jecxz', 'loop', 'loope')} {after}; {self.compute()}; {after}:"

    def loop(self, target: str) -> str:
        return f"dec %r10d; jg {target}"

    def dispatch(self, table: str) -> str:
        return (f"mov {self.register()}, %r9; and $3, %r9d; lea {table}(%rip), %r11; "
                "movslq (%r11,%r9,4), %r9; add %r11, %r9; jmp *%r9")

    def case_start(self) -> str:
        """The flags are those of an address until then."""
        return self.pick(f"cmp {self.register()}, {self.register()}", "test %eax, %eax")

    def count_call(self) -> str:
        return f"pushfq; incq counts+{8 * self.index}(%rip); popfq"

    def call_with(self) -> str:
        saved = "rbx rbp r12 r13 r14 r15 rsi".split()
        places = [(f"{8 * i}(%r9)", f"%{name}") for i, name in enumerate(self.REGISTERS)]
        return "; ".join([
            *(f"push %{name}; .cfi_adjust_cfa_offset 8" for name in saved),
            f"mov %rdi, %r11; mov %rsi, %r9; mov ${FUEL}, %r10d; movups 96(%r9), %xmm0",
            f"push 112(%r9); andq ${self.FLAGS}, (%rsp); popfq",
            *(f"mov {place}, {name}" for place, name in places),
            f"call *%r11; mov (%rsp), %r9; pushfq; pop 112(%r9); andq ${self.FLAGS}, 112(%r9)",
            "movups %xmm0, 96(%r9); mov %r10, 120(%r9)",
            *(f"mov {name}, {place}" for place, name in places),
            *(f"pop %{name}; .cfi_adjust_cfa_offset -8" for name in reversed(saved)), "ret"])


class Arm(Generator):
    """x9 and x11 hold addresses, and x10 the fuel."""

    NUMBERS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 15, 16, 17]
    CONDITIONS = "eq ne hs lo mi pl vs vc hi ls ge lt gt le".split()

    def register(self, width: str = "x") -> str:
        return f"{width}{self.pick(*self.NUMBERS)}"

    def compute(self) -> str:
        a, b, c = self.register(), self.register(), self.register()
        return self.pick(f"{self.pick('adds', 'adcs', 'subs', 'sbc', 'eor', 'mul')} {a}, {b}, {c}",
                         f"csinc {a}, {b}, {c}, {self.pick(*self.CONDITIONS)}", f"cmp {a}, {b}",
                         f"movk {a}, {self.random.getrandbits(16)}, lsl 16",
                         f"dup v1.2d, {a}; add v0.2d, v0.2d, v1.2d", "nop")

    def touch_memory(self) -> str:
        a, word, vector = self.register(), self.datum(), self.datum(16)
        return self.pick(f"ldr {a}, {word}", f"ldr {self.register('w')}, {word}", f"ldrsw {a}, {word}",
                         f"ldr {self.pick('s', 'd', 'q')}0, {vector}", f"prfm pldl1keep, {word}",
                         f"adr x11, {word}; str {a}, [x11]",
                         f"adrp x11, {word}; {self.pick('ldr', 'str')} {a}, [x11, :lo12:{word}]")

    def touch_edge(self) -> str:
        a, edge = self.register(), self.edge()
        take = f"adrp x11, {edge}; add x11, x11, :lo12:{edge}"
        check = f"ldr x9, {self.slot(edge)}; sub x11, x11, x9; add {a}, {a}, x11"
        return self.pick(f"{take}; {check}", f"ldr {a}, __ehdr_start",
                         f"adr x11, __ehdr_start; ldr {a}, [x11]")

    def framed(self, register: str, code: str, restored: str) -> str:
        saving, restoring = (".cfi_rel_offset x30, 0", ".cfi_restore x30") if register == "x30" else ("", "")
        return (f"str {register}, [sp, -16]!; .cfi_adjust_cfa_offset 16; {saving}; {code}; "
                f"ldr {restored}, [sp], 16; .cfi_adjust_cfa_offset -16; {restoring}")

    def use_stack(self) -> str:
        return self.framed(self.register(), self.straight(), self.register())

    def transfer(self, verb: str, name: str) -> str:
        return self.pick(f"{verb} {name}", f"adr x11, {name}; {verb}r x11",
                         f"ldr x9, {self.slot(name)}; {verb}r x9")

    def call(self) -> str:
        return self.framed("x30", self.transfer("bl", self.callee()), "x30")

    def tail_call(self) -> str:
        return self.transfer("b", self.callee())

    def check_return_address(self) -> str:
        after, a = self.label(), self.register()
        return self.framed("x30", f"{self.transfer('bl', 'return_address')}; {after}: adr x9, {after}; "
                                  f"sub x11, x11, x9; add {a}, {a}, x11", "x30")

    def return_address(self) -> str:
        return "mov x11, x30; ret"

    def jump(self, target: str) -> str:
        return f"b {target}"

    def far_branch(self, target: str) -> str:
        return self.pick(f"b.{self.pick(*self.CONDITIONS)} {target}",
                         f"{self.pick('cbz', 'cbnz')} {self.register(self.pick('w', 'x'))}, {target}")

    def branch(self, target: str) -> str:
        bit = self.random.randrange(64)
        return self.pick(self.far_branch(target), self.far_branch(target),
                         f"{self.pick('tbz', 'tbnz')} {self.register()}, {bit}, {target}")

    def rare_branch(self) -> str:
        after = self.label()
        return f"b.al {after}; {after}:"

    def loop(self, target: str) -> str:
        return f"subs w10, w10, 1; b.gt {target}"

    def dispatch(self, table: str) -> str:
        return (f"and x9, {self.register()}, 3; adr x11, {table}; "
                "ldrsw x9, [x11, x9, lsl 2]; add x9, x11, x9; br x9")

    def case_start(self) -> str:
        return self.pick("", self.compute())

    def count_call(self) -> str:
        return f"adr x9, counts+{8 * self.index}; ldr x11, [x9]; add x11, x11, 1; str x11, [x9]"

    def call_with(self) -> str:
        places = [f"x{number}, [x9, {8 * i}]" for i, number in enumerate(self.NUMBERS)]
        return self.framed("x30", "; ".join([
            f"str x1, [sp, 8]; mov x11, x0; mov x9, x1; mov x10, {FUEL}; ldr q0, [x9, 96]",
            "ldr x0, [x9, 112]; and x0, x0, 0xf0000000; msr nzcv, x0", *(f"ldr {place}" for place in places),
            "blr x11; ldr x9, [sp, 8]", *(f"str {place}" for place in places),
            "mrs x0, nzcv; stp x0, x10, [x9, 112]; str q0, [x9, 96]"]), "x30") + "; ret"


GENERATORS = {"x86_64": X86, "aarch64": Arm}
