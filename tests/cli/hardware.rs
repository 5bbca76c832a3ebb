//! Choosing, tuning and keeping the hardware.

use std::fs;

use crate::folder::{Folder, SMALL, assert_says, backends, ended_with};

#[test]
fn the_device_is_named_and_auto_gives_a_tiny_job_to_the_cpu() {
    let (folder, flags) =
        (Folder::new(), format!("--feed 0.03,0.04,0.05 --kill 0.06 --time 20 {SMALL}"));
    let devices = folder.run("devices --size 32");
    folder.sweep("auto", &flags);
    assert_eq!(folder.manifest("auto")["backend"], "cpu");
    if backends().contains(&"gpu") {
        folder.sweep("one", &format!("{flags} --gpu 0"));
        assert_says(&devices, folder.manifest("one")["adapter"].as_str().unwrap());
        // Opened twice, one adapter stands in for two.
        folder.sweep("two", &format!("{flags} --gpu 0,0"));
        assert_says(folder.manifest("two")["adapter"].as_str().unwrap(), " + ");
        folder.assert_same("one", "two");
        assert_says(
            &folder.refusal(&format!("sweep {flags} --gpu 99 --out none")),
            "no adapter \"99\"",
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn without_an_adapter_gpu_fails_and_auto_takes_the_cpu() {
    let folder = Folder::new();
    let run = |backend| {
        let line = format!(
            "sweep --feed 0.03 --kill 0.06 --time 1 {SMALL} --no-figures --backend {backend} --out run"
        );
        folder
            .command(&line)
            .env("VK_ICD_FILENAMES", "none")
            .env("VK_DRIVER_FILES", "none")
            .output()
            .unwrap()
    };
    assert_says(&ended_with(1, &run("gpu")), "no adapter was found");
    assert_says(&ended_with(0, &run("auto")), "(cpu,");
}

#[test]
fn the_tuner_runs_once_and_again_only_if_its_cache_is_damaged() {
    if !backends().contains(&"gpu") {
        return;
    }
    let folder = Folder::new();
    let run = |line: &str, cache: &str| {
        let output = folder.command(line).env("FEEDKILL_CACHE_DIR", cache).output().unwrap();
        (ended_with(0, &output), String::from_utf8(output.stdout).unwrap())
    };
    let quick = |dir: &str, cache| {
        run(
            &format!("pearson --quick --backend gpu --time 40 {SMALL} --no-figures --out {dir}"),
            cache,
        )
        .0
    };
    assert_says(&quick("first", "cache"), "tuning");
    assert!(!quick("second", "cache").contains("tuning"));
    let kernels = folder.manifest("first")["kernel"].clone();
    assert_eq!(folder.manifest("second")["kernel"], kernels);
    let devices = run("devices --size 32", "cache").1;
    kernels.as_str().unwrap().split(',').for_each(|kernel| assert_says(&devices, kernel));

    for entry in fs::read_dir(folder.path("cache")).unwrap() {
        fs::write(entry.unwrap().path(), "{\"found\": 3").unwrap();
    }
    assert_says(&quick("third", "cache"), "tuning");
    assert!(!quick("fourth", "cache").contains("tuning"));

    folder.write("file", "");
    assert_says(&quick("fifth", "file"), "set FEEDKILL_CACHE_DIR");
    folder.assert_same("first", "fifth");
}

#[test]
fn a_rerun_and_a_resume_keep_the_kernel_unless_told_otherwise() {
    let folder = Folder::new();
    let flags = format!("--feed 0.03,0.04 --kill 0.06 --time 50 {SMALL}");
    for (backend, kernel) in backends().iter().zip(["portable", "relay:2x2"]) {
        let used = |dir: &str| ["backend", "kernel"].map(|key| folder.manifest(dir)[key].clone());
        let (rerun, other) = (format!("{backend}-rerun"), format!("{backend}-other"));
        folder.sweep(backend, &format!("{flags} --kernel {kernel}"));
        assert_eq!(used(backend), [*backend, kernel]);
        folder.sweep(&rerun, &format!("{backend}/run.json"));
        assert_eq!(used(&rerun), [*backend, kernel]);
        folder.assert_same(backend, &rerun);

        fs::remove_dir_all(folder.path(&format!("{rerun}/fields.zarr"))).unwrap();
        folder.sweep(&rerun, &flags);
        assert_eq!(used(&rerun), [*backend, kernel]);
        folder.assert_same(backend, &rerun);

        if *backend == "gpu" {
            let line = format!("sweep gpu/run.json --backend cpu --no-figures --out {other}");
            assert_says(
                &ended_with(0, &folder.command(&line).output().unwrap()),
                "rounding may differ",
            );
            assert_eq!(used(&other)[0], "cpu");
        }
    }
}

#[test]
fn a_kernel_that_cannot_be_had_is_refused() {
    let folder = Folder::new();
    let sweep = format!("sweep --feed 0.03 --kill 0.06 --time 1 {SMALL} --no-figures --out run");
    let absent = if cfg!(target_arch = "aarch64") { "AVX2" } else { "NEON" };
    let mut cases = vec![
        (format!("--kernel {absent}"), "this processor has no"),
        ("--kernel tile --backend cpu".into(), "--kernel tile does not go with --backend cpu"),
        ("--kernel portable --gpu 0".into(), "--gpu does not go with --kernel portable"),
    ];
    if backends().contains(&"gpu") {
        cases.push(("--kernel stream:9x9".into(), "STAGESxTEAMS"));
        cases.push(("--kernel relay:2x2 --stencil 9".into(), "only the 5-point stencil"));
        let mut forced = folder.command(&format!("{sweep} --backend gpu"));
        let output = forced.env("FEEDKILL_GPU_KERNEL", "tiles").output().unwrap();
        assert_says(&ended_with(2, &output), "FEEDKILL_GPU_KERNEL: \"tiles\"");
    }
    for (flags, cause) in cases {
        assert_says(&folder.refusal(&format!("{sweep} {flags}")), cause);
    }
    assert!(!folder.path("run").exists());
}
