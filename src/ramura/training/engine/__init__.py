"""The training loop with its optimizer and checkpoints, whatever it trains."""
