"""Where predictions go wrong: the analyses, their reports, and studies of many runs."""
