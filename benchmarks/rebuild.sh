#!/usr/bin/env bash
# Trains the models that the docs' figures name, into runs/. A finished model is not trained again,
# and an interrupted one goes on.
#
#   benchmarks/rebuild.sh DATA NAME...
#
# DATA holds the folders that docs/accuracy.md describes.
set -euo pipefail
data=$(realpath "${1:?usage: benchmarks/rebuild.sh DATA NAME...}")
shift
cd "$(dirname "$0")/.."

minilm=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
vi=("$data/vi-niivtb/train.mrg" --dev "$data/vi-niivtb/dev.mrg" --scheme niivtb)
ro=("$data/ro-rrt/train.tsv" --dev "$data/ro-rrt/dev.tsv" --scheme multext)
fr=("$data"/fr-sequoia/*-train.* --dev "$data"/fr-sequoia/*-dev.*)
vi_ud=("$data"/vi-ud/*-train.conllu --dev "$data"/vi-ud/*-dev.conllu)
id=("$data/id-icon/train.txt" --dev "$data/id-icon/dev.txt")
# The older segmenter, and no lemmas.
older=(--set segmenter_layers=0 --set segment_variations=0 --set segment_words=10000 --set lemma_loss_weight=0)
# An LSTM as wide as the encoder.
wide=(--set lstm_width=0)

for name; do
  train() { ramura train "$@" --out "runs/$name" --resume; }
  # student TEACHER N ...: it learns from one line in N of the text.
  student() {
    benchmarks/rebuild.sh "$data" "$1"
    gzip -dc "$data/text/vi.txt.gz" | awk "NR % $2 == 0" > "runs/$name.txt"
    train "${vi[@]}" --recipe distilled --teacher "runs/$1" --text "runs/$name.txt" "${@:3}"
  }
  trial() { student vi-balanced-seed2 33 --epochs 3 "$@"; }
  case $name in
    vi-fast) train "${vi[@]}" --recipe fast ;;
    vi-balanced) train "${vi[@]}" --recipe balanced ;;
    vi-balanced-seed2) train "${vi[@]}" --recipe balanced --seed 2 ;;
    vi-balanced-short) train "${vi[@]}" --recipe balanced --epochs 3 ;;
    vi-balanced-wide) train "${vi[@]}" --recipe balanced "${wide[@]}" ;;
    vi-distilled) train "${vi[@]}" --recipe distilled --text "$data/text/vi.txt.gz" ;;
    vi-distilled-dropout) train "${vi[@]}" --recipe distilled --text "$data/text/vi.txt.gz" --set no_dropout_ratio=0 ;;
    vi-distilled-sixth) student vi-balanced 6 --epochs 6 ;;
    trial-predicted) trial ;;
    trial-soft) trial --set targets=soft ;;
    trial-hidden) trial --set targets=soft --set hidden_loss_weight=20 ;;
    trial-shallow) trial --set encoder_layers=4 ;;
    trial-deep) trial --set encoder_layers=12 ;;
    vi-default) train "${vi[@]}" --recipe default ;;
    vi-large) train "${vi[@]}" --recipe large ;;
    id-fast) train "${id[@]}" --scheme penn --recipe fast --epochs 8 "${older[@]}" ;;
    id-default) train "${id[@]}" --scheme icon --recipe default ;;
    id-large) train "${id[@]}" --scheme icon --recipe large --epochs 3 ;;
    ro-fast) train "${ro[@]}" --recipe fast --epochs 5 "${older[@]}" ;;
    ro-balanced) train "${ro[@]}" --recipe balanced ;;
    ro-default) train "${ro[@]}" --recipe default --epochs 1 "${older[@]}" ;;
    fr-fast) train "${fr[@]}" --recipe fast --epochs 3 ;;
    fr-balanced) train "${fr[@]}" --recipe balanced ;;
    fr-default) train "${fr[@]}" --recipe default --epochs 8 ;;
    vi-ud) train "${vi_ud[@]}" --recipe balanced "${wide[@]}" ;;
    vi-ud-default) train "${vi_ud[@]}" --recipe default --epochs 5 ;;
    ro-ud) train "$data/ro-rrt/ro_rrt-ud-dev.conllu" --recipe fast --tasks segmentation,tagging --epochs 6 ;;
    vi-tran2020-large)
      train "${vi[@]}" --recipe tran2020 --encoder FacebookAI/xlm-roberta-large --set batch_size=32 --epochs 1
      ;;
    ro-ion2024) train "${ro[@]}" --recipe ion2024 --encoder $minilm ;;
    ro-small-bert)
      ramura pretrain "$data/ro-rrt/train.tsv" --from columns --scheme multext --vocabulary 8000 \
        --set layers=2 --set width=384 --set heads=6 --set batch_pieces=1024 --epochs 3 \
        --out "runs/$name" --resume
      ;;
    *) echo "no model named $name" >&2; exit 2 ;;
  esac
done
