"""Drives `kv` with Redis's own clients, beside `redis-server`. Usage: clients.py PATH-TO-KV"""

import socket
import subprocess
import sys
import tempfile
import time
import unittest
from itertools import product

import redis

KV = sys.argv.pop(1)

# Each is sent to both servers, in order. A number is a pause, in seconds.
SCRIPT = [
    "PING", "ping hello", "PING a b", "ECHO hi", "ECHO",
    "GET k", "SET k v", "GET k", "SET k", "SET k v EX", "SET k v EX 0", "SET k v PX x",
    "SET k v EX 9223372036854775807", "SET k v EX 1 PX 1", "SET k v NX XX", "SET k v nonsense",
    "SET k w NX", "SET k w XX", "SET new w XX", "GET k", "DEL k k new", "DEL",
    "INCR n", "INCRBY n -5", "GET n", "INCRBY n 1.5", "SET n 007", "INCR n", "SET n +1", "INCR n",
    "SET n 9223372036854775807", "INCR n",
    "SET short 1 PX 300", "INCR short", "SET long v ex 1000", "SET kept v PX 300", "SET kept w",
    0.6, "GET short", "DEL short", "GET long", "GET kept",
    "LPUSH l a b c", "LPUSH l", "GET l", "INCR l", "LPUSH long a", "BLPOP long 1",
    "BLPOP none l 1", "BLPOP l 0", "BLPOP l 0.5", "DEL l", "BLPOP l 0.01", "BLPOP l -1",
    "BLPOP l soon", "BLPOP 1", "LPUSH l a", "SET l text", "GET l",
    "PUBLISH t hello", "PUBLISH t", "UNSUBSCRIBE", "SUBSCRIBE", "SUBSCRIBE t u t", "PING", "PING x",
    "UNSUBSCRIBE t v", "UNSUBSCRIBE", "PING", "QUIT",
]  # fmt: skip

# Each is sent to both servers as it is, on a connection of its own, with a line after it.
RAW = [
    b"", b" \t ", b"*0", b"*-1", b"*+1", b"*01", b"*-0", b"*", b"*1\r\nPING", b"*1\r\n$04",
    b"*1\r\n$+4", b"*1\r\n$-1", b"nonsense", b"NonSense a 'b c'", b'"a\\r\\nb"', b'""',
    b"x" * 200 + b" " + b"y" * 100 + b" " + b"z" * 100 + b" more",
    b'SET a "hello world"\r\nGET a', rb'ECHO "\x41\xfF\x4\xZZ\x+1\n\r\t\b\a\q\\\""',
    rb"ECHO 'it\'s \n \\ \x41'", b'"ECHO" \'a "b"\'',
    b"POST / HTTP/1.1", b"post", b"Host: here", b"hOsT: here", b"Host:here", b"'POST'", b"POSTS",
    b"*1\r\n$4\r\nPoSt", b"GET / HTTP/1.1\r\nHost: here", b"ECHO POST",
]  # fmt: skip
# And so is every short line of the characters that quoting cares about.
RAW += [b"ECHO " + bytes(line) for n in range(5) for line in product(b"a \"'\\\v\f\t", repeat=n)]


def start(test, *command):
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    test.addCleanup(server.communicate)
    test.addCleanup(server.terminate)
    return server


def transcript(connection):
    with connection:
        for line in SCRIPT:
            if isinstance(line, float):
                time.sleep(line)
                continue
            words = line.split()
            request = "".join(f"${len(word)}\r\n{word}\r\n" for word in words)
            connection.sendall(f"*{len(words)}\r\n{request}".encode())
        return connection.makefile("rb").read().decode().split("\r\n")


def answer(connection, request):
    with connection:
        connection.sendall(request + b"\r\nQUIT\r\n")
        return connection.makefile("rb").read()


class Clients(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        banner = start(self, KV, "--addr", "127.0.0.1:0").stdout.readline()
        self.port = int(banner.rsplit(":", 1)[1])
        self.client = redis.Redis("127.0.0.1", self.port, socket_timeout=30)
        self.addCleanup(self.client.close)

    def tool(self, name, *arguments, text=""):
        command = [name, "-h", "127.0.0.1", "-p", str(self.port), *arguments]
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, timeout=120, check=False
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def connect_to_kv(self):
        return socket.create_connection(("127.0.0.1", self.port), 30)

    def start_redis(self):
        """Returns a function that connects to it."""
        folder = self.enterContext(tempfile.TemporaryDirectory())
        settings = ["--port", "0", "--unixsocket", f"{folder}/s", "--dir", folder, "--save", ""]
        log = start(self, "redis-server", *settings).stdout
        self.assertTrue(any("ready to accept" in line.lower() for line in log))

        def connect():
            connection = socket.socket(socket.AF_UNIX)
            connection.settimeout(30)
            connection.connect(f"{folder}/s")
            return connection

        return connect

    def test_the_replies_are_redis_servers(self):
        connect_to_redis = self.start_redis()
        expected = transcript(connect_to_redis())
        self.assertGreater(len(expected), len(SCRIPT))
        self.assertEqual(transcript(self.connect_to_kv()), expected)

    def test_odd_requests_are_read_as_redis_server_reads_them(self):
        connect_to_redis = self.start_redis()
        for request in RAW:
            expected = answer(connect_to_redis(), request)
            self.assertEqual(answer(self.connect_to_kv(), request), expected, request)

    def test_python_pipelines_of_ten_thousand(self):
        values = [b"%04d" % number * 1000 for number in range(10_000)]
        # The client writes all of a pipeline before it reads any reply.
        batch = self.client.pipeline(transaction=False)
        for key, value in enumerate(values):
            batch.set(key, value).get(key)
        replies = batch.execute()
        self.assertEqual(replies[::2], [True] * len(values))
        self.assertTrue(replies[1::2] == values)
        for _ in values:
            batch.incr("n")
        self.assertEqual(batch.execute(), list(range(1, 10_001)))

    def test_redis_cli(self):
        self.assertEqual(self.tool("redis-cli", "set", "k", "two words"), "OK\n")
        self.assertEqual(self.tool("redis-cli", text="get k\nincr n\n"), "two words\n1\n")
        self.assertIn(
            "errors: 0, replies: 1000", self.tool("redis-cli", "--pipe", text="INCR n\n" * 1000)
        )

    def test_redis_benchmark(self):
        for depth in "1", "16":
            tests = "ping,set,get,incr,lpush"
            self.tool("redis-benchmark", "-q", "-n", "1600", "-c", "10", "-P", depth, "-t", tests)
        self.assertEqual(self.client.get("counter:__rand_int__"), b"3200")

    def test_python(self):
        every_byte = bytes(range(256)) * 4000
        self.client.set(b"\r\n", every_byte, ex=100)
        self.assertEqual(self.client.get(b"\r\n"), every_byte)
        with self.assertRaisesRegex(redis.ResponseError, "unknown command 'a  b'"):
            self.client.execute_command(b"a\r\nb")
        with self.client.pubsub() as news:
            news.subscribe("t")
            self.assertEqual(next(news.listen())["type"], "subscribe")
            self.assertEqual([self.client.publish("t", number) for number in range(50)], [1] * 50)
            self.assertEqual([int(next(news.listen())["data"]) for _ in range(50)], list(range(50)))


unittest.main()
