"""What riceleaf knows about rice diseases: their names, and the guide."""
