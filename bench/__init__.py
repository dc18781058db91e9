"""Speed and memory, as ratios within one run against an instant model."""
