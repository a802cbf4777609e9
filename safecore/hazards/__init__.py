"""From readings and operators' actions to the places that are closed."""
