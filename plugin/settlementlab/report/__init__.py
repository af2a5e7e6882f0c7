"""Documents, charts, maps and styles, and their writers."""
