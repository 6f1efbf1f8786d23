"""The Go Text Protocol, as an engine (`server`, `commands`) and as a controller (`client`)."""
