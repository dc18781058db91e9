"""What a review knows of earlier ones: their open findings, dismissals, replies and results to reuse."""
