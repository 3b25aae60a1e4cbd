#!/usr/bin/env bash
# Installs a wheel or a git URL into a clean environment outside the checkout, and uses it there.
#
#   .ci/check_install.sh dist/paraphrase_rl-0.1.0-py3-none-any.whl
#   .ci/check_install.sh "git+file://$PWD"
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd) scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
uv=${UV:-$root/.venv/bin/uv}
"$uv" venv --quiet --python "$(dirname "$uv")/python" "$scratch/env"
"$uv" pip install --quiet --python "$scratch/env" --constraints "$root/requirements.txt" "$1"
cd "$scratch"
PATH=$scratch/env/bin:$PATH
paraphrase-rl train --config=demo:tiny --workdir=run
paraphrase-rl generate --model run --decode greedy "How can I improve my English?" | grep .
paraphrase-rl generate --model english-generator "How can I improve my English?" | grep English
paraphrase-rl generate --json "Please cancel my subscription." | grep general-generator
paraphrase-rl detect "How can I learn to swim?" "How do I learn swimming?" | grep '^P'
echo "How do I reset my password?" > faq.txt
paraphrase-rl match --against faq.txt "I forgot my password" | grep reset
# A missing extra is named, with its install command.
(paraphrase-rl report run --out run.html 2>&1 || true) | grep -F "pip install '.[report]'"
