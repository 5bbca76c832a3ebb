//! Typed equations: their mistakes, their starts and walls, and answers that are known.

use serde_json::json;

use crate::folder::{Folder, assert_says, backends, ended_with, number};

/// Where a falling front passes one half, in mesh spacings.
fn front(u: &[f32]) -> f64 {
    let before = u.iter().position(|&value| value < 0.5).unwrap() - 1;
    before as f64 + f64::from((u[before] - 0.5) / (u[before] - u[before + 1]))
}

#[test]
fn fronts_move_at_their_exact_speeds() {
    let folder = Folder::new();
    for (name, flags, speed) in [
        ("fisher", "--init u=(1+exp((x-20)/sqrt(6)))^-2", 5.0 / 6_f64.sqrt()),
        ("nagumo", "--init u=1/(1+exp((x-20)/sqrt(2*D)))", 0.2 * 2_f64.sqrt()),
        ("nagumo", "--set a=0.7 --set D=2 --init u=1/(1+exp((x-50)/sqrt(2*D)))", -0.4),
    ] {
        for backend in backends() {
            let dir = format!("{backend}{speed}");
            let grid = "--size 500x1 --length 100 --dt 0.002 --time 10 --save-every 10";
            folder.sweep(&dir, &format!("--model {name} {flags} {grid} --backend {backend}"));
            let (_, frames) = folder.array(&format!("{dir}/trajectories.zarr/u"));
            let found = (front(&frames[500..]) - front(&frames[..500])) * 0.2 / 10.0;
            assert!((found / speed - 1.0).abs() < 3e-3, "{name} on {backend}: {found}");
        }
    }
}

#[test]
fn barkleys_spiral_has_its_period() {
    let row = &Folder::new().sweep("spiral", "--model barkley --watch u --time 80")[0];
    assert!((number(&row["period"]) / 3.418224 - 1.0).abs() < 0.01, "{row}");
}

#[test]
fn every_built_in_model_is_listed_and_its_printed_file_is_the_same_model() {
    let folder = Folder::new();
    let listing = folder.run("models");
    assert_eq!(listing.lines().count(), 19);
    for name in listing.lines().map(|line| line.split(' ').next().unwrap()) {
        folder.write("copy.toml", folder.run(&format!("models {name}")).replace('\n', "\r\n"));
        let [own, copy] =
            [name, "copy.toml"].map(|model| folder.json(&format!("stability --model {model}")));
        assert_eq!(own, copy);
        assert!(own["states"][0]["growth_max"].is_number(), "{own}");
    }
}

#[test]
fn a_mistake_is_refused_before_anything_is_written() {
    let folder = Folder::new();
    folder.write("idle.toml", "[equations]\nu = \"lap(u) - a*u\"\n[parameters]\na = 1\nb = 2\n");
    folder.write("slip.toml", "[equation]\nu = \"lap(u)\"\n");
    folder.write("bare.toml", "[equations]\nu = lap(u)\n");
    for (flags, problem) in [
        ("--model brusselater", "did you mean \"brusselator\""),
        ("--model idle.toml", "b is set but never used"),
        ("--model slip.toml", "unknown field `equation`"),
        ("--model bare.toml", "line 2"),
        ("--model absent.toml", "absent.toml"),
        ("--model brusselator --set B=5", "did you mean \"b\""),
        ("--model brusselator --set dt=0.001", "give it as --dt"),
        ("--model brusselator --set a=2:6", "--sample"),
        ("--model brusselator --set a=log:0:1:5", "above 0"),
        ("--model brusselator --set a=2 --set a=3", "a is given twice"),
        ("--model brusselator --set a=2b", "a * is missing"),
        ("--model brusselator --set Du=1,-1", "ill-posed"),
        ("--model brusselator --dt 0.1 --size 128 --length 64", "largest stable dt is 0.003906"),
        ("--model brusselator --start square", "gray-scott"),
        ("--model brusselator --protocol sims", "gray-scott"),
        ("--model brusselator --wall u=1 --boundary periodic", "periodic"),
        ("--model brusselator --init w=1", "no species"),
        ("--model brusselator --watch w", "no species"),
        ("--model brusselator --equation u=1", "remove one"),
        ("--equation u=lap(u)+2*lap(v) --equation v=lap(v)+2*lap(u)", "ill-posed"),
        ("--equation u=lap(v) --equation v=lap(u)", "ill-posed"),
        ("--equation u=lap(u)+lap(lap(u))", "ill-posed"),
        ("--equation u=d_dx(lap(lap(lap(u))))", "the limit is 6"),
        ("--equation u=-(1+lap)^2*u", "expand a power of operators"),
        ("--equation u=-(1+∇²)²u", "expand a power of operators"),
        ("--model cahn-hilliard --set m=0.3 --init u=0", "it sets a total"),
        ("--equation u=grad(u)", "write d_dx"),
        ("--equation u=i*lap(u)", "the real and the imaginary part"),
        ("--equation u_tt=lap(u)-u", "two equations of first order"),
        ("--equation u=lap(u) --equation 0=lap(v)+u-v", "relax quickly"),
        ("--equation u=lap(u)+noise() --tolerance 0.001", "needs fixed steps"),
        ("--equation u=lap(u)-period*u --set period=1", "named period"),
        ("--equation u=lap(u)-runs*u --set runs=1", "named runs"),
        ("--equation time=lap(time)", "rename it"),
        ("--equation lap(u)", "has no ="),
    ] {
        assert_says(&folder.refusal(&format!("sweep --out run {flags}")), problem);
        assert!(!folder.path("run").exists());
    }
}

#[test]
fn any_name_is_safe_on_every_engine() {
    let folder = Folder::new();
    let model = |[u, v, a, b, c]: [&str; 5]| {
        format!(
            "[equations]\n{u} = \"{c}·∇²{u} + {a} − {u} + {u}²·{v}\"\n{v} = \"9*lap({v}) + {b} - {u}^2*{v}\"\n[parameters]\n{a} = 0.1\n{b} = 0.9\n{c} = 1\n"
        )
    };
    let names = [
        ["u", "v", "a", "b", "c"],
        ["fn", "in", "lambda", "let", "t0"],
        ["φ", "centre", "α", "exp", "gl_Position"],
    ];
    for backend in backends() {
        let fields = names.map(|names| {
            let dir = format!("{backend}-{}", names[0]);
            folder.write("model.toml", model(names));
            let row = &folder
                .sweep(&dir, &format!("--model model.toml --size 20 --time 2 --backend {backend}"))
                [0];
            assert_eq!(row[names[2]], 0.1);
            folder.array(&format!("{dir}/fields.zarr/{}", names[0]))
        });
        assert!(fields[0] == fields[1] && fields[0] == fields[2]);
    }
}

#[test]
fn a_division_by_zero_marks_one_cell() {
    let folder = Folder::new();
    for backend in backends() {
        let flags = format!(
            "--equation u=lap(u)/a^2+b-u --set a=0,1,2 --set b=1/a --size 12 --length 12 --time 60 --backend {backend}"
        );
        let rows = folder.sweep(backend, &flags);
        let found: Vec<_> =
            rows.iter().map(|row| json!([row["status"], row["b"], row["u_steady"]])).collect();
        assert_eq!(
            found,
            [
                json!(["diverged", null, null]),
                json!(["stopped_early", 1.0, 1.0]),
                json!(["stopped_early", 0.5, 0.5])
            ]
        );
    }
}

#[test]
fn fixed_walls_give_the_exact_profile_and_are_the_background_by_default() {
    let folder = Folder::new();
    let line = "--equation u=lap(u)-u --size 100x1 --length 4 --boundary dirichlet --time 12";
    let row = &folder.sweep("given", &format!("{line} --wall u=2*c --set c=1.5"))[0];
    assert_eq!((&row["u_wall"], &row["status"]), (&json!(3.0), &json!("complete")));
    for (index, u) in folder.fields("given")[0].iter().enumerate() {
        let exact = 3.0 * ((index as f32 + 0.5) * 0.04 - 2.0).cosh() / 2_f32.cosh();
        assert!((u - exact).abs() < 1e-3, "{u} is not {exact}");
    }
    assert_eq!(
        folder.sweep("bump", &format!("{line} --init u=0.25+step(1-abs(x-2))"))[0]["u_wall"],
        0.25
    );
    assert_eq!(folder.sweep("warm", "--start given:0 --time 1")[0]["u_wall"], 3.0);
    let gray_scott = &folder.sweep(
        "red",
        "--feed 0.03 --kill 0.06 --size 64 --length 0.6 --boundary dirichlet --time 10",
    )[0];
    assert_eq!([&gray_scott["u_wall"], &gray_scott["v_wall"]], [1.0, 0.0]);
}

#[test]
fn starts_are_expressions_with_fresh_random_numbers() {
    let folder = Folder::new();
    let starts = "--init u=rand-rand --init v=b+2*randn --init w=x/Lx+10*y/Ly";
    let rows = folder.sweep(
        "run",
        &format!("--model may-leonard {starts} --size 200x100 --time 0 --replicates 2"),
    );
    for (column, expected, slack) in [
        ("u_mean", 0.0, 0.01),
        ("u_std", 6_f64.sqrt().recip(), 0.01),
        ("v_mean", 1.9, 0.05),
        ("v_std", 2.0, 0.05),
        ("w_min", 0.0525, 1e-6),
        ("w_max", 10.9475, 1e-5),
    ] {
        assert!(
            (number(&rows[0][column]) - expected).abs() < slack,
            "{column}: {}",
            rows[0][column]
        );
    }
    assert_ne!(rows[0]["u_mean"], rows[1]["u_mean"]);
}

#[test]
fn noise_moves_a_species_off_zero_and_below_it_only_if_it_is_no_concentration() {
    let folder = Folder::new();
    let still = &folder.sweep("still", "--model ginzburg-landau --size 16 --time 0")[0];
    assert!(number(&still["p_std"]) > 1e-3 && number(&still["q_std"]) > 1e-3);
    let spirals = &folder.sweep("spirals", "--model ginzburg-landau --time 100")[0];
    assert!(number(&spirals["p_min"]) < -0.9 && number(&spirals["p_max"]) > 0.9);
    let bare = &folder.sweep("bare", "--model klausmeier --set a=0.5 --size 16 --time 0")[0];
    assert!(number(&bare["n_min"]) >= 0.0 && number(&bare["n_max"]) > 0.0);
}

#[test]
fn advection_that_the_mesh_cannot_carry_is_warned_of() {
    let folder = Folder::new();
    let warnings = |flags: &str| {
        let line = format!(
            "sweep --dry-run --backend cpu --length 64 --time 1 --equation u=lap(u)-u+{flags}"
        );
        ended_with(0, &folder.command(&line).output().unwrap())
    };
    assert_says(&warnings("9*d_dx(u) --size 64"), "ripples");
    assert_says(&warnings("d_dy(u) --size 64x1"), "d_dy is zero");
    assert!(!warnings("d_dx(u) --size 64").contains("warning"));
}

#[test]
fn a_models_file_may_be_json() {
    let folder = Folder::new();
    folder.write("a.toml", "[equations]\nu = 'lap(u) + a - u'\n[parameters]\na = 3");
    folder.write("a.json", r#" {"equations": {"u": "lap(u) + a - u"}, "parameters": {"a": 3}}"#);
    let found = folder.json("stability --model a.json");
    assert_eq!(found["states"][0]["u"], 3.0);
    assert_eq!(found, folder.json("stability --model a.toml"));
    folder.write("twice.json", r#"{"equations": {"u": "-u", "u": "-2*u"}}"#);
    assert_says(&folder.refusal("stability --model twice.json"), "twice.json: ");
}
