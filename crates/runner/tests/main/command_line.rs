//! Output folders, exit statuses and the commands around a run.

use crate::support::{SMALL, Scratch, root};
use gpcurves::results::Status;
use gpcurves::{Job, Results};

#[test]
fn threads_do_not_change_the_bytes_and_seeds_do() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run("small.toml --threads 1 --quiet", 0).err, "");
    scratch.run("run small.toml --threads 3 --out three", 0);
    scratch.assert_same("out/small", "three");
    let in_memory = Job::from_toml(SMALL).unwrap().run().unwrap();
    assert_eq!(in_memory.to_json(), scratch.text("three/results.json"));

    scratch.run("small.toml --seed 2 --out other --check three --strict", 0);
    assert_ne!(
        scratch.text("other/curves.csv"),
        scratch.text("three/curves.csv")
    );
    scratch.run("compare other three", 0);
}

#[test]
fn a_point_does_not_depend_on_its_neighbours_or_its_panels_name() {
    let alone = Job::from_toml(&SMALL.replace("[0.3, 1]", "1"))
        .unwrap()
        .run()
        .unwrap();
    let among = Job::from_toml(&format!("{SMALL}[[panel]]\nname = 'other'"))
        .unwrap()
        .run()
        .unwrap();
    // At two noise levels: two theories, four sizes and their extrapolation.
    assert_eq!(alone.points().count(), 14);
    assert!(
        alone
            .points()
            .all(|point| among.points().any(|other| other == point))
    );
}

#[test]
fn points_reach_their_precision_or_are_marked() {
    let run = |simulation: &str| {
        let text =
            SMALL.replace("nodes = 200, precision = 0.02", simulation) + "methods = 'simulation'";
        Job::from_toml(&text).unwrap().run().unwrap()
    };
    for point in run("nodes = [40, 60], precision = 0.004")
        .points()
        .filter(|point| point.nodes.is_some())
    {
        assert!(
            point.status == Status::Ok && point.std_error <= 0.004 * point.error,
            "{point:?}"
        );
    }
    for point in run("nodes = 40, precision = 1e-5, replicas = 5, max_samples = 50").points() {
        assert_eq!((point.status, point.replicas), (Status::Imprecise, 5));
    }
}

#[test]
fn json_is_all_that_goes_to_standard_output() {
    let scratch = Scratch::new();
    let job = "small.toml --set methods=eigenvalue --json";
    let first = scratch.run(&format!("{job} --out a"), 0);
    assert_eq!(first.out, scratch.text("a/results.json"));
    let changed = scratch.run(&format!("{job} --set kernel.a=9 --out b --check a"), 1);
    assert_eq!(changed.out, scratch.text("b/results.json"));
    changed.says("Regression check FAILED");
    scratch.run(&format!("{job} --dry-run"), 2).says("--json");
}

#[test]
fn failed_checks_exit_with_1() {
    let scratch = Scratch::new();
    scratch
        .run("small.toml --out a --strict=cavity,eigenvalue", 1)
        .says("`eigenvalue` agrees on only 0 of 2");
    scratch.run("small.toml --out b --set kernel.a=3 --check a", 1);
    scratch.run("compare b a", 1);
    // A run cut down on the command line is checked on its own points; `compare` wants them all.
    scratch.run("small.toml --out c --set nu=1 --check a", 0);
    scratch.run("compare c a", 1);
}

#[test]
fn bad_input_exits_with_2_and_writes_nothing() {
    let scratch = Scratch::new();
    scratch.write("odd.toml", SMALL.replace("200", "201"));
    scratch.write(
        "huge.toml",
        SMALL
            .replace("nodes = 200", "nodes = 1e7, solver = 'dense'")
            .replace("p = 1", "p = 4"),
    );
    for (arguments, message) in [
        ("odd.toml", "odd.toml, line 6: `simulation.nodes`"),
        ("odd.toml", "degree × nodes is odd"),
        ("huge.toml", "huge.toml, line 6: `simulation.nodes`"),
        (
            "small.toml --set simulation.nodes=1e6 --memory 0.01",
            "of memory",
        ),
        ("absent.toml", "no such file"),
        ("tabel", "did you mean `table`?"),
        ("small.toml --panel mian", "did you mean `main`?"),
        (
            "small.toml --strict --set methods=cavity",
            "no verdict on `cavity`",
        ),
        ("small.toml --strict=cavty", "did you mean `cavity`?"),
        (
            "small.toml --set methods=lower-bound --set teacher.noise=1",
            "lower-bound",
        ),
        ("small.toml --check absent", "absent"),
        ("small.toml --threads 0", "threads"),
        ("small.toml --shard 0/2", "from 1 to N"),
        (
            "small.toml --out odd.toml/results",
            "cannot write to the folder",
        ),
        ("table absent", "absent"),
        ("configs fig9000", "no shipped config"),
    ] {
        scratch.run(arguments, 2).says(message);
        assert!(!scratch.path("out").exists(), "{arguments}");
    }
}

#[test]
fn other_results_move_aside_and_users_files_stay() {
    let scratch = Scratch::new();
    scratch.write("a/notes.txt", "mine");
    scratch.write("a/curves.csv", "mine too");
    scratch.run("small.toml --out a", 0).says("have moved to");
    assert_eq!(scratch.text("a/1/curves.csv"), "mine too");
    let first = scratch.text("a/results.json");

    scratch.run("small.toml --out a", 0);
    assert!(!scratch.path("a/2").exists());
    scratch
        .run("small.toml --out a --seed 2", 0)
        .says("have moved to");
    assert_eq!(scratch.text("a/2/results.json"), first);
    scratch.run("small.toml --out a --force", 0);
    scratch.assert_same("a", "a/2");
    assert!(!scratch.path("a/3").exists());
    assert_eq!(scratch.text("a/notes.txt"), "mine");
}

#[test]
fn tables_and_figures_come_from_the_results_alone() {
    let scratch = Scratch::new();
    scratch.run("small.toml --out a", 0);
    scratch.write("b/results.json", scratch.read("a/results.json"));
    scratch.run("plot b", 0);
    assert!(scratch.read("a/figure.svg") == scratch.read("b/figure.svg"));
    assert!(
        scratch
            .run("table a b --format latex", 0)
            .out
            .contains("tabular")
    );
}

#[test]
fn a_dry_run_counts_the_units_and_writes_nothing() {
    let scratch = Scratch::new();
    let plan = scratch
        .run(
            "small.toml --dry-run --set simulation.replicas=1000 --set nu=1",
            0,
        )
        .out;
    let row = plan
        .lines()
        .find(|line| line.contains("simulation, 200 nodes"))
        .unwrap();
    let units: usize = row.split_whitespace().nth(4).unwrap().parse().unwrap();
    assert!((1000..1100).contains(&units), "{plan}");
    assert!(plan.contains("Estimated time") && plan.contains("Estimated memory"));
    assert!(!scratch.path("out").exists());
}

#[test]
fn predict_records_how_it_read_the_graph() {
    let scratch = Scratch::new();
    scratch.write(
        "g.txt",
        "year|a|b\n1990|1|1\n1991|1|2\n1992|2|2\n1993|2|-1\n1994|3|2\n",
    );
    let reading = "--ends a,b --separator | --missing -1 --bipartite --header";
    scratch.run(
        &format!("predict g.txt {reading} -p 1 --precision 0.1 --out a"),
        0,
    );
    let json: serde_json::Value = serde_json::from_slice(&scratch.read("a/results.json")).unwrap();
    let graph = json["config"]["panel"][0]["graph"].as_object().unwrap();
    let found = ["nodes", "edges", "sha256"];
    let given = graph
        .iter()
        .filter(|(key, _)| !found.contains(&key.as_str()));
    let keys = Vec::from_iter(given.map(|(key, value)| format!("graph.{key} = {value}\n")));
    let rest = "kernel = { kind = 'random-walk', p = 1, a = 2 }\nnoise = 0.1\nnu = 1\nmethods = 'eigenvalue'";
    scratch.write("again.toml", keys.concat() + rest);
    scratch.run("again.toml --out b", 0);
    let [first, again] = ["a", "b"].map(|out| Results::load(scratch.path(out)).unwrap());
    assert_eq!(
        first.panels[0].model["graph"],
        again.panels[0].model["graph"]
    );
}

#[test]
fn shipped_configs_work_outside_the_checkout() {
    let scratch = Scratch::new();
    let fig1 = std::fs::read_to_string(root().join("configs/fig1.toml")).unwrap();
    assert_eq!(scratch.run("configs fig1", 0).out, fig1);
    for line in scratch.run("configs", 0).out.lines() {
        scratch.run(
            &format!(
                "{} --dry-run=0 --memory 16",
                line.split(' ').next().unwrap()
            ),
            0,
        );
    }
    assert!(
        scratch
            .run("configs/fig1.toml --dry-run=0", 0)
            .out
            .contains("erdos-renyi")
    );
    assert!(
        scratch
            .run("--version", 0)
            .out
            .contains(env!("CARGO_PKG_VERSION"))
    );
    assert!(scratch.run("completions bash", 0).out.contains("--dry-run"));
}

#[test]
fn distributions_of_theory_and_simulation_agree() {
    let text = SMALL.replace(
        "kind = \"regular\", degree = 3",
        "kind = 'erdos-renyi', mean_degree = 3",
    ) + "distributions = { nu = [0, 1], nodes = 200, cavity_nodes = 2000, replicas = 24 }";
    let results: Results = Job::from_toml(&text).unwrap().run().unwrap();
    let distributions = &results.panels[0].distributions;
    assert_eq!(distributions.len(), 6);
    for theory in distributions.iter().filter(|one| one.method == "cavity") {
        let simulated = (distributions.iter())
            .find(|one| {
                one.method == "simulation" && (one.nu, one.noise) == (theory.nu, theory.noise)
            })
            .unwrap();
        let [a, b] = [theory, simulated]
            .map(|one| one.by_degree.iter().find(|mean| mean.degree == 3).unwrap());
        let scatter = a.std_error.unwrap().hypot(b.std_error.unwrap());
        assert!(
            (a.variance - b.variance).abs() <= 5.0 * scatter + 1e-9,
            "{a:?} {b:?}"
        );
    }
}
