"""Labelled photos: finding them, grouping their copies, and splitting them."""
