"""`export`: a model for another runtime."""
