#!/usr/bin/env bash
#SBATCH --job-name=gpcurves
#SBATCH --array=1-8
#SBATCH --cpus-per-task=1
#SBATCH --time=04:00:00
#SBATCH --requeue
#
# Runs a config as a Slurm array, one shard to a task, and merges the shards into OUT when all are
# done. Options before the script's name go to Slurm, and those after OUT to `reproduce`:
#
#   sbatch --array=1-64 --mem=4G scripts/slurm-array.sbatch CONFIG OUT [OPTION]...
#
# --strict, --check and --json apply to the merge, whose exit status is that of the last task.
# The array must be 1-N. If tasks are killed, submit the same command again: saved work is reused.
# Set REPRODUCE if the binary is not on the PATH.
set -euo pipefail

if (($# < 2)) || [[ ${SLURM_ARRAY_TASK_MIN:-} != 1 || ${SLURM_ARRAY_TASK_MAX:-} != "${SLURM_ARRAY_TASK_COUNT:-}" ]]; then
    echo "usage: sbatch --array=1-N slurm-array.sbatch CONFIG OUT [OPTION]..." >&2
    exit 2
fi
config=$1 out=$2
shift 2
reproduce=${REPRODUCE:-reproduce}
shard=$SLURM_ARRAY_TASK_ID count=$SLURM_ARRAY_TASK_COUNT
shards=$out/shards-of-$count

# Checks go to the merge, what concerns the machine and the folder to both, and the job to the shards.
threads=${SLURM_CPUS_PER_TASK:-1} run=() merge=()
while (($#)); do
    option=$1
    shift
    case $option in --threads | --memory | --check | --set | --panel | --seed)
        option=$option=${1?"$option needs a value"}
        shift
        ;;
    esac
    case $option in
    --threads=*) threads=${option#*=} ;;
    --strict | --strict=* | --check=* | --json) merge+=("$option") ;;
    --memory=* | --force | --quiet | -q) run+=("$option") merge+=("$option") ;;
    *) run+=("$option") ;;
    esac
done
run+=(--threads "$threads") merge+=(--threads "$threads")

"$reproduce" run "$config" --shard "$shard/$count" --out "$shards/$shard" "${run[@]}"

# Each task leaves a mark. The first to see all the marks claims the merge with a link, which is made
# in one step. The link names the task, so that it merges again if it is requeued. Without links, every
# such task tries, and the output folder's lock lets one merge at a time.
marks=$shards/job-$SLURM_ARRAY_JOB_ID
mkdir -p "$marks"
touch "$marks/$shard"
folders=()
for ((other = 1; other <= count; other++)); do
    [[ -e $marks/$other ]] || exit 0
    folders+=("$shards/$other")
done
if ln -s "$shard" "$marks/merging" 2>/dev/null || [[ $(readlink "$marks/merging" || echo "$shard") == "$shard" ]]; then
    "$reproduce" merge "${folders[@]}" --out "$out" "${merge[@]}"
fi
