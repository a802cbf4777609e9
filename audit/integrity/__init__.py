"""Signing, verifying, replaying and handing over a record."""
