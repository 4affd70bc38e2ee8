"""`survey`: how much disease, where and when."""
