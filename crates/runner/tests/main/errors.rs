//! A program can tell why a job failed.

use crate::support::{SMALL, Scratch};
use gpcurves::{Error, ErrorKind, Job, RunOptions, cavity, exact};

#[test]
fn each_refusal_has_its_kind_and_its_message() {
    let scratch = Scratch::new();
    scratch.write("busy/gpcurves.checkpoint", "");
    let lock = std::fs::File::open(scratch.path("busy/gpcurves.checkpoint")).unwrap();
    lock.lock().unwrap();
    let run = |text: &str, out: Option<&str>, memory| {
        let mut options = RunOptions::default();
        (options.out, options.memory) = (out.map(|out| scratch.path(out)), memory);
        let results = Job::from_toml(text).and_then(|job| job.run_with(&options));
        results.unwrap_err()
    };
    let changed = |old, new| run(&SMALL.replace(old, new), None, None);
    let closure = format!("{SMALL}methods = 'cavity-closure'");
    for (error, kind, start) in [
        (
            changed("a = 2", "a = 1"),
            ErrorKind::Input,
            "config, line 4",
        ),
        (
            changed(r#""regular", degree = 3"#, "'file', path = 'absent'"),
            ErrorKind::File,
            "config, line 3",
        ),
        (
            Job::load("absent.toml").unwrap_err(),
            ErrorKind::File,
            "absent.toml",
        ),
        (
            run(&closure, None, None),
            ErrorKind::Unsupported,
            "config, line 7",
        ),
        (
            run(SMALL, None, Some(1.0)),
            ErrorKind::Memory,
            "config, line 6",
        ),
        (
            run(SMALL, Some("busy"), None),
            ErrorKind::Busy,
            "another run",
        ),
        (
            run(SMALL, Some("small.toml"), None),
            ErrorKind::Output,
            "cannot write",
        ),
    ] {
        assert_eq!(error.kind(), kind, "{error}");
        let shown = error.to_string();
        assert!(shown.starts_with(start), "{shown}");
        assert!(matches!(error, Error::Input(text) if *text == shown));
    }
}

#[test]
fn a_breakdown_of_either_solver_is_a_failure_of_the_numerics() {
    for error in [
        Error::from(exact::ExactError::Numerics("lost".into())),
        Error::from(cavity::CavityError::Numerics("lost")),
    ] {
        assert_eq!(
            (error.kind(), &*error.to_string()),
            (ErrorKind::Numerics, "lost")
        );
        assert!(matches!(error, Error::Failed(_)));
    }
}
