"""The parts of `bundled_model.py`: its photos, its folds, and what is measured on them."""
