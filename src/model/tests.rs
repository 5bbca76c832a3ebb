use serde_json::{Value, json};

use super::*;
use crate::domain::Random;

pub(crate) fn built_in(name: &str) -> Model {
    Model::new(ModelFile::built_in(name).unwrap(), &Changes::default()).unwrap()
}

pub(crate) fn typed(tables: Value) -> crate::error::Result<Model> {
    Model::new(serde_json::from_value(tables).unwrap(), &Changes::default())
}

pub(crate) fn defaults(model: &Model) -> Vec<f64> {
    model.parameters.iter().map(|parameter| parameter.default.unwrap_or(f64::NAN)).collect()
}

pub(crate) fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.between(0.0, choices.len() as f64) as usize]
}

/// A smooth expression of `names` that stays of the order of 1 while they do.
pub(crate) fn random_expression(random: &mut Random, names: &[&str], depth: u32) -> String {
    if depth == 0 {
        return pick(random, names).to_owned();
    }
    let forms = [
        "(A + B)",
        "(A - 0.5*B)",
        "A*B",
        "A*B",
        "-A*B",
        "A/(1 + B^2)",
        "exp(-A^2)",
        "log(1 + A^2)",
        "sqrt(2 + A^2)",
        "tanh(3*A)",
        "cosh(A/2)",
        "sin(5*A)",
        "cos(2*A)",
        "(1 + A^2)^p",
        "(2 + A^2)^tanh(B)",
        "(sin(A) - 0.5)^n",
        "(2 + A^2)^-2",
        "abs(A - 0.4)",
        "min(A, B + 0.1)",
        "max(A, 0.7 - B)",
        "A/p",
    ];
    let form = pick(random, &forms);
    let [a, b] = [(); 2].map(|()| format!("({})", random_expression(random, names, depth - 1)));
    form.replace('A', &a).replace('B', &b)
}

/// Equations with every kind of term, which are stable for dx = 1 and dt = 0.05.
pub(crate) fn random_model(seed: u64, count: usize) -> Model {
    let mut random = Random::new(seed, 0);
    let species = &["u", "v", "w", "z0"][..count];
    let names = [species, species, &["p", "wave"]].concat();
    let equation = |own: &&str| {
        let [other, carried] = [(); 2].map(|()| pick(&mut random, species));
        let axis = pick(&mut random, &["x", "y"]);
        let reaction = random_expression(&mut random, &names, 2);
        let text = format!(
            "(1 + wave/3)*lap({own}) + 0.2*lap({other}) - p*d_d{axis}({carried})/2 + {reaction} - {own}"
        );
        ((*own).to_owned(), Value::from(text))
    };
    let equations: Table = species.iter().map(equation).collect();
    let wave = if seed.is_multiple_of(2) { "sin(2*pi*x/Lx)*y/Ly" } else { "p/2" };
    typed(json!({"equations": equations, "parameters": {"p": 0.7, "n": 3, "wave": wave}})).unwrap()
}

#[test]
fn jacobians_match_finite_differences() {
    let random_models = (0..200).map(|seed| random_model(seed, 1 + seed as usize % 4));
    let mut random = Random::new(1, 0);
    for model in BUILT_IN.map(|(name, _)| built_in(name)).into_iter().chain(random_models) {
        let (parameters, count) = (defaults(&model), model.species.len());
        let at: Vec<_> = (0..count).map(|_| random.between(0.2, 1.5)).collect();
        let inputs = Inputs {
            species: &at,
            position: [1.0, 2.0, 0.5],
            sides: [7.0; 3],
            ..Inputs::of(&parameters)
        };
        let jacobian = model.jacobian(&inputs);
        for column in 0..count {
            let [above, below] = [1e-6, -1e-6].map(|step| {
                let mut moved = at.clone();
                moved[column] += step;
                model.react(&Inputs { species: &moved, ..inputs })
            });
            for row in 0..count {
                let (exact, estimate) = (jacobian[(row, column)], (above[row] - below[row]) / 2e-6);
                assert!((exact - estimate).abs() < 1e-6 * (1.0 + exact.abs()), "{:?}", model.file);
            }
        }
    }
}

#[test]
fn operators_become_matrices_however_they_are_written() {
    let equations = json!({"u": "(lap(u) - 2*laplace(v))/d - u*v", "v": "-(c*d_dy(u) - flow)"});
    let tables = json!({"equations": equations, "let": {"flow": "3*(∇²v + d_dx(v))"}, "parameters": {"d": 4, "c": "d + 1"}});
    let transport = typed(tables).unwrap().transport(&Inputs::of(&[4.0, f64::NAN]));
    let matrix = |rows: [f64; 4]| DMatrix::from_row_slice(2, 2, &rows);
    assert_eq!(transport.diffusion, matrix([0.25, -0.5, 0.0, 3.0]));
    assert_eq!(
        transport.advection,
        [[0.0, 0.0, 0.0, 3.0], [0.0, 0.0, -5.0, 0.0], [0.0; 4]].map(matrix)
    );
}

#[test]
fn a_mistake_is_named_and_pointed_at() {
    for (equation, problem, pointed) in [
        ("Du*lap(u) - Dv*u", "Did you mean \"Du\"?", "Dv"),
        ("uv - u", "u*v", "uv"),
        ("1 - 2u", "a * is missing", "u"),
        ("u v", "a * is missing", "v"),
        ("u²v", "a * is missing", "v"),
        ("u(1 - u)", "write u*(", "u"),
        ("u*(1 - (v + 1)", "never closed", "("),
        ("u*v) - 1", "closes nothing", ")"),
        ("[u - 1)*v", "must close first", ")"),
        ("lap(lap(lap(d_dx(u))))", "order 7, and the limit is 6", "lap"),
        ("div(u)", "div takes a flux", "div"),
        ("u*grad(v)", "a gradient is a vector", "*"),
        ("grad(u)^2", "dot(grad(u), grad(v))", "^"),
        ("exp(noise())", "g(u)*noise()", "exp"),
        ("noise(2)", "no argument", "noise"),
        ("RANDN", "Write noise()", "RANDN"),
        ("v_t", "an equation of its own", "v_t"),
        ("∇²u^2", "ambiguous", "^"),
        ("tanj(u)", "\"tanh\"", "tanj"),
        ("max(u)", "two arguments", "max"),
        ("u*rand", "only in a start", "rand"),
        ("0,5*u", "write decimals as 0.5", ","),
        ("u > 1", "step(", ">"),
        ("u + * v", "a number or a name", "*"),
    ] {
        let tables = json!({"equations": {"u": equation, "v": "0"}, "parameters": {"Du": 1}});
        let message = typed(tables).unwrap_err().to_string();
        let [first, quoted, marks] = message.lines().collect::<Vec<_>>()[..] else {
            panic!("{message}")
        };
        let marked = quoted.chars().zip(marks.chars()).filter(|pair| pair.1 == '^');
        assert!(first.contains("the equation of u") && first.contains(problem), "{message}");
        assert_eq!(marked.map(|pair| pair.0).collect::<String>(), pointed, "{message}");
    }
}

#[test]
fn definitions_that_cannot_stand_are_refused() {
    let one = json!({"u": "a - u"});
    for (tables, problem) in [
        (
            json!({"equations": Table::from_iter(("abcdefghi".chars()).map(|it| (it.into(), 0.into())))}),
            "i is a ninth species",
        ),
        (json!({"equations": {}}), "no equations"),
        (json!({"equations": one, "parameters": {"a": "b", "b": "2*a"}}), "defined through itself"),
        (json!({"equations": one, "parameters": {"a": "u"}}), "cannot depend on a species"),
        (json!({"equations": one, "parameters": {"a": 1, "u": 1}}), "u is defined twice"),
        (json!({"equations": one, "parameters": {"a": [1, 2]}}), "--set a="),
        (json!({"equations": {"../u": 0}}), "is not a name"),
        (json!({"equations": one, "parameters": {"a": 1}, "init": {"U": 1}}), "did you mean \"u\""),
    ] {
        let message = typed(tables).unwrap_err().to_string();
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn a_chain_of_shared_expressions_stays_small() {
    let link =
        |index| (format!("s{index}"), Value::from(format!("sin(s{0}) + cos(s{0})", index - 1)));
    let mut shared: Table = (1..250).rev().map(link).collect();
    shared.insert("s0".into(), "u".into());
    let model = typed(json!({"equations": {"u": "s249"}, "let": shared})).unwrap();
    let exact = (1..250).fold(0.3_f64, |value, _| value.sin() + value.cos());
    assert_eq!(model.react(&Inputs { species: &[0.3], ..Inputs::default() })[0], exact);
}
