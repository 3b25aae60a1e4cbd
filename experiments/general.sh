#!/usr/bin/env bash
# The commands behind general-generator and results/general. Training resumes where it stopped.
#
#   DATA=corpora RUNS=runs experiments/general.sh draw mix pairs sentences pretrain refine tune "ablate no_kl" ...
set -euo pipefail
DATA=${DATA:-../shared/data} RUNS=${RUNS:-runs} OUT=${OUT:-results}/general
PYTHON=${PYTHON:-.venv/bin/python} RL=${RL:-.venv/bin/paraphrase-rl} PEER=${PEER:-.venv-peer/bin/python}
MIX=$RUNS/mix
HELD_OUT=("$DATA"/general/{sentences,valid}.tsv "$DATA"/quora/{valid,test,test-unseen}.tsv
  "$DATA"/qqp/{valid,test}.tsv "$DATA"/intents/{clinc150,snips}-valid.tsv "$DATA/labelled/stsb-valid.tsv")
DTYPE=${DTYPE:-bfloat16} # Of training and judging. float32 is quicker on a processor without bfloat16.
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

# A line of experiments/written is a sentence and two paraphrases, and so gives two pairs.
pairs() {
  awk -F'\t' -v OFS='\t' 'BEGIN { print "source", "target" } { print $1, $2; print $1, $3 }' \
    experiments/written/*.tsv > "$RUNS/written.tsv"
  $RL prepare "$RUNS/written.tsv" --out "$RUNS/written" --min-distance 0.25 --sizes 0,200,0 --json \
    --exclude "${HELD_OUT[@]}" "$DATA/intents/clinc150-test.tsv" experiments/sentences.txt > "$OUT/written.json"
}

sentences() { $PYTHON -m experiments.general_sentences "$DATA" "$RUNS"; }

# audit SET checks the pairs in RUNS/SET, which is mix or written, against the held-out files.
audit() {
  local sentences=$RUNS/sentences-as-pairs.tsv set=$1
  tail -n +2 "$DATA/general/sentences.tsv" | cut -f1 | sed 's/.*/&\t&/; 1i source\ttarget' > "$sentences"
  for file in "$sentences" "$DATA"/general/valid.tsv "$DATA"/quora/{valid,test,test-unseen}.tsv \
    "$DATA"/qqp/{valid,test}.tsv "$DATA/labelled/stsb-valid.tsv"; do
    printf '{"file": "%s", "audit": %s}\n' "${file#"$DATA"/}" "$($RL audit "$RUNS/$set/train.tsv" "$file" --json)"
  done | sed "s|$sentences|general/sentences.tsv|" > "$OUT/audit-$set.jsonl"
}

# run NAME FLAG... trains, and exports to RUNS/models/NAME.
run() {
  $RL train --config=general --workdir="$RUNS/$1" "${@:2}"
  $RL export --model "$RUNS/$1" --dtype float16 --out "$RUNS/models/$1"
}

pretrain() { run public --config.data.dir="$MIX"; }

refine() {
  run no_rl --config.train.init_from="$RUNS/models/public" --config.data.dir="$RUNS/written" \
    --config.train.batch_size=32 --config.text.buckets=12,16,21,28,48 --config.dtype="$DTYPE"
}

# reinforce NAME FLAG... is RL on plain sentences, from the model above.
reinforce() {
  run "$1" --config.rl.init_from="$RUNS/models/no_rl" --config.data.sentences="$RUNS/rl.txt" \
    --config.text.buckets=12,16,22,32 --config.dtype="$DTYPE" --config.log.every=10 --config.log.eval_limit=16 "${@:2}"
}

tune() { reinforce general-generator --config.rl.steps=100; }

# ablate NAME is 50 more steps from the ready model, on short sentences, with one thing changed.
ablate() {
  local meaning=entailment+0.5*similarity+0.5*guards plain=+0.4*plainness kl=+0.1*kl flags
  local both=$plain$kl seed=0
  case $1 in
    all) flags=(weighting=gradnorm) ;;
    another_seed) flags=(weighting=gradnorm) seed=1 ;;
    fixed_weights) flags=(weighting=fixed) ;;
    # The best sample is chosen by the sum of the rewards, so they are one objective.
    best_sample) flags=(baseline=best "rewards=$meaning+1*novelty$plain$plain") ;;
    no_entailment) flags=("rewards=similarity+1*guards$both,novelty$both") ;;
    no_similarity) flags=("rewards=entailment+0.5*guards$both,novelty$both") ;;
    no_guards) flags=("rewards=entailment+0.5*similarity$both,novelty$both") ;;
    # The terms of the dropped objective move here, so that they weigh as much in all.
    no_novelty) flags=("rewards=$meaning$both$both") ;;
    no_plainness) flags=("rewards=$meaning$kl,novelty$kl") ;;
    no_kl) flags=("rewards=$meaning$plain,novelty$plain") ;;
    *) echo "unknown ablation '$1'" >&2 && exit 2 ;;
  esac
  reinforce "$1" --config.rl.init_from=general-generator --config.data.sentences="$RUNS/rl-short.txt" \
    --config.seed=$seed --config.text.buckets=16 --config.rl.steps=50 --config.rl.schedule=constant \
    "${flags[@]/#/--config.rl.}"
}

# answer NAME FILE FLAG... paraphrases the sentences of FILE, and judges that.
answer() {
  local json answers=$RUNS/answers/$1.jsonl command="generate --input $(basename "$2") ${*:3}"
  mkdir -p "$(dirname "$answers")" "$(dirname "$OUT/$1")"
  $RL generate --input "$2" --out "$answers" "${@:3}"
  json=$($PEER -m experiments.usable "$answers" --cache "$RUNS/judged" --dtype "$DTYPE" --command "${command//$RUNS\//}")
  echo "$json" > "$OUT/$1.json"
}

# ablated NAME judges a model of `ablate`, or their `start`, on the tuning sentences.
ablated() {
  local model=$RUNS/models/$1
  [ "$1" != start ] || model=general-generator
  answer "ablations/$1" "$RUNS/tuning.tsv" --model "$model" --decode greedy --precision int8
}

# diversity D is a point of the curve.
diversity() {
  awk 'NR % 2' "$RUNS/tuning.tsv" > "$RUNS/tuning-half.tsv"
  answer "diversity/$1" "$RUNS/tuning-half.tsv" --diversity "$1"
}

# score NAME judges one system on the test sentences, in the default model's precision.
score() {
  local flags
  case $1 in
    guarded) flags=(-n 3) ;;
    beam) flags=(--decode beam) ;;
    no_rl-beam) flags=(--model "$RUNS/models/no_rl" --decode beam) ;;
    flan-t5) flags=(--model google/flan-t5-base --prompt "Paraphrase this sentence: {}" --decode beam) ;;
    *) echo "unknown system '$1'" >&2 && exit 2 ;;
  esac
  answer "$1" "$DATA/general/sentences.tsv" --precision int8 "${flags[@]}"
}

examples() {
  $PYTHON -c 'import random, sys; print(*random.Random(0).sample(list(sys.stdin), 20), sep="", end="")' \
    < experiments/sentences.txt | $RL generate --input - --json > "$OUT/examples.jsonl"
}

augmentation() { $PYTHON -m experiments.augmentation "$DATA" "$RUNS" > "$OUT/augmentation.json"; }

spans() { $PYTHON -m experiments.spans "$DATA" > "$OUT/spans.json"; }

# It is timed, so the machine must be idle.
rewriting() { $PYTHON -m benchmarks.rewriting "$DATA" > "$OUT/rewriting.json"; }

for part in "$@"; do $part; done
