#!/usr/bin/env bash
# The commands behind general-generator and results/general. Training resumes where it stopped.
#
#   DATA=corpora RUNS=runs experiments/general.sh draw mix sentences pretrain tune "ablate no_kl" ...
set -euo pipefail
DATA=${DATA:-../shared/data} RUNS=${RUNS:-runs} OUT=${OUT:-results}/general
PYTHON=${PYTHON:-.venv/bin/python} RL=${RL:-.venv/bin/paraphrase-rl} PEER=${PEER:-.venv-peer/bin/python}
MIX=$RUNS/mix
HELD_OUT=("$DATA"/general/{sentences,valid}.tsv "$DATA"/quora/{valid,test,test-unseen}.tsv
  "$DATA"/qqp/{valid,test}.tsv "$DATA"/intents/{clinc150,snips}-valid.tsv "$DATA/labelled/stsb-valid.tsv")
mkdir -p "$OUT" "$RUNS/answers"

# Each source is drawn from first (0 takes all), so that the slow judge reads 14,175 pairs.
draw() {
  for source in general/{paranlu:0,wmt:2600,sgd-x:700,asset:500,tatoeba:4000,webnlg:700} qqp/train:3000; do
    $RL prepare "$DATA/${source%:*}.tsv" --out "$RUNS/drawn/${source%:*}" --paraphrases-only \
      --min-distance 0.3 --max-words 22 --max-uses 2 --split pairs --sizes "${source#*:},0,0" \
      --exclude "${HELD_OUT[@]}"
  done
}

mix() {
  $RL prepare "$RUNS"/drawn/*/*/train.tsv --out "$MIX" --entailed --split pairs --sizes 0,500,0 --json \
    > "$OUT/mix.json"
}

sentences() { $PYTHON -m experiments.general_sentences "$DATA" "$RUNS"; }

audit() {
  local sentences=$RUNS/sentences-as-pairs.tsv
  tail -n +2 "$DATA/general/sentences.tsv" | cut -f1 | sed 's/.*/&\t&/; 1i source\ttarget' > "$sentences"
  for file in "$sentences" "$DATA"/general/valid.tsv "$DATA"/quora/{valid,test,test-unseen}.tsv \
    "$DATA"/qqp/{valid,test}.tsv "$DATA/labelled/stsb-valid.tsv"; do
    printf '{"file": "%s", "audit": %s}\n' "${file#"$DATA"/}" "$($RL audit "$MIX/train.tsv" "$file" --json)"
  done | sed "s|$sentences|general/sentences.tsv|" > "$OUT/audit.jsonl"
}

# run NAME FLAG... trains, and exports to RUNS/models/NAME.
run() {
  $RL train --config=general --workdir="$RUNS/$1" "${@:2}"
  $RL export --model "$RUNS/$1" --dtype float16 --out "$RUNS/models/$1"
}

pretrain() { run no_rl --config.data.dir="$MIX"; }

# reinforce NAME FLAG... is RL on plain sentences, from the pre-training above. It is sized for a GPU, and is
# untuned: the bundled weights are those of `pretrain`.
reinforce() {
  run "$1" --config.rl.init_from="$RUNS/models/no_rl" --config.data.sentences="$RUNS/rl.txt" \
    --config.text.buckets=32 --config.rl.samples=8 --config.rl.schedule=constant --config.log.every=20 \
    --config.log.eval_every=10000 "${@:2}"
}

tune() { reinforce general-generator --config.rl.batch_size=24 --config.rl.steps=600; }

# ablate NAME is a shorter RL run with one thing changed.
ablate() {
  local kl=+0.03*kl flags
  case $1 in
    all) flags=(weighting=gradnorm) ;;
    fixed_weights) flags=(weighting=fixed) ;;
    # The best of 8 is chosen by the sum of the rewards, so they are one objective.
    best_of_8) flags=(baseline=best "rewards=entailment+0.5*similarity+0.5*guards+1*novelty") ;;
    no_entailment) flags=("rewards=similarity+1*guards$kl,novelty$kl") ;;
    no_similarity) flags=("rewards=entailment+0.5*guards$kl,novelty$kl") ;;
    no_guards) flags=("rewards=entailment+0.5*similarity$kl,novelty$kl") ;;
    # The term of the dropped objective moves here, so that kl weighs as much in all.
    no_novelty) flags=("rewards=entailment+0.5*similarity+0.5*guards$kl$kl") ;;
    no_kl) flags=("rewards=entailment+0.5*similarity+0.5*guards,novelty") ;;
  esac
  reinforce "$1" --config.rl.batch_size=8 --config.rl.steps=150 "${flags[@]/#/--config.rl.}"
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

for part in "$@"; do $part; done
