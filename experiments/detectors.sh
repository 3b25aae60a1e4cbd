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

train() {
  $RL train --config=detector --config.train.epochs=1 --config.calibration=bias \
    --config.data.train="$MIX/paws.tsv" --config.data.weights=2,1,1,1,1,1,1,1,1,1 \
    --config.data.more="$(joined "$MIX"/{qqp,paws-qqp,mrpc,stsb,cannot,apt,general,hard,requests}.tsv)" \
    --config.data.valid="$MIX/valid.tsv" --config.log.eval_every=500 --workdir="$RUNS/general-detector"
  $RL export --model "$RUNS/general-detector" --dtype float16 --out "$RUNS/models/general-detector"
}

indic_mix() { $PYTHON -m experiments.indic_mix "$DATA" "$MIX" "$INDIC"; }

indic_train() {
  $RL train --config=detector:indic --config.dtype=bfloat16 --config.train.epochs=2 --config.train.batch_size=24 \
    --config.data.train="$INDIC/tamil.tsv" --config.data.weights=1.5,1.5,1,1,1,1,1,1,1 \
    --config.data.more="$(joined "$INDIC"/{hindi,malayalam,punjabi,marathi,crossed,edited,everyday,english}.tsv)" \
    --config.data.valid="$INDIC/valid.tsv" --workdir="$RUNS/indic-detector"
  $RL export --model "$RUNS/indic-detector" --dtype float16 --out "$RUNS/models/indic-detector"
}

# record NAME COMMAND... keeps what a command prints, if it succeeds. These measure the bundled models.
record() {
  local json
  json=$("${@:2}")
  echo "$json" > "$OUT/$1.json"
}

scores() { record english $PYTHON -m experiments.detector_scores english "$DATA" "$RUNS"; }

indic_scores() { record indic $PYTHON -m experiments.detector_scores indic "$DATA" "$RUNS"; }

matching() { record matching $PYTHON -m experiments.matching "$DATA"; }

# It is timed, so the machine must be idle.
mining() { $PYTHON -m benchmarks.mining --data "$DATA" --out "$OUT/mining.json"; }

# The first of five folds of Hindi's three-class subtask, whose test labels are not public.
best() {
  local start=$SECONDS
  $RL train --config=dpil:best --config.data.train="$DATA/dpil/dpil-Hindi-train-Task2.xml" \
    --config.data.folds=5 --workdir="$RUNS/hindi-best"
  echo "{\"seconds\": $((SECONDS - start))}" > "$OUT/best-time.json"
  record best $RL evaluate --model "$RUNS/hindi-best" --json
  sed -i "s|$RUNS/||" "$OUT/best.json"
}

for part in "$@"; do "$part"; done
