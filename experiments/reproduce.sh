#!/usr/bin/env bash
# The commands behind results/. Each part resumes where it stopped.
#
#   DATA=corpora RUNS=runs experiments/reproduce.sh quora senthil_1 compare_dpil ...
set -euo pipefail
DATA=${DATA:-../shared/data} RUNS=${RUNS:-runs} OUT=${OUT:-results}
PYTHON=${PYTHON:-.venv/bin/python} RL=${RL:-.venv/bin/paraphrase-rl}
TAMIL_TEST=$DATA/dpil/tamil-task1-test-half.tsv HINDI_TEST=$DATA/dpil/hindi-task1-test.tsv
VECTORS=--vectors=$DATA/glove/glove.6B.50d.10k.zip

dpil() { echo "--config.data.train=$DATA/dpil/dpil-$1-train-Task$2.xml"; }

# score RESULT RUN FILE [FLAG...]. An empty FILE is the run's held-out fold.
score() {
  mkdir -p "$(dirname "$OUT/$1")"
  local json
  json=$($RL evaluate --model "$RUNS/$2" ${3:+--data "$3"} --json "${@:4}")
  echo "$json" > "$OUT/$1.json"
}

# study_in FOLDER RESULT FLAG... Studies in one folder share their runs.
study_in() {
  mkdir -p "$(dirname "$OUT/$2")"
  $RL study --workdir="$RUNS/$1" "${@:3}"
  cp "$RUNS/$1/study.json" "$OUT/$2.json"
}

# study RESULT FLAG...
study() { study_in "$1" "$@"; }

# detector NAME CORPUS TEST_FILE FLAG...
detector() {
  $RL train --workdir="$RUNS/$1_$2" "${@:4}"
  score "detection/$1.$2" "$1_$2" "$3"
}

quora() {
  $RL train --config=quora:pnet_all --config.data.dir="$DATA/quora" --workdir="$RUNS/quora_pnet_all"
  for set in test test-unseen; do
    score "quora/pnet_all.$set" quora_pnet_all "$DATA/quora/$set.tsv" "$VECTORS"
    # The end of pre-training is the pnet row.
    score "quora/pnet.$set" quora_pnet_all "$DATA/quora/$set.tsv" "$VECTORS" --step=11610
  done
}

best() {
  $RL train --config=quora:best --config.data.dir="$DATA/quora" --config.data.more="$DATA/qqp/train.tsv" \
    --workdir="$RUNS/quora_best"
  $RL export --model "$RUNS/quora_best" --dtype float16 --out "$RUNS/english-generator"
}

# The figures are the export's, which is english-generator.
best_scores() {
  for set in test test-unseen; do
    local flags=("$DATA/quora/$set.tsv" "$VECTORS")
    score "quora/best.$set" english-generator "${flags[@]}"
    score "quora/best-guarded.$set" english-generator "${flags[@]}" --decode guarded
    $RL audit "$RUNS/quora_best/train_pairs.json.gz" "${flags[0]}" --json > "$OUT/quora/best-audit.$set.json"
  done
}

bart() {
  $RL train --config=quora:bart --config.data.dir="$DATA/quora" --config.dtype=bfloat16 --workdir="$RUNS/quora_bart"
}

bart_scores() {
  for set in test-unseen test; do
    local json
    json=$($PYTHON -m experiments.question_marks "$RUNS/quora_bart" "$DATA/quora/$set.tsv" "${VECTORS#*=}")
    echo "$json" > "$OUT/quora/bart.$set.json"
  done
}

ablate_decoding() {
  $PYTHON -m experiments.decoding_study english-generator "$DATA/quora/valid.tsv" "$OUT/ablations/decoding.json"
}

examples() {
  $PYTHON -c 'import random, sys; print(*random.Random(0).sample(list(sys.stdin), 20), sep="", end="")' \
    < experiments/questions.txt | $RL generate --model english-generator --input - --json > "$OUT/examples.jsonl"
}

mining() { $PYTHON -m benchmarks.mining --quick --data "$DATA" --out "$OUT/mining.json"; }

# ablate STUDY
ablate() {
  local valid=$DATA/quora/valid.tsv unseen=$RUNS/valid-unseen.tsv
  $PYTHON -m experiments.unseen_pairs "$unseen" "$valid" "$DATA/quora/train.tsv" "$DATA/qqp/train.tsv"
  DATA=$DATA study_in ablations "ablations/$1" --config="experiments/ablations.py:$1" \
    --config.study.tests="$valid,$unseen" --no-meteor "${@:2}"
}

ablate_pretraining() { ablate pretraining; }

ablate_rl() { ablate rl --config.rl.init_from="$RUNS/ablations/small/seed0"; }

# liu RESULT CORPUS FLAG...
liu() {
  study_in "papers/$2" "papers/$1" --config="$2:table" --config.data.dir="$DATA/$2" "$VECTORS" \
    --config.study.tests="$DATA/$2/test-unseen.tsv" --config.train.epochs=5 --config.rl.steps=1000 "${@:3}"
}

# liu_table CORPUS
liu_table() {
  liu "$1" "$1"
  $PYTHON -m experiments.rl_log "$RUNS/papers/$1" > "$OUT/papers/$1-log.json"
  $PYTHON -m experiments.bleu_parts "$RUNS/papers/$1" > "$OUT/papers/$1-bleu.json"
}

liu_quora() { liu_table quora; }

liu_twitter() { liu_table twitter; }

liu_weights() {
  liu quora-weights quora --config.study.baseline=no_reward \
    --config.study.variants=pnet,no_reward,pnet_rouge_ref,pnet_rouge_ori,pnet_all,fixed_weights
  $PYTHON -m experiments.rl_log "$RUNS/papers/quora" > "$OUT/papers/quora-weights-log.json"
}

liu_seeds() {
  liu quora-seeds quora --config.study.variants=pnet_all,fixed_weights --config.study.baseline=fixed_weights \
    --config.study.seeds=0,1,2 --config.study.reseed=rl
}

senthil_1() {
  study papers/tamil-1 --config=dpil:table3,adam "$(dpil Tamil 1)" --config.data.test="$TAMIL_TEST"
}

senthil_2() { study papers/tamil-2 --config=dpil:table4,adam "$(dpil Tamil 2)"; }

senthil_sgd() {
  $RL train --config=dpil:gnmt3_nb "$(dpil Tamil 1)" --config.data.folds=5 --config.train.steps=1500 \
    --workdir="$RUNS/tamil-1-sgd"
  score papers/tamil-1-sgd.fold0 tamil-1-sgd ""
  score papers/tamil-1-sgd.test tamil-1-sgd "$TAMIL_TEST"
}

compare_dpil() {
  for task in 1 2; do
    for language in Tamil Malayalam Hindi Punjabi; do
      study "dpil/compare.$language-$task" --config=dpil:compare "$(dpil $language $task)"
    done
  done
  detector compare tamil "$TAMIL_TEST" --config=dpil:compare "$(dpil Tamil 1)"
  detector compare hindi "$HINDI_TEST" --config=dpil:compare "$(dpil Hindi 1)"
}

compare_english() {
  detector compare qqp "$DATA/qqp/test.tsv" --config=qqp:compare --config.data.dir="$DATA/qqp"
  score detection/compare.paws compare_qqp "$DATA/paws/test.tsv"
  detector compare mrpc "$DATA/mrpc/msr_paraphrase_test.txt" --config=mrpc:compare --config.data.dir="$DATA/mrpc"
}

pretrained_tamil() {
  detector pretrained tamil "$TAMIL_TEST" --config=dpil:pretrained "$(dpil Tamil 1)"
  score detection/pretrained.tamil-valid pretrained_tamil "$RUNS/pretrained_tamil/valid_pairs.json.gz"
}

minilm_tamil() {
  detector minilm tamil "$TAMIL_TEST" --config=dpil:pretrained "$(dpil Tamil 1)" \
    --config.model.encoder=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 \
    --config.train.learning_rate=1e-4 --config.train.epochs=3 --config.text.max_length=160 \
    --config.text.buckets=48,64,80,104
  score detection/minilm.tamil-valid minilm_tamil "$RUNS/minilm_tamil/valid_pairs.json.gz"
}

pretrained_hindi() {
  detector pretrained hindi "$HINDI_TEST" --config=dpil:pretrained "$(dpil Hindi 1)"
}

pretrained_mrpc() {
  detector pretrained mrpc "$DATA/mrpc/msr_paraphrase_test.txt" --config=mrpc:pretrained --config.data.dir="$DATA/mrpc"
}

pretrained_qqp() {
  detector pretrained qqp "$DATA/qqp/test.tsv" --config=qqp:pretrained --config.data.dir="$DATA/qqp"
  score detection/pretrained.paws pretrained_qqp "$DATA/paws/test.tsv"
}

for part in "$@"; do "$part"; done
