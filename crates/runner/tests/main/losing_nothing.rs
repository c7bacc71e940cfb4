//! No command loses a file of the user's, and the machine's limits are met with a message.

use crate::support::{Printed, SMALL, Scratch, copy_folder, root};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Output, Stdio};

const RING: &str = "source,target\na,b\nb,c\nc,d\nd,a\n";

/// One curve of the theory: the least that writes every usual file.
const TINY: &str = "small.toml --set methods=eigenvalue --set noise=0.1";

#[test]
fn no_command_overwrites_or_moves_an_input() {
    let scratch = Scratch::new();
    let on_file = SMALL.replace(r#""regular", degree = 3"#, "'file', path = 'u/curves.csv'");
    let files = [
        ("u/curves.csv", RING),
        ("ring.csv", RING),
        ("file.toml", &on_file),
        ("v/comparison.md", SMALL),
        ("w/shard.json", SMALL),
        ("x/gpcurves.checkpoint", RING.trim_end()),
        ("seen.txt", "a\n"),
    ];
    files
        .iter()
        .for_each(|(name, text)| scratch.write(name, text));
    for arguments in [
        "predict u/curves.csv --out u",
        "predict u/curves.csv --out v/../u --force",
        "predict x/gpcurves.checkpoint --out x",
        "file.toml --out u --force",
        "v/comparison.md --out v",
        "w/shard.json --shard 1/2 --out w --force",
        "variance ring.csv --observed seen.txt --out ./seen.txt --force",
    ] {
        scratch.run(arguments, 2).says("is an input");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("u/curves.csv", scratch.path("link.csv")).unwrap();
        scratch
            .run("predict link.csv --out u", 2)
            .says("is an input");
    }
    let mut options = gpcurves::RunOptions::default();
    options.out = Some(scratch.path("u"));
    let job = gpcurves::Job::load(scratch.path("file.toml")).unwrap();
    assert!(
        job.run_with(&options)
            .unwrap_err()
            .to_string()
            .contains("is an input")
    );
    for (name, text) in files {
        assert_eq!(scratch.text(name), text);
    }
}

#[test]
fn only_unchanged_files_of_ours_are_replaced() {
    let scratch = Scratch::new();
    let run = |more: &str| scratch.run(&format!("{TINY} --out a {more}"), 0);
    run("");
    let report = scratch.text("a/comparison.md");
    scratch.write("a/comparison.md", "my remarks");
    run("").says("have moved to").says("comparison.md");
    assert_eq!(scratch.text("a/comparison.md"), report);
    assert_eq!(scratch.text("a/1/comparison.md"), "my remarks");
    assert_eq!(scratch.path("a/1").read_dir().unwrap().count(), 1);

    scratch.write("a/distributions.csv", "mine");
    scratch.write("a/finite-size.pdf", "mine");
    scratch.write("a/curves.csv", "edited");
    run("--set nu=2 --force");
    assert_eq!(scratch.text("a/distributions.csv"), "mine");
    assert_eq!(scratch.text("a/finite-size.pdf"), "mine");
    assert_eq!(scratch.text("a/2/curves.csv"), "edited");
    assert_eq!(scratch.path("a/2").read_dir().unwrap().count(), 1);

    scratch.write("a/figure.svg", "retouched");
    scratch.run("plot a", 0).says("figure.svg");
    assert_eq!(scratch.text("a/3/figure.svg"), "retouched");
    scratch.run("plot a", 0);
    run("--force");
    assert!(!scratch.path("a/4").exists());
}

#[test]
fn files_that_other_results_lack_go_with_their_own() {
    let scratch = Scratch::new();
    let with = "small.toml --set methods=simulation --set nu=1 --set noise=0.1 \
                --set distributions={nu=0,replicas=2} --out a --force";
    scratch.run(with, 0);
    scratch.write("a/by-degree.csv", "edited");
    scratch.run(&format!("{TINY} --out a --force"), 0);
    assert_eq!(scratch.text("a/1/by-degree.csv"), "edited");
    for gone in ["by-degree.csv", "distributions.csv", "1/distributions.csv"] {
        assert!(!scratch.path("a").join(gone).exists(), "{gone}");
    }
}

#[test]
fn results_without_a_record_or_under_check_are_set_aside_even_by_force() {
    let scratch = Scratch::new();
    copy_folder(
        &root().join("crates/runner/tests/fixtures/v1"),
        &scratch.path("a"),
    );
    scratch.write("a/figure.pdf", "perhaps mine");
    scratch.write("a/.gpcurves.sha256", "not a record");
    let released = scratch.text("a/results.json");
    scratch.run(&format!("{TINY} --out a --force"), 0);
    assert_eq!(scratch.text("a/1/results.json"), released);
    assert_eq!(scratch.text("a/1/figure.pdf"), "perhaps mine");
    assert_eq!(scratch.text("a/1/.gpcurves.sha256"), "not a record");

    let baseline = scratch.text("a/results.json");
    scratch.run(
        &format!("{TINY} --set kernel.a=9 --out a --check a --force"),
        1,
    );
    assert_eq!(scratch.text("a/2/results.json"), baseline);
}

#[test]
fn single_files_are_replaced_by_the_same_rule() {
    let scratch = Scratch::new();
    scratch.write("s/shard.json", "mine");
    scratch
        .run(&format!("{TINY} --shard 1/1 --out s"), 0)
        .says("shard.json");
    scratch.run(&format!("{TINY} --shard 1/1 --out s --seed 2"), 0);
    let manifest = scratch.text("s/shard.json");
    scratch.run("merge s --out s", 0);
    scratch.run(&format!("{TINY} --out s --force"), 0);
    assert_eq!(scratch.text("s/shard.json"), manifest);
    assert_eq!(scratch.text("s/1/shard.json"), "mine");
    assert!(!scratch.path("s/2").exists());

    scratch.write("ring.csv", RING);
    scratch.write("v/nodes.csv", "mine");
    for steps in 1..=2 {
        scratch.run(
            &format!("variance ring.csv -p {steps} --out v/nodes.csv --force"),
            0,
        );
    }
    assert_eq!(scratch.text("v/1/nodes.csv"), "mine");
    assert!(scratch.text("v/nodes.csv").starts_with("node,") && !scratch.path("v/2").exists());
}

/// Starts every command at once, in a folder that is locked until all of them wait to write.
fn race(scratch: &Scratch, folder: &str, commands: &[String]) -> Vec<Output> {
    scratch.write(&format!("{folder}/.gpcurves.lock"), "");
    let lock = File::open(scratch.path(folder).join(".gpcurves.lock")).unwrap();
    lock.lock().unwrap();
    let start = |line: &String| {
        scratch
            .command(line)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    };
    let mut racers = Vec::from_iter(commands.iter().map(|line| start(line).unwrap()));
    for racer in &mut racers {
        let mut lines = BufReader::new(racer.stderr.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().starts_with("waiting for another command")));
    }
    assert_eq!(scratch.path(folder).read_dir().unwrap().count(), 1);
    drop(lock);
    let finished = racers
        .into_iter()
        .map(|racer| racer.wait_with_output().unwrap());
    finished
        .inspect(|output| drop(Printed::of("a racer", output, 0)))
        .collect()
}

#[test]
fn commands_that_race_in_one_folder_each_keep_their_result() {
    let scratch = Scratch::new();
    let edges = (1..30).map(|i| format!("n{},n{i}\n", i - 1));
    scratch.write(
        "path.csv",
        "source,target\n".to_owned() + &String::from_iter(edges),
    );
    let labels = (0..30)
        .step_by(2)
        .map(|i| format!("n{i},{}\n", (f64::from(i) / 4.0).sin()));
    scratch.write("y.csv", "node,y\n".to_owned() + &String::from_iter(labels));
    let fit = |p| format!("fit path.csv --labels y.csv -p {p} -a 2 --threads 1 --json --out a");
    let mut commands = Vec::from_iter((1..=4).map(fit));
    commands.push(format!("{TINY} --threads 1 --json --out a"));
    let outputs = race(&scratch, "a", &commands);

    let mut kept = BTreeSet::new();
    for folder in ["a", "a/1", "a/2", "a/3", "a/4"] {
        let record = scratch.text(&format!("{folder}/.gpcurves.sha256"));
        for (hash, name) in record.lines().map(|line| line.split_once("  ").unwrap()) {
            let bytes = scratch.read(&format!("{folder}/{name}"));
            assert_eq!(
                format!("{:x}", Sha256::digest(&bytes)),
                hash,
                "{folder}/{name}"
            );
            kept.extend(name.ends_with(".json").then_some(bytes));
        }
    }
    assert_eq!(
        kept,
        BTreeSet::from_iter(outputs.into_iter().map(|output| output.stdout))
    );
    assert_eq!(kept.len(), commands.len());
}

#[test]
fn a_file_that_appears_while_variance_computes_is_kept() {
    let scratch = Scratch::new();
    scratch.write("ring.csv", RING);
    let variance =
        |noise| format!("variance ring.csv --noise {noise} --suggest 1 --out v/nodes.csv");
    race(&scratch, "v", &[variance(1), variance(2)]);
    assert_ne!(scratch.text("v/nodes.csv"), scratch.text("v/1/nodes.csv"));
}

#[test]
fn escape_codes_never_reach_the_terminal() {
    let scratch = Scratch::new();
    let code = "\u{1b}]0;title\u{7}\u{9b}2J";
    scratch.write("ring.csv", RING);
    let mut commands = vec![
        (format!("small.toml --panel {code}"), 2),
        (format!("small.toml --set {code}=1"), 2),
        (format!("small.toml --seed {code}"), 2),
        (format!("inspect {code}.csv"), 2),
        (format!("table {code}"), 2),
    ];
    // Windows allows no such file name.
    if cfg!(unix) {
        commands.push((format!("{TINY} --out {code}"), 0));
        commands.push((format!("{TINY} --out {code} --set nu=2"), 0));
        commands.push((format!("plot {code}"), 0));
    }
    for (arguments, status) in commands {
        let mut command = scratch.command(&arguments);
        let output = command.env("CLICOLOR_FORCE", "1").output().unwrap();
        let Printed { out, err } = Printed::of(&arguments, &output, status);
        let all = out + &err;
        assert!(all.contains("2J"), "{all:?}");
        assert!(
            !all.contains(|c: char| c.is_control() && c != '\n'),
            "{all:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn passing_the_limit_on_a_files_size_exits_with_3() {
    let scratch = Scratch::new();
    scratch.write("ring.csv", RING);
    for (blocks, arguments) in [
        (8, "small.toml"),
        (0, "small.toml"),
        (0, "variance ring.csv --out v.csv"),
    ] {
        let script = format!(r#"ulimit -f {blocks}; exec "$BINARY" {arguments}"#);
        scratch.shell(&script, 3).says("File too large");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_cannot_sync_works() {
    let scratch = Scratch::new();
    let failing = |errno: &str| {
        let fail = format!("(int file) {{ errno = {errno}; return -1; }}");
        scratch.write(
            "sync.c",
            format!("#include <errno.h>\nint fsync{fail}\nint fdatasync{fail}\n"),
        );
        format!(
            r#"cc -shared -fPIC -o sync.so sync.c && LD_PRELOAD=$PWD/sync.so "$BINARY" {TINY} --out {errno}"#
        )
    };
    scratch.shell(&failing("ENOTSUP"), 0);
    assert!(scratch.path("ENOTSUP/results.json").exists());
    scratch.shell(&failing("EIO"), 2).says("cannot write");
}

#[test]
fn slurms_grant_of_memory_is_a_limit() {
    let scratch = Scratch::new();
    let job =
        "small.toml --set simulation={nodes=4000,solver='dense'} --set kernel.p=4 --dry-run=0";
    for (variables, status) in [
        (&[("SLURM_MEM_PER_NODE", "20")][..], 2),
        (
            &[("SLURM_MEM_PER_CPU", "10"), ("SLURM_CPUS_ON_NODE", "2")],
            2,
        ),
        (&[("SLURM_MEM_PER_NODE", "0")], 0),
    ] {
        let output = scratch
            .command(job)
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let printed = Printed::of(job, &output, status);
        assert_eq!(
            printed.err.contains("there are 21.0 MB"),
            status == 2,
            "{}",
            printed.err
        );
    }
}

/// Whatever the limit on the address space, a command finishes or says that memory is short.
#[cfg(target_os = "linux")]
#[test]
fn too_little_memory_is_a_refusal_and_no_abort() {
    let scratch = Scratch::new();
    let path = |nodes| String::from_iter((1..nodes).map(|i: usize| format!("{} {i}\n", i - 1)));
    scratch.write("path.txt", path(5500));
    scratch.write("long.txt", path(1_000_000));
    let ranges = Vec::from_iter((2..62).map(|a| a.to_string())).join(",");
    let panels = format!("{TINY} --threads 1 --set 'kernel.a=[{ranges}]'");
    for (kibibytes, arguments) in [
        (200_000, "variance path.txt --threads 2 --solver dense"),
        (60_000, "inspect long.txt"),
        (45_000, &panels),
    ] {
        let script = format!(r#"ulimit -v {kibibytes}; exec "$BINARY" {arguments}"#);
        scratch.shell(&script, 2).says("memory");
    }
    for arguments in ["inspect long.txt", &panels] {
        let script = format!(r#"SLURM_MEM_PER_NODE=3 exec "$BINARY" {arguments}"#);
        scratch.shell(&script, 2).says("not enough memory");
    }
    let lean = r#"ulimit -v 200000; exec "$BINARY" variance path.txt --threads 2"#;
    assert_eq!(scratch.shell(lean, 0).out.lines().count(), 5501);
}
