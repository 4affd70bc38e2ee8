"""`audit`: what a set of photos is worth, with or without labels."""
