"""The tick, on two back ends that agree bit for bit."""
