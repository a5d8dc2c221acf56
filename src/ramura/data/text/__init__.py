"""Running text: lines, passages, and the spaces between words."""
