"""A run of training: its epochs and checkpoints, its workers and their schedule, the samplers, and MPI."""
