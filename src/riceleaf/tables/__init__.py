"""Text files and workbooks in, and one `Table` out: as CSV, JSON, HTML or LaTeX."""
