"""What every report shares: the page, and charts as SVG."""
