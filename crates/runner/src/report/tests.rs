use super::{FILE_NAMES, TableFormat, plot, table};
use crate::results::method::*;
use crate::results::{
    Distribution, FigureOptions, NodeTally, PanelResults, Point, Results, Status, TheoryPoint,
};
use crate::{Coverage, compare};
use gpcurves_verdict::synthetic::{Sampler, exact, grid, panel, truth};
use std::path::Path;

fn unanalysed(panels: Vec<PanelResults>) -> Results {
    let config = serde_json::json!({ "seed": 1 });
    Results::new("A test".into(), config, FigureOptions::default(), panels)
}

fn run(points: Vec<Point>) -> Results {
    let mut results = unanalysed(vec![panel("main", points)]);
    results.analyse();
    results
}

/// A run with every kind of output: two sizes, ν = 0, an imprecise point and distributions.
fn sample() -> Results {
    let mut sampler = Sampler::normal(1, 16);
    let mut points = Vec::new();
    for nu in grid(4).chain([0.0]) {
        points.push(exact(CAVITY, None, nu, truth(nu)));
        points.push(exact(
            EIGENVALUE,
            None,
            nu,
            truth(nu) * if nu == 1.0 { 0.5 } else { 1.0 },
        ));
        points.extend([250, 500].map(|v| sampler.point(SIMULATION, Some(v), nu, truth(nu), 1e-3)));
    }
    points[2].status = Status::Imprecise;
    let mut panel = panel("main", points);
    panel.swept = vec![("p".into(), "10".into()), ("noise".into(), "1".into())];
    panel.target_errors = vec![0.3];
    let tally = |shift: f64| NodeTally::new([(0, 0.5 + shift), (3, 1.0), (3, 2.0 + shift)], true);
    let distribution = |(method, nodes)| {
        Distribution::from_tallies(method, nodes, 0.1, 0.0, &[tally(0.0), tally(0.2)])
    };
    panel.distributions = [(CAVITY, None), (SIMULATION, Some(3))]
        .map(distribution)
        .into();
    let mut results = unanalysed(vec![panel]);
    results.analyse();
    results
}

fn parse(text: &str) -> Result<Results, String> {
    Results::parse(text.as_bytes(), Path::new("results.json")).map_err(|error| error.to_string())
}

fn text(files: &[super::File], name: &str) -> String {
    let file = files.iter().find(|file| file.name == name).unwrap();
    String::from_utf8(file.bytes.clone()).unwrap()
}

#[test]
fn every_file_is_redrawn_from_the_json_alone() {
    let results = sample();
    let files = results.files();
    assert!(files.iter().map(|file| file.name).eq(FILE_NAMES));
    let mut loaded = parse(&text(&files, "results.json")).unwrap();
    assert!(loaded.files() == files);
    loaded.analyse();
    assert_eq!(loaded, results);

    let curves = text(&files, "curves.csv");
    let mut lines = curves.lines();
    let header = "panel,method,nodes,noise,nu,error,std_error,status,p,swept_noise,sampling,replicas,samples,observable,spread,spread_std_error";
    assert_eq!(lines.next(), Some(header));
    assert_eq!(
        lines.next(),
        Some("main,cavity,,0.1,0.0,1.0,0.0,ok,10,1,poisson,1,10,error,,")
    );
    assert!(
        text(&files, "verdicts.csv")
            .starts_with("panel,method,noise,verdict,against,margin,bound,reason")
    );
    assert!(
        text(&files, "by-degree.csv").contains("main,cavity,,0.1,0.0,3,0.666666667,1.55,0.05,ok")
    );
    for (name, mark) in [
        ("curves.csv", "imprecise"),
        ("comparison.md", ") †"),
        ("figure.svg", "Hollow"),
    ] {
        assert!(text(&files, name).contains(mark), "{name}");
    }
    assert!(
        results
            .summary()
            .contains("short of the requested precision: 1 simulation point")
    );
}

#[test]
fn a_newer_or_damaged_file_is_refused_with_the_cause() {
    let json = sample().to_json();
    let cases = [
        (
            r#"{"format_version": 99, "panels": 7}"#.to_owned(),
            "format version 99",
        ),
        (json[..json.len() / 2].to_owned(), "EOF"),
        (String::new(), "damaged"),
        ("[".repeat(10_000), "damaged"),
        (
            json.replacen(r#""std_error":0.0"#, r#""std_error":-1"#, 1),
            "out of range",
        ),
        (json.replacen(r#""nu":0.01"#, r#""nu":0.0"#, 1), "repeated"),
        (
            json.replacen(r#""error":1.0"#, r#""error":null"#, 1),
            "line",
        ),
    ];
    for (text, cause) in cases {
        let message = parse(&text).unwrap_err();
        assert!(
            message.contains(cause) && message.contains("results.json"),
            "{message}"
        );
    }
}

#[test]
fn any_file_that_loads_can_be_reported() {
    let json = sample().to_json();
    let numbers = json.match_indices(':').map(|(at, _)| at + 1);
    let numbers = numbers.filter(|&at| json[at..].starts_with(|c: char| c.is_ascii_digit()));
    let mut loaded = 0;
    for (index, start) in numbers.enumerate() {
        let end = start + json[start..].find([',', '}']).unwrap();
        let value = [
            "0",
            "-1",
            "1e149",
            "1e308",
            "5e-324",
            "18446744073709551615",
            "1",
        ][index % 7];
        if let Ok(mut results) = parse(&format!("{}{value}{}", &json[..start], &json[end..])) {
            loaded += 1;
            super::figure::lay_out(&results);
            table(&[("", &results)], TableFormat::Markdown);
            compare(&results, &results, Coverage::All);
            results.analyse();
            results.summary();
        }
    }
    assert!(loaded > 100, "{loaded}");
}

#[test]
fn users_text_stays_text() {
    let nasty = "=cmd|<script>$x^2$ \\input{a} & [b](c) 100%\n\u{1b}";
    let mut results = run(vec![exact(SIMULATION, Some(500), 1.0, 0.5)]);
    results
        .add_theory(
            "main",
            nasty.trim_end_matches(char::is_control),
            &[TheoryPoint::new(0.1, 1.0, 0.5)],
        )
        .unwrap();
    results.title = nasty.into();
    results.panels[0].name = nasty.into();
    results.panels[0].graph = nasty.into();
    let files = results.files();
    let svg = text(&files, "figure.svg");
    assert!(
        svg.contains("&lt;script&gt;$x^2$") && !svg.contains("<script") && !svg.contains('\u{1b}')
    );
    let markdown = text(&files, "comparison.md");
    assert!(markdown.contains(r"=cmd\|&lt;script&gt;\$x^2\$") && !markdown.contains("[b]("));
    let latex = table(&[(nasty, &results), ("b", &results)], TableFormat::Latex);
    assert!(
        latex.contains(r"\textbackslash{}input\{a\} \&")
            && !latex.contains("\\input")
            && latex.is_ascii()
    );
    let flat = table(&[(nasty, &results), ("b", &results)], TableFormat::Csv);
    for csv in [
        text(&files, "curves.csv"),
        text(&files, "verdicts.csv"),
        flat,
    ] {
        assert!(
            csv.contains("'=cmd") && csv.matches("=cmd").count() == csv.matches("'=cmd").count()
        );
    }
    assert!(!results.summary().contains('\u{1b}'));
}

#[test]
fn tables_summarise_each_theory_with_runs_side_by_side() {
    let results = |factor: f64| {
        let points = [(1.0, 1.0), (2.0, factor)].map(|(nu, factor)| {
            [
                exact(CAVITY, None, nu, 0.5 * factor),
                exact(SIMULATION, Some(500), nu, 0.5),
            ]
        });
        run(points.concat())
    };
    let (near, far) = (results(1.02), results(0.5));
    let runs = [("near", &near), ("far", &far)];
    let squeezed = table(&runs, TableFormat::Markdown).replace(' ', "");
    assert!(
        squeezed.contains("|main|cavity|0.1|agrees|2.1%|+2%|2|1.4%|disagrees|51%|−50%|2|35%|"),
        "{squeezed}"
    );
    assert!(
        squeezed.contains("|2|0.51|+2%|0.25|−50%|0.5|0.5|"),
        "{squeezed}"
    );
    let csv = table(&runs, TableFormat::Csv);
    assert_eq!(csv.lines().count(), 5);
    assert!(csv.contains("main,cavity,,0.1,2.0,0.51,") && csv.contains("far: rms_deviation"));
}

#[test]
fn overlays_share_a_chart() {
    let member = |steps: u32| {
        let mut one = panel(
            &format!("walk[p={steps}]"),
            grid(4)
                .map(|nu| exact(CAVITY, None, nu, truth(nu)))
                .collect(),
        );
        one.base_name = "walk".into();
        one.kernel = format!("random walk, p = {steps}, a = 2");
        one.swept = vec![("p".into(), steps.to_string())];
        one.steps = Some(steps);
        one
    };
    let mut results = unanalysed((1..=9).map(|p| member(100 * p)).collect());
    results.figure.overlay = true;
    results.figure.collapse = Some(1.5);
    let svg = text(&plot(&results), "figure.svg");
    // Separate panels are told apart by their descriptions, so they look just like a sweep.
    results
        .panels
        .iter_mut()
        .for_each(|panel| panel.swept.clear());
    assert!(svg == text(&plot(&results), "figure.svg"));
    assert_eq!(svg.matches("Bayes error").count(), 1);
    for words in [">p = 900<", ">random walk, a = 2<", ">σ² = 0.1<", ">10⁵<"] {
        assert!(svg.contains(words), "{words}");
    }
}

/// The SVG of the main figure.
fn drawn(results: &Results) -> String {
    super::figure::lay_out(results)[0].0.svg()
}

#[test]
fn the_figure_shows_the_size_asked_for_its_drift_and_the_verdicts() {
    let mut points = Vec::new();
    for nu in grid(7) {
        let off = if crate::results::same(nu, 1.0) {
            1.1
        } else {
            1.0
        };
        points.push(exact(CAVITY, None, nu, truth(nu)));
        points.push(exact(EIGENVALUE, None, nu, off * truth(nu)));
        let at = |name, v| exact(name, Some(v), nu, truth(nu) * (2.0 / v as f64).exp());
        points.extend([63, 125, 250].map(|v| at(SMALLER_SIMULATION, v)));
        points.push(at(SIMULATION, 500));
    }
    let mut results = run(points);
    let svg = drawn(&results);
    let expected = [
        ">simulation, V = 500<",
        ">against V = 500, with its drift<",
        ">against V → ∞, extrapolated<",
        "✔ cavity agrees",
        "✘ eigenvalue disagrees, most clearly at ν = 1<",
    ];
    for words in expected {
        assert!(svg.contains(words), "{words}");
    }
    // Seven markers in each of three frames, and two in the legend.
    assert_eq!(svg.matches("<circle").count(), 23);
    results.figure.residuals = Some(false);
    assert_eq!(drawn(&results).matches("<circle").count(), 9);
}

#[test]
fn one_nu_is_drawn_against_the_noise_or_a_swept_parameter() {
    let member = |steps: u32, noises: &[f64]| {
        let point = |&noise: &f64| crate::results::Point::given(CAVITY, noise, 1.0, noise, 0.0);
        let mut one = panel(
            &format!("walk[p={steps}]"),
            noises.iter().map(point).collect(),
        );
        (one.base_name, one.swept) = ("walk".into(), vec![("p".into(), steps.to_string())]);
        one
    };
    let sweep = |noises: &[f64]| unanalysed([1, 10, 100].map(|p| member(p, noises)).into());
    let mut results = sweep(&[0.1, 0.01]);
    let svg = drawn(&results);
    assert!(svg.matches(">noise variance, σ²<").count() == 3 && svg.contains(">ν = 1<"));
    results.config = serde_json::json!({ "figure": { "x": "p" } });
    for svg in [drawn(&results), drawn(&sweep(&[0.1]))] {
        assert_eq!(svg.matches(">steps of the walk, p<").count(), 1);
        assert!(svg.contains(">σ² = 0.1, ν = 1<") && svg.contains(">10²<"));
    }
}

#[test]
fn the_size_that_was_asked_for_is_drawn_beside_larger_ones() {
    let point = |method, nodes| crate::results::Point {
        nodes: Some(nodes),
        ..crate::results::Point::given(method, 0.1, 1.0, 0.1, 0.001)
    };
    let results = unanalysed(vec![panel(
        "main",
        vec![point("simulation", 500), point("larger-simulation", 2000)],
    )]);
    assert!(drawn(&results).contains(">simulation, V = 500<"));
}

#[test]
fn a_printed_figure_has_its_width_and_type_of_at_least_7_pt() {
    let mut results = sample();
    results.figure.width = Some(85.0);
    for (canvas, _) in super::figure::lay_out(&results) {
        let after = |text: &str, start: &str| -> Vec<f64> {
            let number = |rest: &str| rest.split([' ', '"']).next().unwrap().parse().unwrap();
            text.split(start).skip(1).map(number).collect()
        };
        let points = after(&String::from_utf8_lossy(&canvas.pdf()), "/MediaBox [0 0 ")[0];
        assert!((points - 85.0 / 25.4 * 72.0).abs() < 0.01);
        let svg = canvas.svg();
        let (unit, sizes) = (
            points / after(&svg, "viewBox=\"0 0 ")[0],
            after(&svg, "font-size=\""),
        );
        assert!(svg.contains(r#"width="85mm""#) && sizes.len() > 10);
        assert!(
            sizes
                .iter()
                .all(|size| (7.0..10.5).contains(&(size * unit)))
        );
    }
}
