//! Bad input gets exit code 2 and a message that names the cause, and leaves nothing behind.

use npyz::Order;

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
        ("--du 1 --size 64 --length 64", "the largest stable dt is 0.2490"),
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
