"""Settings, samplers, weights and threads around the kernel."""
