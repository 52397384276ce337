#!/usr/bin/env bash
# Runs a worker in each task of a Slurm job array, and survives preemption and the time limit:
#   export DACD_ENDPOINT=tcp://HOST:PORT DACD_KEY=FILE
#   sbatch examples/clusters/workers.sbatch python examples/python/torch_loop.py

#SBATCH --job-name=dacd
#SBATCH --array=0-7
#SBATCH --cpus-per-task=1
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
#SBATCH --open-mode=append

set -u
: "${DACD_ENDPOINT:?set it to the address of the daemon}" "${1:?give the command of a worker}"

# Slurm requeues a preempted job, but not one that runs out of time. So at the warning, the task
# requeues itself. $SLURM_JOB_ID will not do: for one of the tasks, it names the whole array.
trap 'scontrol requeue "${SLURM_ARRAY_JOB_ID}_${SLURM_ARRAY_TASK_ID}"' USR1

# A requeue sends SIGTERM to every process of the job. If this shell died of it, Slurm would kill
# the worker before that had marked its run interrupted.
trap : TERM

# The shell runs traps only while it waits on a background job, and each one ends the wait.
"$@" &
worker=$!
while kill -0 "$worker" 2>/dev/null; do
    wait "$worker"
done
wait "$worker"
