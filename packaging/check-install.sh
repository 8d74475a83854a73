#!/usr/bin/env bash
# Installs the committed code outside the checkout, as a wheel and from git, and uses each install.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
python3 -m venv env
env/bin/pip wheel -q --no-deps "$root"
echo '{"text": "I wish I was dead."}' >posts.jsonl

for source in trident_review-*.whl "git+file://$root"; do
  env/bin/pip uninstall -qy trident-review 2>/dev/null
  env/bin/pip install -q "$source"
  [ -z "$(env/bin/pip freeze | grep -i '^torch' || true)" ]
  env/bin/trident score posts.jsonl -o scored.jsonl
  grep -q '"level":"Ideation"' scored.jsonl
  rm -rf home
  # The window stays open, so the time limit is what ends it.
  status=0
  env -i HOME="$scratch/home" QT_QPA_PLATFORM=offscreen timeout 20 env/bin/trident-review --demo || status=$?
  [ "$status" = 124 ]
  [ -z "$(find home -name errors.log)" ]
  [ -n "$(find home -name Demo.trident)" ]
  echo "Works: $source"
done
