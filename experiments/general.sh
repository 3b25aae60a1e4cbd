#!/usr/bin/env bash
# The commands behind general-generator and results/general. Training wants a GPU, and resumes.
#
#   DATA=corpora RUNS=runs experiments/general.sh mix pretrain "tune general" ...
set -euo pipefail
DATA=${DATA:-../shared/data} RUNS=${RUNS:-runs} OUT=${OUT:-results}
PYTHON=${PYTHON:-.venv/bin/python} RL=${RL:-.venv/bin/paraphrase-rl} PEER=${PEER:-.venv-peer/bin/python}
MIX=$RUNS/mix
TRAIN=(train --config.data.dir="$MIX" --config.data.sentences="$MIX/rl.txt")
read -ra MORE <<< "${FLAGS:-}"  # Further flags for every training run.

mix() {
  mkdir -p "$OUT/general"
  $RL prepare "$DATA"/general/{paranlu,wmt,sgd-x,tatoeba,asset,webnlg}.tsv "$DATA/qqp/train.tsv" --out "$MIX" \
    --paraphrases-only --min-distance 0.25 --entailed --max-uses 4 --split pairs --sizes 0,1500,0 --json \
    --exclude "$DATA"/general/{sentences,valid}.tsv "$DATA"/quora/{valid,test,test-unseen}.tsv \
    "$DATA"/qqp/{valid,test}.tsv "$DATA"/intents/{clinc150,snips}-valid.tsv "$DATA/labelled/stsb-valid.tsv" \
    > "$OUT/general/mix.json"
  $PYTHON -m experiments.general_sentences "$DATA" "$MIX"
}

# run NAME FLAG... trains, and exports to RUNS/models/NAME.
run() {
  $RL "${TRAIN[@]}" --workdir="$RUNS/$1" "${@:2}" "${MORE[@]}"
  [ -d "$RUNS/models/$1" ] || $RL export --model "$RUNS/$1" --dtype float16 --out "$RUNS/models/$1"
}

pretrain() { run no_rl --config=general:no_rl; }

# tune NAME FLAG... is the RL phase of `train --config=general`, from the pre-training above.
tune() { run "$1" --config=general --config.rl.init_from="$RUNS/no_rl" "${@:2}"; }

# ablate NAME is a shorter RL phase with one thing changed.
ablate() {
  local kl=+0.03*kl flag
  case $1 in
    all) flag=weighting=gradnorm ;;
    fixed_weights) flag=weighting=fixed ;;
    best_of_8) flag=baseline=best ;;
    no_entailment) flag=rewards=similarity+1*guards$kl,novelty$kl ;;
    no_similarity) flag=rewards=entailment+0.5*guards$kl,novelty$kl ;;
    no_guards) flag=rewards=entailment+0.5*similarity$kl,novelty$kl ;;
    no_novelty) flag=rewards=entailment+0.5*similarity+0.5*guards$kl$kl ;;
    no_kl) flag=rewards=entailment+0.5*similarity+0.5*guards,novelty ;;
  esac
  local flags=(--config.rl.batch_size=16 --config.rl.steps=150 "--config.rl.$flag")
  # The best of 8 is chosen by the sum of the rewards, so they are one objective.
  [ "$1" != best_of_8 ] || flags+=("--config.rl.rewards=entailment+0.5*similarity+0.5*guards+1*novelty")
  tune "$1" "${flags[@]}"
}

quora_bart() {
  $RL train --config=quora:bart --config.data.dir="$DATA/quora" --workdir="$RUNS/quora_bart" "${MORE[@]}"
}

# quora_score NAME SET FLAG... scores as the files stand, and keeps the outputs for `with_marks`.
quora_score() {
  local flags=(--model "$RUNS/quora_bart" "${@:3}") json
  mkdir -p "$OUT/quora" "$RUNS/answers"
  json=$($RL evaluate "${flags[@]}" --data "$DATA/quora/$2.tsv" --no-meteor --json)
  echo "$json" > "$OUT/quora/$1.$2.json"
  $RL generate "${flags[@]}" --input "$DATA/quora/$2.tsv" --first-column 1 --decode beam --out "$RUNS/answers/$1.$2.jsonl"
}

# answer NAME SET MODEL FLAG... writes RUNS/answers/NAME.SET.jsonl. SET is dev or test.
answer() {
  local input=$MIX/tuning.tsv
  [ "$2" = dev ] || input=$DATA/general/sentences.tsv
  mkdir -p "$RUNS/answers"
  $RL generate --model "$3" --input "$input" --out "$RUNS/answers/$1.$2.jsonl" "${@:4}"
}

# measure NAME.SET
measure() {
  local json
  json=$($PEER -m experiments.usable "$RUNS/answers/$1.jsonl" --cache "$RUNS/judged")
  echo "$json" > "$OUT/general/$1.json"
}

for part in "$@"; do $part; done
