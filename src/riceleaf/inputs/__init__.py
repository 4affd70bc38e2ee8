"""From folders, tables, exports and ZIPs to observations."""
