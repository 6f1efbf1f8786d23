"""The browser: `state` holds the game, `engine_thread` searches it, `server` speaks to `page`."""
