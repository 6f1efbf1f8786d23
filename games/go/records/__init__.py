"""Games as SGF files."""
