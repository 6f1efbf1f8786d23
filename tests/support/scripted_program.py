"""A GTP program that answers `genmove` from its arguments, and then passes."""

import sys
import time

script = sys.argv[1:]
dead = " ".join(word[5:] for word in script if word.startswith("dead="))
name = " ".join(word[5:] for word in script if word.startswith("name="))
moves = [word for word in script if "=" not in word]
for line in sys.stdin:
    command, reply = line.split()[0], "= "
    if f"refuse={command}" in script:
        reply = "? no\x1b[2J"
    elif command == "name":
        reply += name
    elif command == "final_status_list":
        reply += dead
    elif command == "genmove":
        move = moves.pop(0) if moves else "pass"
        if move == "crash":
            sys.exit("out of ideas")
        if move == "hang":
            time.sleep(600)
        if move == "dawdle":
            time.sleep(1.1)
            move = "pass"
        while move == "work" and time.process_time() < 0.5:
            pass
        reply = "hello" if move == "babble" else reply + move.replace("work", "pass")
    print(reply, end="\n\n", flush=True)
    if command == "quit":
        break
