"""Speed and memory measurements. `make bench` runs them; docs/performance.md has the figures."""
