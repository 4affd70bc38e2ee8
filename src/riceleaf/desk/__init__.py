"""The desk: a season's photos and jobs, behind one local page."""
