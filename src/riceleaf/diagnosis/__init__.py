"""`diagnose`: from a photo to a verdict, and the questions that settle it."""
