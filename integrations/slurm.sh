#!/bin/sh
# Judges a project as a Slurm job array, waits, and merges the shards into .falsum/shards/report.json.
#
#     slurm.sh SHARDS [ARGUMENTS FOR `falsum run`]
#
# Start it in the project, on a file system that the nodes share. CPUS is the number of processors for each shard,
# and sbatch takes the rest from its own variables, such as SBATCH_PARTITION.
set -eu
results=.falsum/shards

if [ "${1-}" = --task ]; then
    shift
    # One run at a time holds a state, and the store needs a local disk.
    FALSUM_HOME=$(mktemp -d)
    export FALSUM_HOME
    trap 'rm -rf "$FALSUM_HOME"' EXIT
    falsum run --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
        --format json --output "$results/$SLURM_ARRAY_TASK_ID.json" "$@"
    exit
fi

count=${1:?give the number of shards}
shift
rm -rf "$results"
mkdir -p "$results"
echo '*' > .falsum/.gitignore
# A shard may miss a threshold that the whole meets, and the merge names any shard that left no report.
sbatch --wait --job-name falsum --array "1-$count" --cpus-per-task "${CPUS:-1}" --output "$results/%a.log" \
    "$0" --task "$@" >&2 || echo "Not every task ended with 0; the logs are in $results." >&2
falsum merge "$results"/*.json --format json --output "$results/report.json"
