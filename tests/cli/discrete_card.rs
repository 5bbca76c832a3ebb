//! The GPU engine on `discrete_card.c`, which presents software Vulkan as an NVIDIA card.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::folder::{Folder, SMALL, assert_says, backends, ended_with, in_repository};
use crate::running::Running;

const UUID: &str = "GPU-c0c1c2c3-c4c5-c6c7-c8c9-cacbcccdcecf";
/// A real card has 246 MiB. A quarter of that lets the tests be as much smaller.
const BAR_MIB: &str = "62";

struct Card {
    folder: Folder,
    loader: String,
}

impl Card {
    /// Builds the stand-in, with the software driver listed under this many manifests.
    fn new(manifests: usize) -> Option<Self> {
        backends().contains(&"gpu").then_some(())?;
        let (folder, source) = (Folder::new(), in_repository("tests/cli/discrete_card.c"));
        let mut compile = Command::new("cc");
        compile.args(["-shared", "-fPIC", "-o"]).arg(folder.path("libvulkan.so.1")).arg(source);
        ended_with(0, &compile.output().unwrap());
        let found = Command::new("cc").arg("-print-file-name=libvulkan.so.1").output().unwrap();
        let installed =
            fs::read_dir("/usr/share/vulkan/icd.d").unwrap().map(|it| it.unwrap().path());
        let software = installed.filter(|path| path.to_str().unwrap().contains("/lvp_icd"));
        let manifest = fs::read(software.max().unwrap()).unwrap();
        (0..manifests).for_each(|index| folder.write(&format!("drivers/{index}.json"), &manifest));
        Some(Self { folder, loader: String::from_utf8(found.stdout).unwrap().trim().into() })
    }

    fn command(&self, line: &str) -> Command {
        let drivers =
            fs::read_dir(self.folder.path("drivers")).unwrap().map(|it| it.unwrap().path());
        let mut command = self.folder.command(line);
        command
            .env("LD_LIBRARY_PATH", self.folder.path(""))
            .env("VK_DRIVER_FILES", std::env::join_paths(drivers).unwrap())
            .envs([("REAL_LOADER", &self.loader[..]), ("BAR_MIB", BAR_MIB)])
            .env("FEEDKILL_CACHE_DIR", "cache")
            .env_remove("CUDA_VISIBLE_DEVICES");
        command
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        ended_with(0, &self.command(line).output().unwrap())
    }

    /// Makes the tuner's record that of a fast card, whose engines take many cells at once.
    fn claim_speed(&self) {
        fn raise(value: &mut Value) {
            match value {
                Value::Object(entries) if entries.contains_key("rate") => {
                    entries["rate"] = 3e11.into()
                }
                Value::Object(entries) => entries.values_mut().for_each(raise),
                Value::Array(items) => items.iter_mut().for_each(raise),
                _ => {}
            }
        }
        for path in fs::read_dir(self.folder.path("cache")).unwrap().map(|it| it.unwrap().path()) {
            let mut entry: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            raise(&mut entry);
            fs::write(path, entry.to_string()).unwrap();
        }
    }
}

#[test]
fn more_cells_than_the_visible_heap_holds_are_uploaded_and_so_is_one_larger_cell() {
    let Some(card) = Card::new(1) else { return };
    let sweep = "sweep --feed 0.03 --kill 0.06 --kernel tile --no-figures";
    card.run(&format!("{sweep} --out first --time 2"));
    card.claim_speed();
    // Each of these uploads over 68 MiB before its first step.
    card.run(&format!("{sweep} --out many --time 2 --replicates 128"));
    assert!(card.folder.fields("many")[0] == card.folder.fields("first")[0]);
    card.run(&format!("{sweep} --out large --size 208x208x208 --length 4 --time 1"));
    assert_eq!(card.folder.manifest("large")["backend"], "gpu");
}

#[test]
fn pearsons_points_are_interrupted_and_resumed_to_the_bits_of_an_unbroken_run() {
    let Some(card) = Card::new(1) else { return };
    let line = format!("pearson --quick --backend gpu {SMALL} --time 8000 --no-figures");
    card.run(&format!("{line} --out unbroken"));
    let running = Running::of(card.command(&format!("{line} --out run --progress json")));
    assert_says(&ended_with(1, &running.until_finished(1).end("INT")), "resume");
    assert_says(&card.run(&format!("{line} --out run")), "resuming");
    card.folder.assert_same("run", "unbroken");
}

#[test]
fn a_card_is_found_by_its_uuid_and_counts_once_under_two_manifests() {
    let Some(card) = Card::new(2) else { return };
    let line = format!(
        "sweep --feed 0.03 --kill 0.06 --time 1 {SMALL} --kernel tile --gpu all --no-figures"
    );
    for (dir, (list, is_seen)) in
        [("0", true), (UUID, true), (&UUID[..8], true), ("1", false), ("GPU-c1", false)]
            .into_iter()
            .enumerate()
    {
        let output =
            card.command(&format!("{line} --out {dir}")).env("CUDA_VISIBLE_DEVICES", list).output();
        let said = ended_with(if is_seen { 0 } else { 1 }, &output.unwrap());
        assert_eq!(said.contains("hides every NVIDIA card"), !is_seen, "{list}: {said}");
    }
    assert!(!card.run(&format!("{line} --out all")).contains(" + "));
}

#[test]
fn a_heteroclinic_cycle_and_an_overflow_end_alike_on_both_engines() {
    let folder = Folder::new();
    // The cycle passes within 1e-100 of its saddles, and how near it comes decides where it ends.
    let cycle = "--model may-leonard --size 16x1 --length 100 --init u=0.5 --init v=0.3 --init w=0.2 \
                 --dt 0.05 --time 3000 --precision 64 --no-early-stop";
    let overflow = "--equation u=lap(u)+exp(200*u)/(1+exp(200*u))-u --init u=1 --size 8x1 --length 8 \
                    --dt 0.1 --time 5 --precision 32";
    for backend in backends() {
        let end = &folder.sweep(backend, &format!("{cycle} --backend {backend}"))[0];
        let means = ["u_mean", "v_mean", "w_mean"].map(|name| end[name].as_f64().unwrap().round());
        assert_eq!(means, [1.0, 0.0, 0.0], "{backend}");
        let rows = folder
            .sweep(&format!("{backend}-overflow"), &format!("{overflow} --backend {backend}"));
        assert_eq!(rows[0]["status"], "diverged", "{backend}");
    }
}
