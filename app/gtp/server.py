"""GTP's lexical rules: each line in gets one reply."""

import contextlib
import re
from typing import TextIO

from optimistree.app.common.standard_streams import protocol_streams
from optimistree.app.gtp.arguments import GtpError
from optimistree.app.gtp.channel import MAX_LINE, Channel
from optimistree.app.gtp.commands import Commands
from optimistree.app.gtp.options import GtpOptions

_IGNORED = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]|#.*", re.DOTALL)


def serve_standard_streams(options: GtpOptions) -> None:
    with protocol_streams() as (lines, replies):
        serve(options, lines, replies)


def serve(options: GtpOptions, lines: TextIO, replies: TextIO) -> None:
    """Answer commands until `quit` or the end of input."""
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(options.log.open("a", encoding="utf-8")) if options.log else None
        if options.save_games:
            options.save_games.mkdir(parents=True, exist_ok=True)
        channel = Channel(lines, replies, log)
        commands = Commands(options, channel, stack)
        for line in channel:
            if not (words := _IGNORED.sub("", line.text).split()):
                continue
            channel.begin(words.pop(0) if words[0].isascii() and words[0].isdigit() else "")
            try:
                if not line.whole and "#" not in line.text:
                    raise GtpError(f"the line is over {MAX_LINE} characters")
                channel.finish("=", commands.run(words))
            except GtpError as error:
                channel.finish("?", " ".join(str(error).split()))
            if commands.quitting:
                return
            commands.between_commands()
