"""What every package needs: errors, atomic files, settings, logging and results."""
