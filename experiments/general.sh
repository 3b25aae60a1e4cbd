#!/usr/bin/env bash
# The commands behind general-generator and results/general. Training resumes where it stopped.
#
#   DATA=corpora RUNS=runs experiments/general.sh mix train scores ...
set -euo pipefail
DATA=${DATA:-../shared/data} RUNS=${RUNS:-runs} OUT=${OUT:-results}/general
PYTHON=${PYTHON:-.venv/bin/python} RL=${RL:-.venv/bin/paraphrase-rl} PEER=${PEER:-.venv-peer/bin/python}
MIX=$RUNS/mix
HELD_OUT=("$DATA"/general/{sentences,valid}.tsv "$DATA"/quora/{valid,test,test-unseen}.tsv
  "$DATA"/qqp/{valid,test}.tsv "$DATA"/intents/{clinc150,snips}-valid.tsv "$DATA/labelled/stsb-valid.tsv")
mkdir -p "$OUT" "$RUNS/answers"

# Each source is drawn from first (0 takes all), so that the slow judge reads 14,175 pairs.
mix() {
  for source in general/{paranlu:0,wmt:2600,sgd-x:700,asset:500,tatoeba:4000,webnlg:700} qqp/train:3000; do
    $RL prepare "$DATA/${source%:*}.tsv" --out "$RUNS/drawn/${source%:*}" --paraphrases-only \
      --min-distance 0.3 --max-words 22 --max-uses 2 --split pairs --sizes "${source#*:},0,0" \
      --exclude "${HELD_OUT[@]}"
  done
  $RL prepare "$RUNS"/drawn/*/*/train.tsv --out "$MIX" --entailed --split pairs --sizes 0,500,0 --json \
    > "$OUT/mix.json"
  $PYTHON -m experiments.general_sentences "$DATA" "$MIX"
}

audit() {
  local sentences=$RUNS/sentences-as-pairs.tsv
  tail -n +2 "$DATA/general/sentences.tsv" | cut -f1 | sed 's/.*/&\t&/; 1i source\ttarget' > "$sentences"
  for file in "$sentences" "$DATA"/general/valid.tsv "$DATA"/quora/{valid,test,test-unseen}.tsv \
    "$DATA"/qqp/{valid,test}.tsv "$DATA/labelled/stsb-valid.tsv"; do
    printf '{"file": "%s", "audit": %s}\n' "${file#"$DATA"/}" "$($RL audit "$MIX/train.tsv" "$file" --json)"
  done | sed "s|$sentences|general/sentences.tsv|" > "$OUT/audit.jsonl"
}

train() {
  $RL train --config=general --config.data.dir="$MIX" --workdir="$RUNS/general"
  $RL export --model "$RUNS/general" --dtype float16 --out "$RUNS/general-generator"
}

# measure NAME COMMAND judges RUNS/answers/NAME.jsonl.
measure() {
  local json
  json=$($PEER -m experiments.usable "$RUNS/answers/$1.jsonl" --cache "$RUNS/judged" --command "$2")
  echo "$json" > "$OUT/$1.json"
}

# score NAME FLAG... answers the test sentences, and measures that.
score() {
  $RL generate --input "$DATA/general/sentences.tsv" --out "$RUNS/answers/$1.jsonl" "${@:2}"
  measure "$1" "generate --input general/sentences.tsv ${*:2}"
}

scores() { score guarded --model general-generator; }

examples() {
  $PYTHON -c 'import random, sys; print(*random.Random(0).sample(list(sys.stdin), 20), sep="", end="")' \
    < experiments/sentences.txt | $RL generate --input - --json > "$OUT/examples.jsonl"
}

augmentation() { $PYTHON -m experiments.augmentation "$DATA" "$RUNS" > "$OUT/augmentation.json"; }

spans() { $PYTHON -m experiments.spans "$DATA" > "$OUT/spans.json"; }

# It is timed, so the machine must be idle.
rewriting() { $PYTHON -m benchmarks.rewriting "$DATA" > "$OUT/rewriting.json"; }

for part in "$@"; do "$part"; done
