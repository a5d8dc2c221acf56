#!/usr/bin/env bash
# Trains the models behind the docs' figures into runs/. A finished model is not trained again, and
# an interrupted one goes on. The built-in recipes' figures come from the studies in accuracy/.
#
#   benchmarks/rebuild.sh DATA [NAME...]
#
# DATA holds the folders vi-niivtb, vi-ud, id-icon and ro-rrt that docs/accuracy.md describes.
set -euo pipefail
data=$(realpath "${1:?usage: benchmarks/rebuild.sh DATA [NAME...]}")
shift
cd "$(dirname "$0")/.."

minilm=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
vi=("$data/vi-niivtb/train.mrg" --dev "$data/vi-niivtb/dev.mrg" --scheme niivtb)
ro=("$data/ro-rrt/train.tsv" --dev "$data/ro-rrt/dev.tsv" --scheme multext)
plain=(--recipe benchmarks/plain.toml)

build() {
  local name=$1
  train() { ramura train "$@" --out "runs/$name" --resume; }
  case $name in
    vi-plain) train "${vi[@]}" "${plain[@]}" ;;
    vi-tran2020) train "${vi[@]}" --recipe tran2020 --encoder $minilm --set batch_size=32 --epochs 10 ;;
    vi-student)
      build vi-words
      ramura distil runs/vi-words "${vi[@]:0:3}" --epochs 6 --set function_loss_weight=0 \
        --out "runs/$name" --resume
      ;;
    vi-ud) train "$data"/vi-ud/*-train.conllu --dev "$data"/vi-ud/*-dev.conllu "${plain[@]}" ;;
    ro-ud) train "$data/ro-rrt/ro_rrt-ud-dev.conllu" "${plain[@]}" --epochs 6 ;;
    vi-words) train "${vi[@]}" "${plain[@]}" --set segment_words=0 ;;
    ro-ion2024) train "${ro[@]}" --recipe ion2024 --encoder $minilm ;;
    ro-small-bert)
      ramura pretrain "$data/ro-rrt/train.tsv" --from columns --scheme multext --vocabulary 8000 \
        --set layers=2 --set width=384 --set heads=6 --set batch_pieces=1024 --epochs 3 \
        --out "runs/$name" --resume
      ;;
    ro-study)
      build ro-ion2024
      build ro-small-bert
      # The study's MiniLM run is the model just built.
      mkdir -p runs/ro-study/rrt/minilm/seed-1
      ln -sfn ../../../../ro-ion2024 runs/ro-study/rrt/minilm/seed-1/model
      ramura study benchmarks/romanian.toml --data "$data" --out runs/ro-study
      ;;
    letters-*)
      train "${ro[@]}" --recipe fast --epochs 1 --set encoder_layers=4 \
        --set segment_words=0 --set "letter_width=${name#letters-}"
      ;;
    choice-*-*)
      IFS=- read -r _ context loss <<<"$name"
      train "${vi[@]}" "${plain[@]}" --epochs 3 --set "context=$context" --set "span_loss=$loss" \
        --set segment_words=0
      ;;
    *) echo "no model named $name" >&2; exit 2 ;;
  esac
}

if [ $# -eq 0 ]; then
  set -- vi-plain vi-ud ro-ud vi-student vi-tran2020 ro-study letters-{0,32} \
    choice-lstm-{cross_entropy,treecrf,margin} choice-none-cross_entropy
fi
for name; do build "$name"; done
