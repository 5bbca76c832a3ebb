use serde_json::json;

use super::parser::{MAX_LENGTH, MAX_NESTING};
use super::*;
use crate::discretise::{Layers, Outside, Passes};
use crate::domain::{Grid, Mesh, Random};
use crate::model::tests::typed;

/// The value of an expression at u = 3, with α = 2 and μ = 5.
fn value(text: &str) -> f64 {
    let model = typed(json!({"equations": {"u": text}, "parameters": {"α": 2, "μ": 5}})).unwrap();
    model.react(&Inputs { species: &[3.0], ..Inputs::of(&[2.0, 5.0]) })[0]
}

#[test]
fn signs_bind_as_in_mathematics_and_may_be_pasted_from_a_paper() {
    for (text, expected) in [
        ("1 + 2*u - 8/α/2", 5.0),
        ("-u^2", -9.0),
        ("α^u^2", 512.0),
        ("α**-u", 0.125),
        ("(-α)^u", -8.0),
        ("u - -1 + +1", 5.0),
        ("1e-1*1E+2 + .5 + 2.", 12.5),
        ("step(u - 3) + step(2 - u) + min(u, α) + max(u, α) + abs(-u)", 9.0),
        ("α·u² − u³ + 2×µ", 1.0),
        ("[u + 1]⁻¹ + {α}\u{a0}+ 5e−1", 2.75),
        ("pow(u, α) .* Heaviside(u) + sign(-u) + u.^2./α + Δu + u_xx + ∇⁴u + ∇·(u*∇u) + t", 12.5),
        ("cos(π) + cos(pi) + α*∇²u + ∇^2(u)", -2.0),
    ] {
        assert_eq!(value(text), expected, "{text}");
    }
}

#[test]
fn length_and_nesting_have_limits() {
    let nested = |depth: usize| "(".repeat(depth) + "u" + &")".repeat(depth);
    assert_eq!(value(&nested(MAX_NESTING - 1)), 3.0);
    assert_eq!(value(&("u+".repeat(MAX_LENGTH / 2 - 1) + "u")), 1.5 * MAX_LENGTH as f64);
    for (text, limit) in [
        (nested(MAX_NESTING), "64 levels"),
        ("-".repeat(1000) + "u", "64 levels"),
        ("u^".repeat(1000) + "u", "64 levels"),
        ("∇²(".repeat(1000), "64 levels"),
        ("u+".repeat(10_000_000), "4000 characters"),
    ] {
        let message = parse(&text).unwrap_err().shown_in(&text);
        assert!(message.contains(limit) && message.len() < 1000, "{message}");
    }
}

#[test]
fn any_text_is_read_or_refused_with_a_place() {
    let pieces = [
        "u",
        "u",
        "α",
        "2",
        "0",
        "1e400",
        "1e",
        ".",
        "1.5",
        "+",
        "-",
        "*",
        "*",
        "**",
        "/",
        "^",
        "(",
        ")",
        "(",
        ")",
        "[",
        "]",
        ",",
        " ",
        "²",
        "⁻",
        "⁹⁹⁹⁹",
        "∇",
        "∇²",
        "lap(",
        "div(",
        "grad(u)",
        "∇u",
        "∇·",
        "dot(",
        "noise()",
        "t",
        "u_xx",
        "Δu",
        ".*",
        "u*",
        "atan(",
        "d_dx(",
        "min(",
        "exp(",
        "step(",
        "x",
        "rand",
        "−",
        "\n",
        "\0",
        "é",
        "🙂",
        "\"",
        ";",
        "//",
    ];
    let mut random = Random::new(5, 0);
    let mut read = 0;
    for _ in 0..100_000 {
        let len = random.between(0.0, 9.0) as usize;
        let text: String =
            (0..len).map(|_| pieces[random.between(0.0, pieces.len() as f64) as usize]).collect();
        match typed(json!({"equations": {"u": text}, "parameters": {"α": 2}})) {
            Ok(model) => {
                read += 1;
                // Only generated identifiers reach a shader, and none of the user's text.
                let grid = Grid { mesh: Mesh::square(4), length: 1.0, ..Grid::default() };
                let Passes { graph, rates, .. } = Passes::new(&model, &grid, Outside::AnyNumber);
                let list = Instructions::new(graph, &rates, &[]);
                let shader = list.wgsl(&list.outputs, |it| format!("{it:?}"), |it| it.to_string());
                Layers::new(&model, &grid);
                assert!(shader.is_ascii() && !shader.contains(['"', '\0']), "{text:?}");
            }
            Err(error) => assert!(error.to_string().ends_with('^'), "{text:?}: {error}"),
        }
    }
    assert!(read > 1000, "{read}");
}

#[test]
fn composite_functions_are_right_to_rounding() {
    for x in [-1e30, -40.0, -1.0, -1e-9, 0.0, 0.3, 1.4, 7.0_f64] {
        assert!(
            (value(&format!("atan(u/3*{x:e})")) - x.atan()).abs() <= 1e-15 * x.atan().abs(),
            "{x}"
        );
    }
    assert!((value("sinh(u)") / 3_f64.sinh() - 1.0).abs() < 1e-15);
    assert!((value("tan(u)") / 3_f64.tan() - 1.0).abs() < 1e-15);
}
