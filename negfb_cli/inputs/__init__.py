"""What a network is shown: sources, mixing, noise and preprocessing."""
