use std::collections::HashSet;

use serde_json::json;

use super::reading::Setting;
use super::values::Values;
use super::*;
use crate::domain::Random;

fn spec(json: Value) -> Spec {
    Spec::from_json(&json).unwrap()
}

fn whole(random: &mut Random, below: u32) -> u32 {
    random.between(0.0, below.into()) as u32
}

#[test]
fn any_range_has_the_floats_nearest_to_its_decimals() {
    let mut random = Random::new(1, 0);
    for _ in 0..2000 {
        let [first, step, count, places] = [1000, 50, 40, 8].map(|top| whole(&mut random, top));
        let (step, decimal) = (step + 1, |digits: u32| format!("{digits}e-{places}"));
        // The end need not lie on a step.
        let last = first + count * step + whole(&mut random, step);
        let range = [first, last, step].map(decimal).join(":");
        let expected: Vec<f64> =
            (0..=count).map(|index| decimal(first + index * step).parse().unwrap()).collect();
        assert_eq!(Values::read(&range.as_str().into()).unwrap().listed(), expected, "{range}");
    }
}

fn random_spec(random: &mut Random) -> Spec {
    let mut pick = |choices: Value| {
        let choices = choices.as_array().unwrap();
        choices[whole(random, choices.len() as u32) as usize].clone()
    };
    spec(json!({
        "protocol": pick(json!([null, "munafo", "sims"])),
        "feed": pick(json!([0.03, "0.01:0.05:0.013", [0.1, 0.012_345_678_901_234_567]])),
        "kill": pick(json!(["0.06,0.05", "0.04:0.07:0.01"])),
        "points": pick(json!([null, [[0.011, 0.052], [0.03, 0.06]], [
            {"F": 0.012, "k": 0.05, "Du": 1e-5, "name": "1", "dose": 1},
            {"F": 0.013, "k": 0.05, "dt": 0.5, "dose": 0.5},
        ]])),
        "size": pick(json!([null, 64, "48x1", [20, 30]])),
        "stencil": pick(json!([null, 9, "9"])),
        "boundary": pick(json!([null, "Neumann"])),
        "du": pick(json!([null, [1e-5, 2e-5]])),
        "dv": pick(json!([null, "0:1e-5:5e-6"])),
        "dt": pick(json!([null, 0.1, [0.5, 0.25]])),
        "time": pick(json!([null, 0, 1e4])),
        "start": pick(json!([null, "drops,blue-noise", ["scatter"]])),
        "noise": pick(json!([null, 0, 0.2])),
        "seed": pick(json!([null, 7, u64::MAX])),
        "replicates": pick(json!([null, 3])),
        "replicate": pick(json!([null, null, 0, 5])),
        "early_stop": pick(json!([null, false, true])),
        "lyapunov": pick(json!([null, true])),
        "verify": pick(json!([null, true])),
        "refine": pick(json!([null, 2])),
        "save_every": pick(json!([null, 500])),
        "shard": pick(json!([null, "1/3"])),
    }))
}

#[test]
fn any_spec_survives_being_written_and_read() {
    let mut random = Random::new(2, 0);
    for _ in 0..500 {
        let original = random_spec(&mut random);
        let again = spec(serde_json::from_str(&original.to_json().to_string()).unwrap());
        assert_eq!(again.to_json(), original.to_json());
        assert_eq!(format!("{:?}", again.some_cells(50)), format!("{:?}", original.some_cells(50)));
    }
}

#[test]
fn the_cells_of_any_spec_are_distinct_and_its_shards_share_them_out() {
    let mut random = Random::new(3, 0);
    for _ in 0..200 {
        let (spec, count) = (random_spec(&mut random), 1 + whole(&mut random, 9) as usize);
        let points = spec.points();
        let all: Vec<_> = (0..points.len() * spec.cells_per_point()).collect();
        let described = |&id: &usize| format!("{:?}", Cell { id: 0, ..spec.cell(&points, id) });
        assert_eq!(all.iter().map(described).collect::<HashSet<_>>().len(), all.len());

        let shares: Vec<_> = (0..count)
            .map(|index| Shard { index, count }.share(&spec, &points, all.clone()))
            .collect();
        assert!(shares.iter().all(|share| share.len().abs_diff(all.len() / count) <= 1));
        let mut joined = shares.concat();
        joined.sort_unstable();
        assert_eq!(joined, all);
    }
}

#[test]
fn flags_replace_what_they_conflict_with() {
    let request = |json: Value| Request::from_entries(json.as_object().unwrap().clone()).unwrap();
    let asked = request(json!({"F": 0.03, "K": "0.05,0.06", "time": 10, "seed": 4}));
    let asked = asked.overridden_by(request(json!({"points": [[0.02, 0.04]], "time": "20"})));
    let spec = asked.resolve().unwrap();
    assert_eq!(spec.points(), [[0.02, 0.04].into()]);
    assert_eq!((spec.time, spec.seed), (20.0, 4));
}

fn points_of(bytes: impl AsRef<[u8]>) -> Result<Vec<(f64, f64)>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let spec = Spec::from_json(&json!({"points": file.path()}))?;
    Ok(spec.points().iter().map(|point| point.at.into()).collect())
}

#[test]
fn points_read_as_people_save_them() {
    let clean = [(0.018, 0.05), (0.04, 0.0625)];
    let texts = [
        "F,k\n0.018,0.05\n0.04,0.0625",
        "\u{feff}F,k\r\n0.018,0.05\r\n\r\n0.04,0.0625\r\n,\r\n",
        "f,K\r0.018,0.05\r0.04,0.0625\r",
        "sep=;\nFeed;KILL\n0,018;0,05\n4,00E-02;0,0625\n;\n",
        "kill\tnote\tfeed\n0.05\tspots, perhaps\t0.018\n0.0625\t\t0.04\n",
        ",F,k,regime\n0,0.018,0.05,alpha\n1,0.04,0.0625,\"a \"\"maze\"\",\nreally\"\n",
        "My F and k values, December\n\n F , k \n 0.018 , 0.05\n# later\n0.04, 0.0625\n",
        "\"F\",\"k\"\n\"0,018\",\"0,05\"\n\"0,04\",\"0,0625\"\n",
        "F,k\n0.018,0.05\n#0.03,0.06\n#####\n# why not, though?\n0.04,0.0625\n",
        "# F k\n1.8e-02 5.0e-02\n4.0e-02   6.25e-02\n",
        "name,F,k\n\"#1\",0.018,0.05\n# old,0.03,0.06\n\"#2\",0.04,0.0625\n",
        "dt, 0.5\n# F, and also k\nF,k\n0.018,0.05\nF,k\n0.04,0.0625\n",
        "Feed rate (1/t),kill_rate\n0.018,0.05\n0.04,0.0625\n",
    ];
    for text in texts {
        assert_eq!(points_of(text).unwrap(), clean, "{text:?}");
    }
    let wide = || "\u{feff}F\tk\r\n0.018\t0.05\r\n0.04\t0.0625\r\n".encode_utf16();
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(points_of(wide().flat_map(order).collect::<Vec<_>>()).unwrap(), clean);
    }
    assert_eq!(points_of(b"F;k;Gr\xf6\xdfe\n0,018;0,05;\xe9\n0,04;0,0625;\n").unwrap(), clean);
}

#[test]
fn points_that_are_ambiguous_are_refused_with_the_line_and_the_cause() {
    for (text, message) in [
        ("0.018,0.05\n", "no line names the columns"),
        ("F,k\n0,018,0,05\n", "line 2: more values than the header has columns"),
        ("F,k\n0.018,0.05\n\n0.04,\n", "line 4, column k: the value is missing"),
        ("title\nF,k\nabc,0.05\n", "line 3, column F: \"abc\" is not a number"),
        ("F,k\n-0.01,0.05\n", "line 2, column F: -0.01 is negative"),
        ("F,k\nNaN,0.05\n", "line 2, column F"),
        ("F,k\n#DIV/0!,0.05\n0.04,0.06\n", "line 2, column F: \"#DIV/0!\" is not a number"),
        ("F;k\n0,04;0,06\n#N/A;0,05\n", "line 3, column F: \"#N/A\" is not a number"),
        ("F,k\n#####,0.05\n0.04,0.06\n", "line 2, column F"),
        ("F,feed,k\n0.01,0.02,0.05\n", "line 1: more than one column could be feed"),
        ("F,k\n", "no points below the header"),
        ("F,k\n0.1,\"1,000\"\n", "line 2, column k: in 1,000, the \",\" may be a decimal mark"),
        ("F;k\n0.1;1,000\n", "line 2, column k: in 1,000"),
        ("F;k\n0,1;1.000\n", "line 2, column k: in 1.000"),
        ("F;k\n1;2\n3;12.500\n", "line 3, column k: in 12.500"),
        ("F\tk\n1\t2,500\n", "line 2, column k: in 2,500"),
        ("F;k\n0,1;1.000,5\n", "\"1.000,5\" is not a number"),
        ("name,F,k\n#1,0.018,0.05\n#2,0.04,0.06\n", "line 2: \"#1\" may be the name of a point"),
        ("name,F,k\na,0.01,0.05\nb,0.04,0.06\nTotal,0.05,0.11\n", "line 4: \"Total\" seems to sum"),
        ("F,k\n0.01,0.05\nF,k,Du\n0.02,0.06,1e-5\n", "line 3: this is a second header"),
        (
            "Ort;F;k\na;0,01;0,05\nb;0,02;0,05\nc;0,04;0,06\nGesamt;0,07;0,16\n",
            "line 5: this row is the sum",
        ),
        ("F,k\n0.01,0.05\nk,F\n0.06,0.02\n", "line 3: this is a second header"),
        ("0.01,0.05\nF,k\n0.02,0.06\n", "line 1: this point stands above the header"),
        ("F,k,note\n0.01,0.05,\"big\n0.02,0.06,small\n", "line 2: a quote is never closed"),
        ("F,k,Du (1e-5)\n0.03,0.06,2\n", "seems to give a factor"),
        ("F [x10^-3],k\n30,0.06\n", "seems to give a factor"),
        ("F k Du dt\n0.01 0.05 0.5\n", "line 2: fewer values"),
    ] {
        let error = points_of(text).expect_err(text).to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_mark_before_three_digits_is_decimal_if_the_other_numbers_show_that() {
    for text in ["F;k\n0,5;1,250\n", "F;k\n0.5;1.250\n", "F,k\n0.500,1.250\n"] {
        assert_eq!(points_of(text).unwrap(), [(0.5, 1.25)], "{text}");
    }
}
