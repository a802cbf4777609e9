"""The checks other than theorems. Each `check_*` function gives a `CheckOutcome` or raises a `Violation`."""
