"""Writes programs in C, C++ and Rust that call functions of random signatures with known values.

A parameter is used, unused or has its address taken, and is passed as a constant or as a value that the
compiler cannot see. That makes optimisers remove, promote and move parameters."""

import random
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Optional

# A value that is kept only as a parameter's name, such as a union.
OPAQUE = object()

INTEGERS = {
    "c": {"signed char": -8, "unsigned char": 8, "short": -16, "unsigned short": 16, "int": -32,
          "unsigned": 32,
          "long": -64, "unsigned long": 64, "__int128": -128, "unsigned __int128": 128},
    "rs": {f"{sign}{bits}": bits if sign == "u" else -bits for sign in "iu" for bits in (8, 16, 32, 64, 128)}}
REALS = {"c": ["float", "double", "double", "long double"], "rs": ["f32", "f64"]}
PREAMBLES = {
    "c": """#include <stdbool.h>
volatile int one = 1;
volatile unsigned long sink;
volatile double real_sink;
static __attribute__((noinline)) void escape(void *address) {
    __asm__ volatile("" : : "r"(address) : "memory");
}
#define HIDE(variable) __asm__ volatile("" : : "r"(&variable) : "memory")
""",
    "rs": """#![allow(warnings)]
static mut SINK: u64 = 0;
fn sink(value: u64) { unsafe { std::ptr::write_volatile(&mut SINK, value) } }
fn hide<T>(value: T) -> T { unsafe { std::ptr::read_volatile(&*std::mem::ManuallyDrop::new(value)) } }
#[inline(never)]
fn escape<T>(address: &T) { sink(hide(address) as *const T as u64) }
"""}


@dataclass
class Value:
    type: str
    literal: str
    leaves: dict[str, Any]  # by the path from the value, as `record` names it
    uses: list[str]  # statements that read parts of it; @ stands for its name
    suffix: str = ""  # of its declaration, as a field in C


@dataclass
class Function:
    name: str
    expected: dict[str, Any] = field(default_factory=dict)
    unused: set[str] = field(default_factory=set)
    aliases: dict[str, str] = field(default_factory=dict)  # older GCCs do not name a pack
    numbered: dict[str, Any] = field(default_factory=dict)  # arg0 and so on, as far as they are plain
    is_static: bool = False
    is_inlined: bool = False  # at one call, while the other goes through a pointer


def is_plain(value: Value) -> bool:
    """Whether it takes one register."""
    return list(value.leaves) == [""] and isinstance(value.leaves[""], (int, float)) and not any(
        word in value.type for word in ("128", "long double"))


def number_plain(function: Function, values: list[Value]) -> None:
    for stem, is_real in ("arg", False), ("farg", True):
        leaves = [value.leaves[""] for value in takewhile(is_plain, values)]
        function.numbered.update({f"{stem}{i}": leaf for i, leaf in
                                  enumerate(leaf for leaf in leaves if isinstance(leaf, float) == is_real)})


class Generator:
    def __init__(self, language: str, seed: int) -> None:
        self.random = random.Random(f"{language} {seed}")
        self.is_rust, self.is_cxx = language == "rs", language == "cpp"
        self.family = "rs" if self.is_rust else "c"
        self.lines = [PREAMBLES[self.family]]
        if self.is_cxx:
            self.lines.append("#include <string>\n#include <string_view>")
        self.calls: list[str] = []
        self.count = 0

    def fresh(self, stem: str) -> str:
        self.count += 1
        return f"{stem}{self.count}"

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def use(self, expression: str = "@") -> list[str]:
        return [f"sink({expression} as u64);" if self.is_rust else f"sink = (unsigned long){expression};"]

    def number(self, bits: int) -> int:
        """Negative bits stand for a signed number."""
        return self.random.getrandbits(abs(bits)) - (1 << -bits - 1 if bits < 0 else 0)

    def integer(self) -> Value:
        name, bits = self.random.choice(list(INTEGERS[self.family].items()))
        if abs(bits) == 128 and self.chance(0.5):
            return self.integer()
        number = self.number(bits // 4 if abs(bits) == 128 and self.chance(0.3) else bits)
        high, low = divmod(number % 2 ** 128, 2 ** 64)
        joined = f"(unsigned __int128){high}u << 64 | {low}u"
        literal = f"{number}{name}" if self.is_rust else f"({name})({joined})"
        fits = -2 ** 63 <= number < 2 ** (63 if bits < 0 else 64)
        return Value(name, literal, {"": number if fits else str(number)},
                     self.use("(@ ^ @ >> 64)" if abs(bits) == 128 else "@"))

    def real(self, name: Optional[str] = None) -> Value:
        name, number = name or self.random.choice(REALS[self.family]), self.number(-14) / 4
        uses = self.use("@.to_bits()") if self.is_rust else ["real_sink = @;"]
        return Value(name, f"{number}{name}" if self.is_rust else f"({name}){number}", {"": number}, uses)

    def boolean(self) -> Value:
        truth = self.chance(0.5)
        return Value("bool", str(truth).lower(), {"": truth}, self.use())

    def enumeration(self) -> Value:
        name, bits = self.fresh("E"), self.random.choice([8, -8, 16, -16, 32, -32])
        number = self.number(bits)
        beneath = next(key for key, own in INTEGERS[self.family].items() if own == bits)
        if self.is_rust:
            self.lines.append(f"#[derive(Clone, Copy)] #[repr({beneath})] pub enum {name} "
                              f"{{ A = {number}, B = {number ^ 1} }}")
        elif self.is_cxx:
            self.lines.append(f"enum class {name} : {beneath} {{ A = {number} }};")
        else:
            self.lines.append(f"typedef enum __attribute__((packed)) {{ {name}A = {number} }} {name};")
        return Value(name, f"{name}::A" if self.is_rust or self.is_cxx else f"{name}A", {"": number},
                     self.use())

    def pointer(self) -> Value:
        name, address = "*const u8" if self.is_rust else "void *", self.number(47)
        return Value(name, f"{address}usize as {name}" if self.is_rust else f"({name}){address}",
                     {"": address},
                     self.use())

    def text(self) -> Value:
        text = self.fresh("text") * self.random.choice([1, 5])
        if self.is_rust:
            name, literal = self.random.choice([("&'static str", f'"{text}"'),
                                                ("String", f'"{text}".to_string()')])
            return Value(name, literal, {"": text}, self.use("@.len()") + self.use("@.as_ptr()"))
        if not self.is_cxx or self.chance(0.4):
            return Value("const char *", f'"{text}"', {"": text}, self.use(self.random.choice(["@", "*@"])))
        name = self.random.choice(["std::string", "std::string_view"])
        return Value(name, f'{name}("{text}tail", {len(text)})', {"": text}, self.use("@.size()")
                     + self.use("@[0]"))

    def scalar(self) -> Value:
        return self.random.choices([self.integer, self.real, self.boolean, self.enumeration, self.pointer,
                                    self.text],
                                   [8, 5, 1, 1, 1, 2])[0]()

    def field_of_c(self) -> Value:
        """What only a field can be."""
        if self.chance(0.4):
            bits = self.random.randint(2, 31) * self.random.choice([1, -1])
            number = self.number(bits)
            return Value("int" if bits < 0 else "unsigned", str(number), {"": number}, self.use(),
                         f" : {abs(bits)}")
        if self.chance(0.5):
            size = self.random.randint(1, 9)
            text = "".join(self.random.choices("abcdef", k=size - self.chance(0.3)))
            return Value("char", "{" + ", ".join(map(repr, text or "\0")) + "}", {"": text},
                         [use for i in range(size) for use in self.use(f"@[{i}]")], f"[{size}]")
        items = [self.real("float") for _ in range(self.random.randint(1, 3))]
        return Value("float", "{" + ", ".join(item.literal for item in items) + "}",
                     {f"[{i}]": item.leaves[""] for i, item in enumerate(items)},
                     [f"real_sink = @[{i}];" for i in range(len(items))], f"[{len(items)}]")

    def record(self, depth: int = 0) -> Value:
        name, same = self.fresh("S"), self.random.choice(REALS[self.family]) if self.chance(0.2) else None
        fields = [self.real(same) if same else self.record(1) if not depth and self.chance(0.1) else
                  self.field_of_c() if not self.is_rust and self.chance(0.25) else self.scalar()
                  for _ in range(self.random.choice([1, 2, 2, 2, 3, 4][:4 if depth else 6]))]
        value = Value(name, "", {f".m{i}{path}": leaf for i, own in enumerate(fields)
                                 for path, leaf in own.leaves.items()},
                      [use.replace("@", f"@.m{i}") for i, own in enumerate(fields) for use in own.uses])
        if self.is_rust:
            members = ", ".join(f"m{i}: {own.type}" for i, own in enumerate(fields))
            self.lines.append(f"{'#[repr(C)]' * self.chance(0.3)} pub struct {name} {{ {members} }}")
            value.literal = name + " { " + ", ".join(f"m{i}: {own.literal}"
                                                     for i, own in enumerate(fields)) + " }"
            return value
        members = " ".join(f"{own.type} m{i}{own.suffix};" for i, own in enumerate(fields))
        extra = self.random.choice([f"~{name}() {{ sink = 0; }}", f"~{name}() = default;",
                                    *[""] * 4]) if self.is_cxx else ""
        is_packed = self.chance(0.1) and not any(own.type.startswith(("std", "S")) for own in fields)
        attribute = "__attribute__((packed))" * is_packed
        self.lines.append(f"typedef struct {attribute} {name} {{ {members} {extra} }} {name};")
        value.literal = (name if self.is_cxx else f"({name})") + "{" + ", ".join(own.literal
                                                                                 for own in fields) + "}"
        return value

    def oddity(self) -> Value:
        """A type that takes unusual room, and so shifts the parameters after it."""
        name, number = self.fresh("O"), self.number(7)
        if self.is_rust:
            return self.random.choice([
                Value("()", "()", {"": "{}"}, []),
                Value("Option<u32>", f"Some({number})", {"": OPAQUE}, self.use("@.unwrap_or(1)")),
                Value("Result<u64, u8>", f"Ok({number})", {"": OPAQUE}, self.use("@.unwrap_or(1)")),
                Value("(u8, f64)", f"({number}, 0.5)", {".__0": number, ".__1": 0.5}, self.use("@.0")
                      + self.use("@.1")),
                Value("[u16; 3]", f"[{number}, 2, 3]", {"[0]": number, "[1]": 2, "[2]": 3},
                      self.use("@[0]"))])
        braces = f"{name}{{%s}}" if self.is_cxx else f"({name}){{%s}}"
        declaration, literal, leaves, uses = self.random.choice([
            ("struct {} NAME", "", {"": "{}"}, []),
            ("union { float a; int b; } NAME", "1", {"": OPAQUE}, ["real_sink = @.a;"]),
            ("union { double a[2]; float b; } NAME", "{1, 2}", {"": OPAQUE}, ["real_sink = @.b;"]),
            ("struct { _Complex float z; } NAME", "2.5f", {".z.real": 2.5, ".z.imag": 0.0},
             ["real_sink = __real__ @.z;"]),
            ("int NAME __attribute__((vector_size(16)))", f"1, 2, 3, {number}",
             {"[0]": 1, "[1]": 2, "[2]": 3, "[3]": number}, self.use("@[3]"))])
        self.lines.append(f"typedef {declaration.replace('NAME', name)};")
        return Value(name, braces % literal, leaves, uses)

    def value(self) -> Value:
        return self.random.choices([self.scalar, self.record, self.oddity], [13, 5, 2])[0]()

    def hidden(self, value: Value) -> str:
        if self.is_rust:
            return f"hide::<{value.type}>({value.literal})"
        return f"({{ {value.type} hidden = {value.literal}; HIDE(hidden); hidden; }})"

    def use_parameter(self, function: Function, name: str, value: Value) -> list[str]:
        way = self.random.choices(["unused", "address", "partly", "wholly"], [2, 2, 2, 9])[0]
        if way == "address":
            return [f"escape(&{name});"]
        if way != "wholly" or not value.uses:
            function.unused.add(name)
        uses = [use for use in value.uses if way == "wholly" or (way == "partly" and self.chance(0.5))]
        return [use.replace("@", name) for use in uses]

    def function(self) -> Function:
        function = Function(self.fresh("generated_"), is_static=self.chance(0.5),
                            is_inlined=self.chance(0.15))
        drawn = [self.value() for _ in range(self.random.choice([1, 2, 3, 4, 6, 9, 12]))]
        # One with no name is known by its position.
        values = {f"#{i}" if value.type == "()" else f"p{i}": value for i, value in enumerate(drawn)}
        uses = [self.use_parameter(function, name, value) for name, value in values.items() if name[0] == "p"]
        self.random.shuffle(uses)
        body = " ".join(sum(uses, self.use(str(self.count))))
        arguments = [value.literal if self.chance(0.25) else self.hidden(value) for value in values.values()]
        for (name, value), argument in zip(values.items(), arguments):
            if value.type in INTEGERS[self.family] and argument != value.literal and self.chance(0.3):
                body = f"{name} ^= 1; {body}"
                function.unused.add(name)
        result = self.value() if self.chance(0.6) else None
        returned = (result.literal if self.chance(0.2) else self.hidden(result)) if result else ""
        for name, value in {**values, **({"ret": result} if result else {})}.items():
            function.expected.update({name + path: leaf for path, leaf in value.leaves.items()})
        if not result or is_plain(result):
            number_plain(function, list(values.values()))
        call = (self.write_rust if self.is_rust else self.write_c)(function, values, body, result, returned,
                                                                   arguments)
        if result and self.chance(0.7):
            declaration = "let got" if self.is_rust else f"{result.type} got"
            call = f"{declaration} = {call}; " + " ".join(result.uses).replace("@", "got")
        self.calls.append(f"{{ {call}; }}")
        return function

    def write_rust(self, function: Function, values: dict[str, Value], body: str, result: Optional[Value],
                   returned: str, arguments: list[str]) -> str:
        parameters = ", ".join(f"{'_' if name[0] == '#' else 'mut ' + name}: {value.type}"
                               for name, value in values.items())
        types, returns = ", ".join(value.type for value in values.values()), result.type if result else "()"
        inlining = "always" if function.is_inlined else "never"
        convention = 'extern "C"' * self.chance(0.15)
        self.lines.append(f"#[inline({inlining})] {convention} fn {function.name}({parameters}) "
                          f"-> {returns} {{ {body} {returned} }}")
        if returns == "()":
            function.expected.pop("ret", None)
        callee = function.name
        if function.is_inlined:
            self.calls.append(f"{callee}({', '.join(arguments)});")
        if function.is_inlined or not function.is_static:
            callee = f"hide({callee} as {convention} fn({types}) -> {returns})"
        return f"{callee}({', '.join(arguments)})"

    def write_c(self, function: Function, values: dict[str, Value], body: str, result: Optional[Value],
                returned: str, arguments: list[str]) -> str:
        parameters, callee = [f"{value.type} {name}" for name, value in values.items()], function.name
        opening, closing = "static" * function.is_static, ""
        kind = self.random.choice(["method", "pack", "plain", "plain"]) if self.is_cxx else "plain"
        if kind == "method":
            owner = self.fresh("Owner")
            opening = "namespace {" * function.is_static + f"struct {owner} {{"
            closing = "};" + "}" * function.is_static
            callee = f"(({owner} *)(4096L * one))->{callee}"
            function.expected["this"] = 4096
            function.numbered, function.is_inlined = {}, False
            function.unused.add("this")
        elif kind == "pack":
            members = [self.value() for _ in range(self.random.randint(2, 3))]
            opening = "template <typename... Rest> " + opening
            parameters.append("Rest... rest")
            callee += "<" + ", ".join(member.type for member in members) + ">" if function.is_inlined else ""
            body += "(escape(&rest), ...);"
            arguments = [*arguments, *map(self.hidden, members)]
            for i, member in enumerate(members):
                function.aliases[f"#{len(values) + i}"] = f"rest#{i}"
                function.expected.update({f"rest#{i}{path}": leaf for path, leaf in member.leaves.items()})
        elif not function.is_inlined and self.chance(0.1):
            parameters.append("...")
            arguments = [*arguments, "one"]
            function.expected["..."] = OPAQUE
        returns = result.type if result else "void"
        inlining = "__attribute__((noinline))"
        if function.is_inlined:
            inlining = "static " * (not function.is_static) + "inline __attribute__((always_inline))"
            self.calls.append(f"{callee}({', '.join(arguments)});")
            deduced = "auto" if self.is_cxx else "__auto_type"
            callee = f"({{ {deduced} pointer = &{callee}; HIDE(pointer); pointer; }})"
        self.lines.append(f"{opening} {inlining} {returns} {function.name}"
                          f"({', '.join(parameters)}) {{ {body} return {returned}; }} {closing}")
        return f"{callee}({', '.join(arguments)})"


def generate(language: str, seed: int, count: int) -> tuple[str, list[Function]]:
    """`language` is c, cpp or rs. The functions' names start with "generated_", and each is called once."""
    generator = Generator(language, seed)
    functions = [generator.function() for _ in range(count)]
    main = "fn main() {" if generator.is_rust else "int main(void) {"
    return "\n".join([*generator.lines, main, *generator.calls, "}", ""]), functions
