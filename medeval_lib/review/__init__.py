"""What a score is worth: intervals, rescoring beside a paper, and verdicts."""
