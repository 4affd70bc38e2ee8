"""`label`: from a pile of photos to labels, and to a model adapted to them."""
