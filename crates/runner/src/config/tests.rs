use super::*;
use crate::{Method, Panel};
use gpcurves_model::{Kernel, Normalisation, Truth};

const BASE: &str = r#"noise = [0.1, 0.01]
nu = { from = 0.01, to = 10, points = 4 }
graph = { kind = "regular", degree = 3 }
kernel = { kind = "random-walk", p = 10, a = 2 }
"#;

fn job(text: &str, sets: &[&str]) -> Result<Job, Error> {
    let sets = sets.iter().map(|set| set.to_string()).collect();
    Config {
        sets,
        ..Config::from_text(text)
    }
    .job()
}

fn panels(more: &str, sets: &[&str]) -> Vec<Panel> {
    job(&format!("{BASE}{more}"), sets).unwrap().panels
}

fn walk(p: u32, a: f64) -> Kernel {
    Kernel::random_walk(p, a).unwrap()
}

#[test]
fn four_keys_make_a_config() {
    let [panel] = &panels("", &[])[..] else {
        panic!("expected one panel")
    };
    let nus: Vec<_> = panel.nus.iter().map(|nu| nu.get()).collect();
    assert_eq!(nus, [0.01, 0.1, 1.0, 10.0]);
    assert_eq!(
        (panel.name.as_str(), panel.seed, &panel.nodes[..]),
        ("main", 1, &[500][..])
    );
}

#[test]
fn panels_override_key_by_key_and_the_command_line_overrides_both() {
    let more = r#"
        simulation = { nodes = 100, precision = 0.1 }
        [[panel]]
        name = "a"
        kernel.p = 3
        simulation.nodes = [400, 200]
        [[panel]]
        name = "a.b"
        methods = "cavity"
        kernel = { kind = "diffusion", lengthscale = 2, normalization = "local" }
    "#;
    let [a, b] = &panels(more, &[])[..] else {
        panic!("expected two panels")
    };
    assert_eq!(
        (*a.problem.kernel(), a.simulation.precision),
        (walk(3, 2.0), 0.1)
    );
    assert_eq!((&a.nodes[..], &b.nodes[..]), (&[200, 400][..], &[100][..]));
    assert_eq!(
        *b.problem.kernel(),
        Kernel::diffusion(2.0)
            .unwrap()
            .with_normalisation(Normalisation::Local)
    );
    assert_eq!(b.methods, Some(vec![Method::Cavity]));

    let sets = [
        "panel.a.kernel.p=5",
        "panel.a.b.simulation.nodes=60",
        "simulation.nodes=50",
        "nu.points=2",
        "sampling=fixed",
    ];
    let [a, b] = &panels(more, &sets)[..] else {
        panic!("expected two panels")
    };
    assert_eq!(*a.problem.kernel(), walk(5, 2.0));
    assert_eq!(
        (&a.nodes[..], &b.nodes[..], a.nus.len()),
        (&[50][..], &[60][..], 2)
    );
    assert_eq!(b.problem.sampling().name(), "fixed");
}

#[test]
fn lists_of_parameters_expand_into_panels() {
    let more = "[[panel]]\nname = 'x'\nkernel = { p = [1, 5], a = [2, 2.5] }";
    let swept = panels(more, &[]);
    let names: Vec<_> = swept.iter().map(|panel| panel.name.as_str()).collect();
    assert_eq!(
        names,
        ["x[p=1,a=2]", "x[p=1,a=2.5]", "x[p=5,a=2]", "x[p=5,a=2.5]"]
    );
    assert_eq!(*swept[1].problem.kernel(), walk(1, 2.5));

    let chosen = Config {
        panels: vec!["x[p=5,a=2]".into()],
        ..Config::from_text(&format!("{BASE}{more}"))
    };
    assert_eq!(chosen.job().unwrap().panels.len(), 1);
    let blocks =
        "graph={ kind = 'block-model', fractions = [0.5, 0.5], affinities = [[5, 1], [1, 5]] }";
    assert_eq!(panels("", &[blocks])[0].name, "main");
}

#[test]
fn a_teacher_without_a_kind_lists_changes_to_the_student() {
    let truth = |teacher: &str| {
        let sets = ["kernel.normalisation=local", teacher];
        panels("", &sets)[0]
            .problem
            .teacher()
            .unwrap()
            .truth
            .clone()
    };
    assert_eq!(
        truth("teacher.kernel.p=4"),
        Truth::Kernel(walk(4, 2.0).with_normalisation(Normalisation::Local))
    );
    assert_eq!(
        truth("teacher.kernel={ kind = 'random-walk', p = 4, a = 2 }"),
        Truth::Kernel(walk(4, 2.0))
    );
}

#[test]
fn a_bad_config_is_refused_with_its_line_key_and_advice() {
    #[rustfmt::skip]
    let cases = [
        ("noise =", "nosie =", "line 1: `nosie`: unknown key; did you mean `noise`?"),
        ("degree", "degre", "line 3: `graph.degre`: unknown key; did you mean `degree`?"),
        ("degree", "mean_degree", "line 3: `graph.mean_degree`: kind \"regular\" has no such key; it takes `degree`"),
        ("regular", "regluar", "line 3: `graph.kind`: \"regluar\" is unknown; did you mean `regular`?"),
        ("a = 2", "a = -1.5", "line 4: `kernel.a`: a = -1.5 is not allowed: use 0.001 to"),
        (", a = 2", "", "line 4: `kernel`: `a` is missing; add it, as in a = 2"),
        ("p = 10", "p = 2.5", "line 4: `kernel.p`: expected a whole number from 0"),
        ("p = 10", "p = -1", "line 4: `kernel.p`: expected a whole number from 0"),
        ("p = 10", "p = []", "line 4: `kernel.p`: the list is empty"),
        ("p = 10", "p = [1, 1.0]", "line 4: `kernel.p`: 1 is listed twice"),
        ("0.01]", "0]", "line 1: `noise`: noise = 0.0 is not allowed"),
        ("0.01]", "nan]", "line 1: `noise`: expected a finite number"),
        ("0.01]", "'0.5']", "line 1: `noise`: expected a number, but found the text \"0.5\"; drop the quotes"),
        ("[0.1, 0.01]", "[]", "line 1: `noise`: the list is empty"),
        ("from = 0.01", "from = 0", "line 2: `nu.from`: a log-spaced range cannot reach 0"),
        ("points = 4 }", "points = 4 }\nsampling = 'distinct'", "line 2: `nu.to`: nu = 10.0 is not allowed"),
        ("noise =", "noise\u{a0}=", "line 1: this is not valid TOML: the line has a no-break"),
        ("noise =", "```toml\nnoise =", "line 1: this is not valid TOML: remove the Markdown fences"),
        ("\"regular\"", "“regular”", "line 3: this is not valid TOML: the line has typographic quotes"),
        ("degree = 3", r#"path = "C:\data.csv""#, "line 3: this is not valid TOML: a backslash"),
        ("points = 4 }", "points = 4", "this is not valid TOML"),
        ("a = 2 }", "a = 2 }\nnodes = 5", "line 5: `nodes`: unknown key; it belongs in `distributions` or `simulation`"),
        ("a = 2 }", "a = 2 }\n[cavity]\nseed = 5", "line 6: `cavity.seed`: unknown key; move it above"),
        ("a = 2 }", "a = 2 }\n[cavity]\nreplicas = 1", "line 6: `cavity.replicas`: expected a whole number from 2"),
        ("a = 2 }", "a = 2 }\n[[panel]]\nname = 'x'\n[[panel]]\nname = 'x'", "line 8: `panel.name`: two panels"),
        ("a = 2 }", "a = 2 }\nteacher.target.path = 'x.csv'", "line 5: `teacher.target`: its nodes are matched"),
    ];
    for (old, new, expected) in cases {
        let error = job(&BASE.replacen(old, new, 1), &[]).unwrap_err();
        assert!(
            matches!(&error, Error::Input(message) if message.contains(expected)),
            "{new}: {error}"
        );
    }
}

#[test]
fn a_bad_override_is_refused_by_name() {
    for (set, expected) in [
        ("kernel.q=1", "--set kernel.q=1: `kernel.q`: unknown key"),
        (
            "kernel.a=0",
            "--set kernel.a=0: `kernel.a`: a = 0.0 is not allowed",
        ),
        ("panel.mian.nu=1", "did you mean `main`?"),
        ("nu=[1,", "this is not a TOML value"),
        ("seed", "write KEY=VALUE"),
    ] {
        let error = job(BASE, &[set]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn no_cut_or_misplaced_value_makes_the_reader_panic() {
    let text = format!("title = 'Erdős'\n{BASE}[[panel]]\nkernel.p = [1, 2]\n");
    for (at, _) in text.char_indices() {
        let _ = job(&text[..at], &[]);
    }
    let top = Schema::document().keys();
    let mut paths = Vec::from_iter(top.map(|(name, key)| (name.to_string(), key)));
    while let Some((path, key)) = paths.pop() {
        paths.extend(
            key.keys()
                .map(|(name, inner)| (format!("{path}.{name}"), inner)),
        );
        for value in ["{}", "[[1]]", "[{}]", "-1e300", "true", "x"] {
            let _ = job(BASE, &[&format!("{path}={value}")]);
        }
    }
}

#[test]
fn every_shipped_config_gives_the_models_of_its_stored_results() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../results");
    assert!(shipped::names().contains(&"fig1"));
    for name in shipped::names() {
        let job = Job::load(name).unwrap_or_else(|error| panic!("{error}"));
        if name != "quick" {
            let stored = std::fs::read(folder.join(name).join("results.json")).unwrap();
            let stored: serde_json::Value = serde_json::from_slice(&stored).unwrap();
            let stored = stored["panels"].as_array().unwrap();
            assert_eq!(job.panels.len(), stored.len(), "{name}");
            for (panel, stored) in job.panels.iter().zip(stored) {
                assert_eq!(stored["name"], panel.name);
                assert_eq!(stored["model"], panel.heading().model, "{name}");
            }
        }
    }
}

/// Catches a kind whose keys differ from its ensemble's or kernel's, or whose values are mixed up.
#[test]
fn every_kind_is_recorded_as_it_was_written() {
    for table in ["graph", "kernel"] {
        let kinds = Schema::panel().key(table).unwrap().0["x-kinds"].as_object();
        for (kind, keys) in kinds
            .unwrap()
            .iter()
            .filter(|(_, keys)| keys["properties"]["path"].is_null())
        {
            let example = |key: &str| (key.into(), keys["properties"][key]["examples"][0].clone());
            let mut written =
                serde_json::Map::from_iter(schema::texts(&keys["required"]).map(example));
            written["kind"] = kind.as_str().into();
            let line = format!("{table} = {}", toml::Value::try_from(&written).unwrap());
            let recorded = panels("", &[&line])[0].heading().model;
            let text = |value: &serde_json::Value| value.to_string().replace(".0", "");
            assert!(written.len() > 1);
            for (key, value) in &written {
                assert_eq!(text(&recorded[table][key]), text(value), "{line}");
            }
        }
    }
}

#[test]
fn a_kind_inherits_only_the_keys_that_it_takes() {
    let heat = "kernel={ kind = 'diffusion', lengthscale = 2, laplacian = 'combinatorial' }";
    let back = "kernel={ kind = 'random-walk', p = 3, a = 2 }";
    assert_eq!(*panels("", &[heat, back])[0].problem.kernel(), walk(3, 2.0));
    let error = job(BASE, &["kernel.laplacian=normalised"]).unwrap_err();
    assert!(error.to_string().contains("has no such key"), "{error}");
}

#[test]
fn the_quoted_line_is_underlined_and_harmless() {
    let text = BASE.replacen("degree = 3", "degree = '三'", 1);
    let error = job(&text, &[]).unwrap_err().to_string();
    let [.., line, marker] = Vec::from_iter(error.lines())[..] else {
        panic!("{error}")
    };
    assert_eq!(line.find("degree"), marker.find('^'), "{error}");
    assert_eq!(marker.matches('^').count(), "degree = '..'".len());

    let long = format!("x = '{}' # \u{1b}[2J\u{9b}\n", "y".repeat(10_000));
    for text in [
        &long,
        "# \u{1b}[2J\u{9b}",
        "nu = 1\r\nnu\r\n",
        "a = \"é",
        "",
    ] {
        let error = job(text, &[]).unwrap_err().to_string();
        assert!(error.len() < 500, "{error}");
        assert!(!error.contains(['\u{1b}', '\u{9b}', '\r']), "{error:?}");
    }
}
