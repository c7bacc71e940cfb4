//! Killed runs, damaged checkpoints, shared folders, shards and files from earlier releases.

use crate::support::{Scratch, copy_folder, root};
use gpcurves::rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use std::process::{Child, Stdio};
use std::time::Duration;

const CHECKPOINT: &str = "gpcurves.checkpoint";

/// Starts a run into `out`, and waits until it has saved over `bytes` bytes or has ended.
fn start(scratch: &Scratch, arguments: &str, out: &str, bytes: u64) -> Child {
    let mut command = scratch.command(&format!("{arguments} --out {out}"));
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let saved = || {
        scratch
            .path(out)
            .join(CHECKPOINT)
            .metadata()
            .map_or(0, |file| file.len())
    };
    while saved() <= bytes && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
    child
}

fn records(scratch: &Scratch, out: &str) -> usize {
    scratch.text(&format!("{out}/{CHECKPOINT}")).lines().count()
}

#[test]
fn a_run_killed_at_random_moments_ends_with_the_same_bytes() {
    let scratch = Scratch::new();
    let job = "small.toml --threads 1 --set simulation.replicas=400";
    scratch.run(&format!("{job} --out whole"), 0);
    let size = scratch.read(&format!("whole/{CHECKPOINT}")).len() as u64;
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut moments: Vec<_> = (0..6)
        .map(|_| rng.random_range(0..size))
        .chain([size - 1])
        .collect();
    moments.sort_unstable();
    let mut killed = 0;
    for bytes in moments {
        let mut child = start(&scratch, job, "broken", bytes);
        child.kill().unwrap();
        killed += usize::from(!child.wait().unwrap().success());
    }
    assert!(killed > 0);
    scratch
        .run(&format!("{job} --out broken"), 0)
        .says("saved earlier");
    scratch.assert_same("whole", "broken");
    assert_eq!(
        records(&scratch, "broken"),
        records(&scratch, "whole"),
        "work was done twice"
    );
}

#[test]
fn torn_and_garbled_records_are_dropped_and_redone() {
    let scratch = Scratch::new();
    scratch.run("small.toml --out whole", 0);
    let mut saved = scratch.read(&format!("whole/{CHECKPOINT}"));
    let line_ends: Vec<_> = (0..saved.len()).filter(|&at| saved[at] == b'\n').collect();
    saved[line_ends[line_ends.len() / 3] + 80] ^= 1;
    saved.truncate(line_ends[line_ends.len() / 2] - 5);
    scratch.write(&format!("torn/{CHECKPOINT}"), saved);
    scratch
        .run("small.toml --out torn", 0)
        .says("dropped 2 damaged records")
        .says("resuming after");
    scratch.assert_same("whole", "torn");
}

#[cfg(unix)]
#[test]
fn a_full_disk_keeps_earlier_results_and_finished_work() {
    let scratch = Scratch::new();
    scratch.run("small.toml --out earlier --seed 2", 0);
    scratch.run("small.toml --out whole", 0);
    copy_folder(&scratch.path("earlier"), &scratch.path("full"));
    std::fs::remove_file(scratch.path("full").join(CHECKPOINT)).unwrap();
    // A limit on the size of files fails writes as a full disk does.
    let limited = r#"trap '' XFSZ; ulimit -f 8; exec "$BINARY" small.toml --out full --force"#;
    scratch.shell(limited, 3).says("cannot save work");
    scratch.assert_same("earlier", "full");

    scratch.write(
        &format!("late/{CHECKPOINT}"),
        scratch.read(&format!("whole/{CHECKPOINT}")),
    );
    scratch.write("late/results.json", "earlier");
    scratch
        .shell(&limited.replace("--out full", "--out late"), 3)
        .says("cannot write the results");
    assert_eq!(scratch.text("late/results.json"), "earlier");
    assert_eq!(scratch.path("late").read_dir().unwrap().count(), 2);

    scratch
        .run("small.toml --out full", 0)
        .says("saved earlier");
    scratch.assert_same("whole", "full");
}

#[test]
fn a_changed_config_reuses_only_the_units_that_are_unchanged() {
    let scratch = Scratch::new();
    scratch.run("small.toml --out reused", 0);
    for (change, reuses) in [
        ("nu=[0.3,1,2]", true),
        ("kernel.a=3", false),
        ("simulation.solver=iterative", true),
    ] {
        let before = records(&scratch, "reused");
        scratch.run(
            &format!("small.toml --set {change} --out reused --force"),
            0,
        );
        scratch.run(&format!("small.toml --set {change} --out {change}"), 0);
        scratch.assert_same("reused", change);
        let computed = records(&scratch, "reused") - before;
        assert!(
            computed > 0 && reuses == (computed < records(&scratch, change)),
            "{change}"
        );
    }
    assert!(
        !scratch
            .run("small.toml --out reused --fresh", 0)
            .err
            .contains("saved earlier")
    );
}

#[test]
fn a_second_process_is_turned_away() {
    let scratch = Scratch::new();
    let endless =
        "small.toml --threads 1 --set simulation.samples=1e9 --set simulation.replicas=50000";
    let mut first = start(&scratch, endless, "shared", 0);
    let second = scratch.command("small.toml --out shared").output().unwrap();
    first.kill().unwrap();
    first.wait().unwrap();
    crate::support::Printed::of("the second run", &second, 2).says("another run is using shared");
    assert!(!scratch.path("shared/results.json").exists());
    scratch.run("small.toml --out shared", 0);
}

#[test]
fn shards_merge_into_the_bytes_of_a_single_run() {
    let scratch = Scratch::new();
    let job = "small.toml --seed 7 --set simulation.replicas=64 --set cavity.replicas=16";
    scratch.run(&format!("{job} --out whole"), 0);
    for number in 1..=3 {
        scratch.run(&format!("{job} --shard {number}/3 --out s{number}"), 0);
        assert!(records(&scratch, &format!("s{number}")) < records(&scratch, "whole"));
    }
    scratch.run("small.toml --seed 8 --shard 2/3 --out foreign", 0);
    scratch
        .run(&format!("{job} --shard 2/3 --out s1"), 2)
        .says("holds shard 1/3");
    std::fs::remove_file(scratch.path("small.toml")).unwrap();

    scratch
        .run("merge s3 s1 s2 --out merged --strict", 0)
        .says("replicas: all");
    scratch.assert_same("whole", "merged");
    scratch
        .run("merge s1 s3 --out bad", 2)
        .says("shard 2/3 is missing");
    scratch
        .run("merge s1 s2 s3 s2 --out bad", 2)
        .says("shard 2/3 is repeated");
    scratch
        .run("merge foreign s1 s3 --out bad", 2)
        .says("foreign is foreign");
    scratch
        .run("merge s1 s2 whole --out bad", 2)
        .says("whole holds no finished shard");
    assert!(!scratch.path("bad").exists());

    // Work that a shard lacks, as it may on another CPU type, is made up by the merge.
    scratch.write(&format!("s2/{CHECKPOINT}"), "");
    scratch.run("merge s1 s2 s3 --out mended", 0);
    scratch.assert_same("whole", "mended");
}

#[test]
fn later_stages_give_the_same_bytes_on_threads_after_a_break_and_from_shards() {
    // Graphs of 100 nodes cannot hold these hubs, so the verdict calls for more.
    let config = r#"noise = 0.1
nu = 1
methods = ["cavity", "simulation"]
graph = { kind = "degrees", probabilities = { 2 = 0.98, 30 = 0.02 } }
kernel = { kind = "random-walk", p = 2, a = 2 }
simulation = { nodes = 100, budget = 0.3 }
"#;
    let scratch = Scratch::new();
    scratch.write("hubs.toml", config);
    scratch
        .run("hubs.toml --threads 1 --out whole", 0)
        .says("the verdicts call for");

    // The break comes in the last stage.
    let saved = scratch.read(&format!("whole/{CHECKPOINT}"));
    scratch.write(
        &format!("resumed/{CHECKPOINT}"),
        &saved[..saved.len() - 2000],
    );
    scratch.run("hubs.toml --threads 3 --out resumed", 0);
    scratch.assert_same("whole", "resumed");
    assert_eq!(records(&scratch, "resumed"), records(&scratch, "whole"));

    for number in 1..=2 {
        scratch.run(&format!("hubs.toml --shard {number}/2 --out s{number}"), 0);
    }
    scratch.run("merge s1 s2 --threads 3 --out merged", 0);
    scratch.assert_same("whole", "merged");
}

#[test]
fn version_1_files_still_open() {
    let scratch = Scratch::new();
    copy_folder(
        &root().join("crates/runner/tests/fixtures/v1"),
        &scratch.path("v1"),
    );
    assert!(scratch.run("table v1", 0).out.contains("cavity"));
    scratch.run("plot v1", 0);
}
