"""JSON and YAML files: buildings and policies."""
