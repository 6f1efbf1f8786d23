"""The browser: a `study` holds a game, `engine_thread` searches it, `server` speaks to `page`."""
