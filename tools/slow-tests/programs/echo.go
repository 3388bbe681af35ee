// An echo server in Go, or with an address a client of one.
package main

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"log"
	"net"
	"os"
	"time"
)

const port = ":7777"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func serve() {
	socket := must(net.ListenPacket("udp", port))
	for {
		// Large enough to keep the collector busy.
		data := make([]byte, 1<<16)
		if length, from, err := socket.ReadFrom(data); err == nil {
			go func() { must(socket.WriteTo(data[:length], from)) }()
		}
	}
}

func main() {
	if len(os.Args) < 2 {
		serve()
	}
	socket, start := must(net.Dial("udp", os.Args[1]+port)), time.Now()
	go func() {
		for range time.Tick(time.Second / 60) {
			ping := binary.BigEndian.AppendUint64(nil, uint64(time.Since(start)))
			// A map's order is random too.
			for key := range map[byte]bool{1: true, 2: true, 3: true} {
				ping = append(ping, key, 0)
				must(rand.Read(ping[len(ping)-1:]))
			}
			must(socket.Write(ping))
		}
	}()
	for data := make([]byte, 64); ; {
		must(socket.Read(data))
		rtt := time.Since(start) - time.Duration(binary.BigEndian.Uint64(data))
		fmt.Printf("@waylay {\"count\": {\"echoes\": 1}, \"sample\": {\"rtt_ms\": %d}}\n", rtt.Milliseconds())
	}
}
