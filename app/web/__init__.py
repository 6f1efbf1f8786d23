"""The browser: `table` holds the game, `thinker` searches it, `server` speaks to `page`."""
