"""Tells which disease a rice leaf has from a photo, and says when it is not sure."""
