#!/usr/bin/env bash
# The part of prove.sh that runs inside the clean root.
set -euo pipefail
trap 'echo "The proof failed at line $LINENO." >&2' ERR
cd
[ "$(id -u)" != 0 ]
[ -z "$(compgen -c python || true)" ]
[ "$(wc -l </proc/net/route)" -le 1 ]

trident doctor
printf 'id;post\n1;I wish I was dead.\n2;The bus was late again.\n' >posts.csv
trident score posts.csv -o scored.parquet
TRIDENT_PASSPHRASE="only for the proof" trident import proof.trident scored.parquet
TRIDENT_PASSPHRASE="only for the proof" trident export proof.trident -o queue.xlsx
trident convert queue.xlsx -o queue.jsonl
grep -q '"id":"1".*"level":"Ideation"' queue.jsonl

export DISPLAY=:7
Xvfb "$DISPLAY" -screen 0 1366x768x24 -nolisten tcp 2>/dev/null &
timeout 30 sh -c 'until xdotool getmouselocation >/dev/null 2>&1; do sleep 0.1; done'
shown() { timeout 60 sh -c "until xdotool search --onlyvisible --name '$1'; do sleep 0.05; done" | tail -n 1; }

started=$(date +%s%3N)
trident-review --demo &
app=$!
shown 'TRIDENT Review' >/dev/null
appeared=$(($(date +%s%3N) - started))
window=$(shown '^Demo')
echo "The window appeared after $appeared ms, and the scored demo after $(($(date +%s%3N) - started)) ms."
xdotool windowfocus --sync "$window"
sleep 1
xdotool key --delay 300 2 Return ctrl+q
timeout 30 tail --pid="$app" -f /dev/null
wait "$app"
trident export .local/share/trident-review/Demo.trident -o demo.csv --labels "Demo reviewer"
grep -q '"Ideation".*"Demo reviewer"' demo.csv
[ ! -e .local/state/trident-review/log/errors.log ]
[ "$appeared" -le 3000 ]
echo "The proof passed."
