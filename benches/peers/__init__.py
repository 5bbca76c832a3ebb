"""Gray-Scott as people write it without feedkill: 5-point stencil, periodic, float32."""
