//! Families of shaders, each growing one way with `n`.

use std::fmt::Write;

use crate::pack::Type;
use crate::reflect::limits::*;

/// A family's name, an `n` that is accepted, one that is refused, and its source for any `n`.
pub type Shape = (&'static str, usize, usize, Source);

pub type Source = fn(usize) -> String;

fn main_with(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}
        @group(0) @binding(0) var<storage, read_write> out: array<i32>;
        @compute @workgroup_size(1) fn main() {{ var x = out[0]; var v = vec2(x); {body} out[0] = x + v.x; }}"
    )
}

fn body(text: String) -> String {
    main_with("", &text)
}

fn nested(open: &str, middle: &str, close: &str, n: usize) -> String {
    format!("{}{middle}{}", open.repeat(n), close.repeat(n))
}

/// `line` for each number from `n` down to 1, with `#` for the number and `$` for the one below.
fn descending(n: usize, line: &str) -> String {
    lines((1..=n).rev(), line)
}

fn ascending(n: usize, line: &str) -> String {
    lines(1..=n, line)
}

fn lines(numbers: impl Iterator<Item = usize>, line: &str) -> String {
    numbers.fold(String::new(), |mut text, i| {
        writeln!(text, "{}", line.replace('#', &i.to_string()).replace('$', &(i - 1).to_string())).unwrap();
        text
    })
}

const fn around(name: &'static str, limit: usize, source: Source) -> Shape {
    (name, limit - 4, limit + 1, source)
}

const TYPES: usize = Type::MAX_DEPTH as usize;

pub const SHAPES: &[Shape] = &[
    around("parentheses", MAX_BRACKET_DEPTH, |n| body(format!("x = {};", nested("(", "x", ")", n)))),
    around("calls in arguments", MAX_BRACKET_DEPTH, |n| body(format!("x = {};", nested("abs(", "x", ")", n)))),
    around("constructors", MAX_BRACKET_DEPTH, |n| body(format!("v = {};", nested("vec2i(", "v", ")", n)))),
    around("indices", MAX_BRACKET_DEPTH, |n| body(format!("x = {};", nested("out[", "x", "]", n)))),
    around("templates", TYPES, |n| body(format!("var a: {};", nested("array<", "i32", ", 1>", n)))),
    around("right-nested logic", MAX_BRACKET_DEPTH, |n| {
        body(format!("let b = x > 0; x = i32({});", nested("b && (", "b", ")", n)))
    }),
    around("negations", MAX_BRACKET_DEPTH + 1, |n| body(format!("x = {}x;", "- ".repeat(n)))),
    around("complements", MAX_BRACKET_DEPTH + 1, |n| body(format!("x = {}x;", "~".repeat(n)))),
    around("pointers", MAX_BRACKET_DEPTH / 2, |n| body(format!("{}x = 1;", "*&".repeat(n)))),
    around("sums", MAX_EXPRESSION_DEPTH, |n| body(format!("x = x{};", " + x".repeat(n)))),
    around("float sums", MAX_EXPRESSION_DEPTH, |n| body(format!("x = i32(f32(x){});", " + 1.5".repeat(n)))),
    around("sums around templates", MAX_EXPRESSION_DEPTH / 3, |n| {
        body(format!("x = x{};", " + array<i32, 1>(x)[0]".repeat(n)))
    }),
    around("logic", MAX_EXPRESSION_DEPTH, |n| body(format!("let b = x > 0; x = i32(b{});", " || b".repeat(n)))),
    around("swizzles", MAX_EXPRESSION_DEPTH, |n| body(format!("v = v{};", ".yx".repeat(n)))),
    around("override sums", MAX_EXPRESSION_DEPTH, |n| {
        main_with(&format!("override a = 1; override b = a{};", " + a".repeat(n)), "x = b;")
    }),
    around("blocks", MAX_BRACE_DEPTH, |n| body(nested("{", "x++;", "}", n))),
    around("ifs", MAX_BRACE_DEPTH, |n| body(nested("if x > 0 {", "x++;", "}", n))),
    around("loops", MAX_BRACE_DEPTH, |n| body(nested("loop {", "x++;", "break; }", n))),
    around("for loops", MAX_STATEMENT_DEPTH / 2, |n| body(nested("for (var i = 0; i < x; i++) {", "x--;", "}", n))),
    around("switches", MAX_BRACE_DEPTH / 2, |n| body(nested("switch x { default {", "x++;", "} }", n))),
    around("else-if chains", MAX_STATEMENT_DEPTH, |n| {
        body(format!("if x == 0 {{}} {}", ascending(n, "else if x == # { x++; }")))
    }),
    around("everything at once", MAX_STATEMENT_DEPTH, |n| {
        let sum = format!("x{}", " + x".repeat(MAX_EXPRESSION_DEPTH - MAX_BRACKET_DEPTH));
        let deepest = nested("abs(", &sum, ")", MAX_BRACKET_DEPTH);
        body(format!("if x == 0 {{}} {} else {{ x = {deepest}; }}", ascending(n, "else if x == # {}")))
    }),
    around("constants", MAX_DECLARATION_CHAIN, |n| {
        main_with(&(descending(n, "const c# = c$ + 1;") + "const c0 = 0;"), &format!("x = c{n};"))
    }),
    around("overrides", MAX_DECLARATION_CHAIN, |n| {
        main_with(&(descending(n, "override c# = c$ + 1;") + "override c0 = 0;"), &format!("x = c{n};"))
    }),
    around("aliases", MAX_DECLARATION_CHAIN, |n| {
        main_with(&(descending(n, "alias t# = t$;") + "alias t0 = i32;"), &format!("x = t{n}(x);"))
    }),
    around("calls", MAX_CALL_DEPTH, |n| {
        main_with(
            &(descending(n, "fn f#() -> i32 { return f$(); }") + "fn f0() -> i32 { return 1; }"),
            &format!("x = f{n}();"),
        )
    }),
    around("structs", TYPES, |n| {
        main_with(&(descending(n, "struct S# { a: S$ }") + "struct S0 { a: i32 }"), &format!("var s = S{n}();"))
    }),
    around("local arrays", TYPES, |n| body(format!("let a0 = x; {}", ascending(n, "let a# = array(a$);")))),
    around("local constant arrays", TYPES, |n| {
        body(format!("const a0 = 1; {} var a = a{n};", ascending(n, "const a# = array(a$);")))
    }),
    ("doubling constants", 10, 30, |n| {
        main_with(&(ascending(n, "const a# = array(a$, a$);") + "const a0 = 1;"), &format!("var a = a{n};"))
    }),
    ("doubling local constants", 10, 28, |n| {
        body(format!("const a0 = 1; {} var a = a{n};", ascending(n, "const a# = array(a$, a$);")))
    }),
    around("zero values", MAX_CONSTANT_ITEMS, |n| body(format!("const z = array<i32, {n}>(); x = z[0];"))),
    around("zero values of named lengths", MAX_CONSTANT_ITEMS / 2, |n| {
        main_with(
            &format!("const n = {n}u; struct S {{ a: array<i32, (n + 0x0) << 1> }} alias T = S;"),
            "x = T().a[0];",
        )
    }),
    around("function length", MAX_FUNCTION_TOKENS / 4, |n| {
        main_with(&format!("fn long() {{ {} }}", "{};;".repeat(n)), "")
    }),
    ("module scope", 25, 33, |n| {
        main_with(&ascending(n, &format!("struct S# {{ {} }}", ascending(1000, "m#: i32,"))), "")
    }),
    around("members", MAX_STRUCT_MEMBERS, |n| {
        main_with(&format!("struct S {{ {} }}", ascending(n, "m#: i32,")), "var s: S;")
    }),
    around("variables", MAX_VARIABLES, |n| main_with(&ascending(n, "var<private> p#: i32;"), "")),
    around("declarations", MAX_DECLARATIONS, |n| main_with(&ascending(n, "alias t# = i32;"), "")),
    around("entry points", MAX_ENTRY_POINTS, |n| main_with(&ascending(n, "@fragment fn e#() {}"), "")),
];

/// Families with no limit but the size of the source.
pub const FLAT: &[(&str, Source)] = &[
    ("lets", |n| body(format!("let a0 = x; {} x = a{n};", ascending(n, "let a# = a$ + 1;")))),
    ("swizzled lets", |n| body(format!("let a0 = v; {} v = a{n};", ascending(n, "let a# = a$.yx;")))),
    ("constant lets", |n| body(format!("const a0 = vec2(1, 2); {} v = a{n};", ascending(n, "const a# = vec2(a$);")))),
    ("override lets", |n| main_with("override a0 = 1;", &format!("{} x = a{n};", ascending(n, "let a# = a$ + 1;")))),
    ("ifs in a row", |n| body(ascending(n, "if x == # { x++; } else if x < 0 { x--; } else { x = 1; }"))),
    ("cases", |n| body(format!("switch x {{ {} default {{}} }}", ascending(n, "case # { x++; }")))),
    ("a table", |n| main_with(&format!("const table = array({});", ascending(n, "-#i,")), "x = table[x];")),
    ("nested comments", |n| body(nested("/* ((( ", "", " */", n))),
];
