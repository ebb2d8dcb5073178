"""Training: recipes, the trainer and the output folder."""
