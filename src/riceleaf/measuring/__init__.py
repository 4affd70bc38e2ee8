"""`measure`: how much of each leaf is diseased."""
