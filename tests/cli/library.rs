//! The Rust library gives what the command gives.

use std::num::NonZero;

use feedkill::{ErrorKind, Existing, Frames, Model, Run, Settings, Simulation, Sweep};

use crate::folder::{Folder, assert_says, in_repository};

const FLAGS: &str = "--model brusselator --set b=9 --size 48x32 --length 48 --time 60 --dt 0.005";

fn settings() -> Result<Settings, feedkill::Error> {
    let model = Model::parse(include_str!("../../data/models/brusselator.toml"))?;
    Settings::new(&model)
        .set("b", 9)?
        .with("size", "48x32")?
        .with("length", 48)?
        .with("time", 60)?
        .with("dt", 0.005)
}

#[test]
fn stepping_by_hand_a_sweep_and_the_command_agree() -> Result<(), feedkill::Error> {
    let (folder, settings) = (Folder::new(), settings()?);
    let row = &folder.sweep("command", FLAGS)[0];
    let run = Sweep::new(&settings).on_cpu(NonZero::<usize>::MIN).run(folder.path("library"))?;
    folder.assert_same("command", "library");
    assert_eq!(run.cells()?[0].1.number("wavelength"), row["wavelength"].as_f64());

    let (mut first, mut second) = (Simulation::new(&settings)?, Simulation::new(&settings)?);
    first.step(0)?;
    first.step(5000)?;
    second.load(&first.field()?)?;
    second.step(7000)?;
    let field = second.field()?;
    assert!(field == run.field(0)?);

    let found = Frames::new(field.species("u").unwrap(), field.mesh()).length(48.0).classify()?;
    assert!(
        (found.number("wavelength").unwrap() / row["wavelength"].as_f64().unwrap() - 1.0).abs()
            < 1e-4
    );

    let larger = settings.set("b", "8,9")?;
    assert_eq!(
        Sweep::new(&larger).run(folder.path("library")).unwrap_err().kind(),
        ErrorKind::Input
    );
    let grown = Sweep::new(&larger).existing(Existing::Extend).run(folder.path("library"))?;
    assert_eq!(grown.cells()?[1].1.number("b"), Some(8.0));
    Ok(())
}

#[test]
fn a_run_of_format_1_opens() -> Result<(), feedkill::Error> {
    let run = Run::open(in_repository("tests/fixtures/format-1"))?;
    let (cell, row) = run.cells()?.remove(3);
    let greatest = run.field(cell)?.species("v").unwrap().iter().copied().fold(0.0, f64::max);
    assert_eq!(Some(greatest), row.number("v_max"));
    Ok(())
}

#[test]
fn bad_input_is_an_error_that_names_the_cause() -> Result<(), feedkill::Error> {
    let settings = settings()?;
    let explosive = Settings::new(&Model::parse("equations.u = 'u^2'")?).with("init", "u=1")?;
    let mut unstable = Simulation::new(&explosive.with("size", "48x32")?.with("dt", 0.1)?)?;
    let other = Simulation::new(&settings.clone().with("size", 8)?)?.field()?;
    for (error, cause) in [
        (Model::built_in("bruselator").unwrap_err(), "brusselator"),
        (settings.clone().with("sise", 8).unwrap_err(), "size"),
        (Simulation::new(&settings.set("a", "1,2")?).unwrap_err(), "2 cells"),
        (unstable.load(&other).unwrap_err(), "48x32"),
        (unstable.step(1000).unwrap_err(), "diverged"),
        (Run::open("nowhere").unwrap_err(), "run.json"),
        (Frames::new(&[0.0; 5], [2, 2, 1]).classify().unwrap_err(), "whole number"),
        (Frames::new(&[0.0; 4], [0, 2, 1]).classify().unwrap_err(), "whole number"),
        (Frames::new(&[0.0; 8], [2, 2, 1]).classify().unwrap_err(), "interval"),
        (Frames::new(&[f64::NAN; 4], [2, 2, 1]).classify().unwrap_err(), "not finite"),
    ] {
        assert_eq!(error.kind(), ErrorKind::Input);
        assert_says(&error.to_string(), cause);
    }
    Ok(())
}
