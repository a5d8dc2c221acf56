"""From words to the sub-word pieces, windows and batches that an encoder takes."""
