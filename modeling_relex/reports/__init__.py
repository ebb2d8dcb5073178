"""What people look at: the data check, score tables and the page."""
