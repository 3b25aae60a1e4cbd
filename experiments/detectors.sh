#!/usr/bin/env bash
# The commands behind general-detector, indic-detector and results/detectors. Training resumes.
#
#   DATA=corpora RUNS=runs experiments/detectors.sh mix train scores ...
set -euo pipefail
DATA=${DATA:-../shared/data} RUNS=${RUNS:-runs} OUT=${OUT:-results}/detectors
PYTHON=${PYTHON:-.venv/bin/python} RL=${RL:-.venv/bin/paraphrase-rl}
MIX=$RUNS/detector-mix INDIC=$RUNS/indic-mix
mkdir -p "$OUT"

joined() { local IFS=,; echo "$*"; }

mix() { $PYTHON -m experiments.detector_mix "$DATA" "$MIX"; }

# bfloat16 trains twice as fast on a processor that has its instructions. Leave it out on any other.
train() {
  $RL train --config=detector --config.dtype=bfloat16 --config.train.epochs=1 --config.calibration=bias \
    --config.data.train="$MIX/paws.tsv" --config.data.weights=2,1,1,1,1,1,1,1,1,1 \
    --config.data.more="$(joined "$MIX"/{qqp,paws-qqp,mrpc,stsb,cannot,apt,general,hard,requests}.tsv)" \
    --config.data.valid="$MIX/valid.tsv" --config.log.eval_every=500 --workdir="$RUNS/general-detector"
  $RL export --model "$RUNS/general-detector" --dtype float16 --out "$RUNS/models/general-detector"
}

for part in "$@"; do "$part"; done
