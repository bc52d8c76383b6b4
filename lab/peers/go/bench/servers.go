package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"
)

const (
	bufferSize = 1024
	stallMark  = '!'
	stallTime  = 100 * time.Millisecond
)

func listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	fmt.Println("listening on", listener.Addr())
	return listener
}

func serve(stall func()) {
	listener := listen()
	for {
		conn, err := listener.Accept()
		check(err)
		go echo(conn, stall)
	}
}

// Go sets TCP_NODELAY by itself.
func echo(conn net.Conn, stall func()) {
	defer conn.Close()
	buffer := make([]byte, bufferSize)
	for {
		count, err := conn.Read(buffer)
		if err != nil {
			return
		}
		if _, err := conn.Write(buffer[:count]); err != nil {
			return
		}
		if buffer[0] == stallMark {
			stall()
		}
	}
}

func spin() {
	for start := time.Now(); time.Since(start) < stallTime; {
		crunch(10_000)
	}
}

// A select on nothing is a sleep in the kernel. One of the runtime's signals may cut it short.
func block() {
	for end := time.Now().Add(stallTime); time.Now().Before(end); {
		left := syscall.NsecToTimeval(int64(time.Until(end)))
		syscall.Select(0, nil, nil, nil, &left)
	}
}

func serveHTTP() {
	page := func(response http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/" {
			http.NotFound(response, request)
			return
		}
		response.Header().Set("Content-Type", "text/plain; charset=utf-8")
		io.WriteString(response, "Hello, world!\n")
	}
	server := http.Server{Handler: http.HandlerFunc(page), ReadHeaderTimeout: 10 * time.Second}
	check(server.Serve(listen()))
}
