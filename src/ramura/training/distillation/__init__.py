"""Training a small student model on a teacher's predictions."""
