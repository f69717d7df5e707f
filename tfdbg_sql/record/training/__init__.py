"""Notes what a training run is made of, in the user's terms: layers, losses, updates, settings."""
