"""The formats of earlier releases, frozen: nothing here follows the code."""
