//! What a model's profile brings, and which models have one.

use serde_json::Value;

use crate::folder::{Folder, SMALL, assert_says, backends};

const RATES: &str = "--set F=0.03,0.04 --set k=0.06 --time 1000";
const OWN: [&str; 2] = ["Du*lap(u) - u*v^2 + F*(1 - u)", "Dv*lap(v) + u*v^2 - (F + k)*v"];

/// The rows of a sweep of the built-in file, after these replacements in its text.
fn sweep_of_copy(folder: &Folder, dir: &str, changes: &[[&str; 2]]) -> Vec<Value> {
    let mut text = folder.run("models gray-scott");
    for [old, new] in changes {
        assert_says(&text, old);
        text = text.replace(old, new);
    }
    folder.write(&format!("{dir}.toml"), text);
    folder.sweep(dir, &format!("--model {dir}.toml {RATES} {SMALL}"))
}

#[test]
fn a_copy_of_the_file_keeps_its_letters_and_its_bits_however_it_is_spelt() {
    let folder = Folder::new();
    let rows = folder.sweep("own", &format!("{RATES} {SMALL}"));
    assert!(rows.iter().all(|row| row["regime"].is_string()));
    let [first, second] = [format!("u = \"{}\"\n", OWN[0]), format!("v = \"{}\"\n", OWN[1])];
    let (both, swapped) = (first.clone() + &second, second + &first);
    let copies: [&[[&str; 2]]; 5] = [
        &[["u*v^2", "v*u*v"], ["F*(1 - u)", "F - u*F"], ["(F + k)*v", "F*v - k*v"]],
        &[["u*v^2", "r"], ["[parameters]", "[let]\nr = \"u*v*v\"\n[parameters]"]],
        &[[&both, &swapped], ["F = 0.04\n", ""], ["Dv = 1e-5", "Dv = 1e-5\nF = 0.04"]],
        &[["name = \"gray-scott\"", "name = \"mine\""]],
        &[["profile = \"gray-scott\"", ""], ["u*v^2", "u*v*v"]],
    ];
    for (index, changes) in copies.into_iter().enumerate() {
        let dir = format!("copy{index}");
        assert_eq!(sweep_of_copy(&folder, &dir, changes), rows, "{changes:?}");
        assert!(folder.fields(&dir) == folder.fields("own"), "{changes:?}");
    }
}

#[test]
fn a_copy_with_other_equations_has_no_letters() {
    let folder = Folder::new();
    let copies: [&[[&str; 2]]; 4] = [
        &[["(F + k)*v", "k*v"]],
        &[["F*(1 - u)", "F*(1 - min(u, 10))"]],
        &[["F*(1 - u)", "F*(1 - u) + c*v"], ["Dv = 1e-5", "Dv = 1e-5\nc = 0"]],
        &[["profile = \"gray-scott\"", "profile = \"none\""]],
    ];
    for (index, changes) in copies.into_iter().enumerate() {
        let rows = sweep_of_copy(&folder, &format!("copy{index}"), changes);
        assert!(rows.iter().all(|row| row["regime"].is_null()), "{changes:?}");
    }
    folder.write("odd.toml", "profile = \"pearson\"\n[equations]\nu = \"-u\"");
    assert_says(&folder.refusal("sweep --model odd.toml --out odd"), "\"pearson\" is unknown");
}

#[test]
fn bare_equations_get_no_letters_but_take_the_hand_written_kernel() {
    let folder = Folder::new();
    folder.save_start("start.npy", [32, 32], |x, y| [1.0 - 0.015 * x as f64, 0.01 * y as f64]);
    let bare =
        "--equation a=2e-5*lap(a)+f-a*(f+b*b) --equation b=1e-5*lap(b)+b*(a*b-f-0.06) --set f=0.04";
    for backend in backends() {
        let common = format!(
            "--start start.npy --length 0.3125 --dt 1 --time 300 --precision 32 --backend {backend}"
        );
        let dirs = ["bare", "own"].map(|name| format!("{name}-{backend}"));
        assert!(folder.sweep(&dirs[0], &format!("{bare} {common}"))[0]["regime"].is_null());
        folder.sweep(&dirs[1], &format!("--feed 0.04 --kill 0.06 {common}"));
        let bare_u = folder.array(&format!("{}/fields.zarr/a", dirs[0])).1;
        assert!(bare_u == folder.fields(&dirs[1])[0], "{backend}");
    }
}
