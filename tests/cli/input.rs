//! Bad input gets exit code 2 and a message that names the cause, and leaves nothing behind.

use std::collections::BTreeSet;

use npyz::Order;
use serde_json::Value;

use crate::folder::{Folder, SMALL, assert_says};

#[test]
fn bad_flags() {
    let folder = Folder::new();
    folder.write("text.npy", "u,v");
    folder.save("flat.npy", &[4, 4], Order::C, [0.5f32; 16]);
    folder.save("whole.npy", &[2, 2, 2], Order::C, [1i32; 8]);
    folder.save_start("nan.npy", [4, 4], |_, _| [f64::NAN; 2]);
    folder.save_start("good.npy", [4, 4], |_, _| [0.5; 2]);
    for (flags, message) in [
        ("--du 1 --size 64 --length 64 --dt 1", "the largest stable dt is 0.2490"),
        ("--dt 0", "--dt: 0 is not allowed"),
        ("--dt -1", "negative"),
        ("--dt 0,5:1", "first:last:step"),
        ("--du 0,00002", "decimal comma"),
        ("--dv 2e-5:1e-5:1e-6", "rising order"),
        ("--time nan", "out of range"),
        ("--time 1e15", "over the limit of 1e12 steps"),
        ("--size 0", "not a mesh"),
        ("--size 20000 --length 1000", "over the limit of 16384"),
        ("--replicates 0", "1 or more"),
        ("--replicates 4000000000", "over the limit of 10000000"),
        ("--size 16384 --length 200 --replicates 4096 --threads 4096", "of memory"),
        ("--replicates 1000000 --save-every 1", "of disk"),
        ("--stencil 7", "5, 9"),
        ("--boundary neuman", "did you mean \"neumann\""),
        ("--start sqare", "did you mean \"square\""),
        ("--start missing.npy", "missing.npy"),
        ("--start text.npy", "not a NumPy array"),
        ("--start flat.npy", "(2, ny, nx)"),
        ("--start whole.npy", "astype"),
        ("--start nan.npy", "NaN or infinite"),
        ("--start good.npy --size 8", "is 4x4 but the mesh is 8x8"),
        ("--save-every 0.3", "whole number of steps"),
        ("--shard 2/2", "from 0 to N - 1"),
        ("--refine 1", "needs a grid"),
        ("--width 1", "2 to 100 inches"),
        ("--fed 1", "--feed"),
    ] {
        assert_says(
            &folder.refusal(&format!("sweep --feed 0.03 --kill 0.06 --out run {flags}")),
            message,
        );
    }
    for (line, message) in [
        ("sweep --out run", "nothing to sweep"),
        ("sweep --out run --feed 0.03", "--feed needs --kill"),
        ("sweep --out run --feed 0:1:1e-12 --kill 0.06", "use a larger step"),
        ("sweep --out run --feed 0.03,0.04 --kill 0.06 --refine 1 --shard 0/2", "does not go with"),
        ("sweep --out good.npy --feed 0.03 --kill 0.06", "is a file"),
        ("run --out run --preset corral", "did you mean \"coral\""),
        ("run --out run --feed 0.03,0.04 --kill 0.06", "use `feedkill sweep`"),
        ("stability --feed -1 --kill 0.06", "negative"),
        ("plot run", "holds no run.json"),
        ("classify missing.npy", "missing.npy"),
    ] {
        assert_says(&folder.refusal(line), message);
    }
    assert!(!folder.path("run").exists());
}

#[test]
fn bad_specs() {
    let folder = Folder::new();
    for (spec, message) in [
        (r#"{"feed": 0.03, "kil": 0.06}"#, "did you mean \"kill\""),
        (r#"{"feed": 0.03, "kill": 0.06, "F": 0.04}"#, "given twice"),
        ("{\"feed\": 0.03,\n \"kill\": }", "line 2"),
        ("[0.03, 0.06]", "one JSON object"),
        (r#"{"feed": {"from": 0}, "kill": 0.06}"#, "--feed"),
        (r#"{"feed": [], "kill": 0.06}"#, "the list is empty"),
        (r#"{"feed": 0.03, "kill": 0.06, "backend": "cpu"}"#, "give it as the flag --backend"),
        (r#"{"points": "missing.csv"}"#, "missing.csv"),
    ] {
        folder.write("spec.json", spec);
        assert_says(&folder.refusal("sweep spec.json --out run"), message);
    }
    assert!(!folder.path("run").exists());
}

#[test]
fn the_dt_that_a_refusal_names_is_accepted() {
    let flags = "--feed 0.03 --kill 0.06 --du 1 --size 64 --length 64 --time 1 --dt 0.2490";
    assert_eq!(Folder::new().sweep("run", flags)[0]["status"], "complete");
}

#[test]
fn a_spec_from_windows_finds_its_points_beside_it() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("study")).unwrap();
    folder.write("study/points.csv", "k;F\r\n0,06;0,03\r\n");
    let spec = "\u{feff}{\r\n\"points\": \"points.csv\", \"time\": 5\r\n}\r\n";
    folder.write(
        "study/spec.json",
        spec.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let row = &folder.sweep("run", &format!("study/spec.json {SMALL}"))[0];
    assert_eq!([&row["F"], &row["k"], &row["t_end"]], [0.03, 0.06, 5.0]);
}

#[test]
fn a_key_that_is_given_twice_is_refused_at_any_depth() {
    let folder = Folder::new();
    folder.write("points.json", r#"[{"F": 0.03, "k": 0.06, "F": 0.04}]"#);
    folder.write("spec.json", r#"{"model": "brusselator", "set": {"b": 5, "b": 7}}"#);
    assert_says(&folder.refusal("sweep --points points.json --out run"), "\"F\" is given twice");
    assert_says(&folder.refusal("sweep spec.json --out run"), "\"b\" is given twice");
}

#[test]
fn constants_in_si_units_are_ordinary() {
    let folder = Folder::new();
    let arrhenius = "--equation T=1e-7*lap(T)+A*exp(-20000/T)-(T-300) --set A=1e16";
    assert_says(&folder.run(&format!("stability {arrhenius}")), "base    300.000000000");

    // The rate is 1 in the first cell, and neither constant fits in float32.
    let decay = "--equation u=-(h*u)*(N*u) --set h=1e-50:3e-50:1e-50 --set N=1e50 --init u=1 --size 1 --time 1 --dt 1e-4";
    for (row, h) in folder.sweep("run", decay).iter().zip([1e-50, 2e-50, 3e-50]) {
        assert_eq!((&row["h"], &row["precision"]), (&h.into(), &64.into()));
        assert!((row["u_mean"].as_f64().unwrap() - 1.0 / (1.0 + h * 1e50)).abs() < 1e-4, "{row}");
    }
    assert_says(
        &folder.refusal(&format!("sweep --out other {decay} --precision 32")),
        "beyond float32",
    );
    assert_says(&folder.refusal("sweep --out other --model fisher --set r=1e-999"), "out of range");
}

#[test]
fn a_model_or_a_list_of_tracked_names_past_its_limit_is_refused() {
    let folder = Folder::new();
    let sum =
        |first: usize| Vec::from_iter((first..first + 300).map(|n| format!("u/{n}"))).join("+");
    let shared: String = (0..200).map(|n| format!("s{n} = \"{}\"\n", sum(2 + 300 * n))).collect();
    let all = Vec::from_iter((0..200).map(|n| format!("s{n}"))).join("+");
    folder.write("large.toml", format!("[equations]\nu = \"lap(u)-({all})\"\n[let]\n{shared}"));
    assert_says(&folder.refusal("sweep --model large.toml --out run"), "the limit is 5000");

    let names = Vec::from_iter((0..1000).map(|n| format!("m{n}=u+{n}"))).join(",");
    let line = format!("sweep --feed 0.03 --kill 0.06 --out run --track {names}");
    assert_says(&folder.refusal(&line), "1000 names are over the limit of 256");
    assert_says(
        &folder.refusal("sweep --equation __proto__=-__proto__ --out run"),
        "rename the species",
    );
    assert!(!folder.path("run").exists());
}

#[test]
fn names_that_another_system_would_confuse_and_a_column_that_sets_nothing_are_warned_of() {
    let folder = Folder::new();
    folder.write("points.csv", "b,D_v\n5,3\n");
    for (flags, warning) in [
        ("--equation X=lap(X)-X", "the arrays x and X differ only in case"),
        (
            "--equation u=D*lap(u)-d*u --set d=1 --set D=2",
            "the columns D and d differ only in case",
        ),
        ("--model brusselator --points points.csv", "column D_v sets nothing; did you mean Dv?"),
    ] {
        assert_says(
            &folder.messages(&format!("sweep {flags} --size 8 --time 1 --dry-run")),
            warning,
        );
    }
}

#[test]
fn messages_come_as_json_for_a_program_that_asks() {
    let folder = Folder::new();
    let kinds = |line: &str| {
        let output = folder.command(line).env("FEEDKILL_MESSAGES", "json").output().unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        let messages = text.lines().map(|it| serde_json::from_str::<Value>(it).unwrap());
        let kinds = messages.map(|it| it["kind"].as_str().unwrap().to_owned());
        (
            output.status.code().unwrap(),
            kinds.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" "),
        )
    };
    let sweep = "sweep --feed 0.03 --kill 0.06 --size 16 --length 0.16 --backend cpu --no-figures";
    // A time that is no multiple of the step gets a warning.
    assert_eq!(kinds(&format!("{sweep} --time 10.5 --out run")), (0, "note warning".into()));
    assert_eq!(kinds(&format!("{sweep} --time -1 --out other")), (2, "bad_input".into()));
    assert_eq!(kinds("sweep --no-such-flag"), (2, "bad_input".into()));
}

#[test]
fn a_branch_whose_parameter_has_the_name_of_a_column_is_refused_at_once() {
    for name in ["u_max", "nx", "description", "stable_stripe"] {
        let line = format!(
            "continue --equation u=lap(u)-{name}*u+u^2 --set {name}=1.5 --vary {name}=1:2 --out branch"
        );
        assert_says(&Folder::new().refusal(&line), &format!("have a {name} of their own"));
    }
}
