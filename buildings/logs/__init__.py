"""Sensors, their maps and their logs."""
