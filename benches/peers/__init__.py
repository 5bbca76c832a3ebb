"""The models as people step them without feedkill: forward Euler, 5-point stencil, periodic."""
