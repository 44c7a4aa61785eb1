"""What a run hands to other people."""
