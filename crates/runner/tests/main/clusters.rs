//! Shards under schedulers and MPI launchers, and shards from earlier releases.

use crate::support::{SMALL, Scratch, copy_folder, root};
use gpcurves::Results;

#[cfg(unix)]
#[test]
fn a_slurm_task_that_is_requeued_during_the_merge_merges() {
    let scratch = Scratch::new();
    scratch.write(
        "array.sbatch",
        std::fs::read(root().join("scripts/slurm-array.sbatch")).unwrap(),
    );
    scratch.write(
        "preempted",
        "#!/bin/sh\n[ $1 = merge ] && exit 143\nexec \"$BINARY\" \"$@\"\n",
    );
    let task = |number: usize, program: &str| {
        format!(
            "chmod +x preempted; SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=2 \
             SLURM_ARRAY_TASK_COUNT=2 SLURM_ARRAY_TASK_ID={number} REPRODUCE={program} \
             bash array.sbatch small.toml out --set nu=1 --set methods=eigenvalue"
        )
    };
    scratch.shell(&task(1, "\"$BINARY\""), 0);
    scratch.shell(&task(2, "./preempted"), 143);
    scratch.shell(&task(1, "\"$BINARY\""), 0);
    assert!(
        !scratch.path("out/results.json").exists(),
        "the merge is task 2's"
    );
    scratch.shell(&task(2, "\"$BINARY\""), 0);
    assert!(scratch.path("out/results.json").exists());
}

#[cfg(unix)]
#[test]
fn the_array_script_gives_each_option_to_the_command_that_takes_it() {
    let scratch = Scratch::new();
    let script = root().join("scripts/slurm-array.sbatch");
    let task = |number: usize| {
        format!(
            "SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=2 SLURM_ARRAY_TASK_COUNT=2 \
             SLURM_ARRAY_TASK_ID={number} REPRODUCE=\"$BINARY\" bash '{}' small.toml out --set 'nu = 1' \
             --set noise=0.1 --strict=eigenvalue --threads 1 --memory=1 --json -q",
            script.display()
        )
    };
    assert_eq!(scratch.shell(&task(1), 0).err, "");
    let last = scratch.shell(&task(2), 1);
    assert_eq!(
        last.err,
        "--strict: `eigenvalue` agrees on only 0 of 1 curve\n"
    );
    assert!(last.out.ends_with(&scratch.text("out/results.json")));
}

#[test]
fn a_method_that_the_memory_ruled_out_stays_out_of_the_merge() {
    let scratch = Scratch::new();
    let blocks = "'block-model', fractions = [1], affinities = [[2]]";
    let config = SMALL.replace(r#""regular", degree = 3"#, blocks);
    scratch.write("blocks.toml", config.replace("nodes = 200", "nodes = 40"));
    let job = "blocks.toml --set nu=1 --set noise=0.1 --set margin=0.1";
    for number in 1..=2 {
        let arguments = format!("{job} --memory 0.003 --shard {number}/2 --out s{number}");
        scratch.run(&arguments, 0).says("goes without eigenvalue");
    }
    scratch.run(&format!("{job} --memory 0.003 --out whole"), 0);
    scratch.run("merge s1 s2 --out merged", 0);
    scratch.assert_same("whole", "merged");

    let few = "--set methods=cavity --shard 2/2 --out other";
    scratch.run(&format!("{job} {few}"), 0);
    scratch
        .run("merge s1 other", 2)
        .says("other is foreign: it ran cavity, and");
}

#[test]
fn shards_of_format_1_merge_unless_their_input_has_changed() {
    let scratch = Scratch::new();
    copy_folder(
        &root().join("crates/runner/tests/fixtures/v1-shards"),
        &scratch.path(""),
    );
    scratch
        .run("merge 1 2 --inputs . --out merged", 0)
        .says("computed again");
    let [merged, released] =
        ["merged", "results.json"].map(|name| Results::load(scratch.path(name)).unwrap());
    let comparison = gpcurves::compare(&merged, &released, gpcurves::Coverage::All);
    assert!(comparison.passed(), "{comparison}");

    scratch.run("job.toml --shard 1/1 --out now", 0);
    scratch.write("ring.csv", scratch.text("ring.csv") + "a,c\n");
    for shards in ["1 2", "now"] {
        scratch
            .run(&format!("merge {shards} --inputs . --out bad"), 2)
            .says("input files");
    }
}

#[cfg(not(feature = "mpi"))]
#[test]
fn without_mpi_every_launcher_is_refused_unless_ranks_have_shards() {
    let scratch = Scratch::new();
    for (name, value, more, status) in [
        ("OMPI_COMM_WORLD_SIZE", "2", "", 2),
        ("PMI_SIZE", "2", "", 2),
        ("MV2_COMM_WORLD_SIZE", "2", "", 2),
        ("PMIX_RANK", "1", "", 2),
        ("SLURM_STEP_NUM_TASKS", "2", "", 2),
        ("SLURM_STEP_NUM_TASKS", "1", "", 0),
        ("SLURM_NTASKS", "2", "", 0),
        ("PMI_SIZE", "1", "", 0),
        ("PMI_SIZE", "2", "--shard 2/2", 0),
    ] {
        let mut command = scratch.command(&format!("small.toml --dry-run=0 {more}"));
        let printed =
            crate::support::Printed::of(name, &command.env(name, value).output().unwrap(), status);
        assert_eq!(printed.err.contains("built without MPI"), status == 2);
    }
}
