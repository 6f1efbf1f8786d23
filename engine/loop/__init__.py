"""The one loop: the protocol, the driver and its dispatcher, pacing, and the inline pool."""
