"""CSV and xlsx files, and the numbers and times in them."""
