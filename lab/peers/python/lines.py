"""The chapters' line server, in Python's asyncio."""

import argparse
import asyncio
import contextlib
import re
import time

MAX_LINE = (64 << 10) + len("\r\n")
MAX_MILLIS = 10_000
VERB = re.compile(rb"\s*(sleep|block|spin)\s+(\d+)\s*", re.IGNORECASE)


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        try:
            while line := await reader.readline():
                writer.write(await answer(line))
                await writer.drain()
        except ValueError:
            writer.write(b"error: a line may have at most %d bytes\n" % MAX_LINE)


async def answer(line: bytes) -> bytes:
    if not (words := VERB.fullmatch(line)):
        return line
    seconds = float(words[2]) / 1000
    if seconds > MAX_MILLIS / 1000:
        return b"error: MS may be at most %d\n" % MAX_MILLIS
    match words[1].lower():
        case b"sleep":
            await asyncio.sleep(seconds)
        case b"block":
            await asyncio.to_thread(time.sleep, seconds)
        case b"spin":
            end = time.thread_time() + seconds
            while time.thread_time() < end:
                pass
    return line


async def main(addr: str) -> None:
    host, _, port = addr.rpartition(":")
    # asyncio's limit leaves out the newline.
    server = await asyncio.start_server(serve, host, int(port), limit=MAX_LINE - 1)
    host, port = server.sockets[0].getsockname()[:2]
    print(f"listening on {host}:{port}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--addr", default="127.0.0.1:7878")
    asyncio.run(main(parser.parse_args().addr))
