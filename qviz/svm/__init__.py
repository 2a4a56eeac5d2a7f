"""Support-vector models trained by annealing."""
