package browser

import (
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// A blocker is a proxy that passes nothing on. Every request for another origin is
// sent to it, from whichever frame, worker or socket, so none can be missed.
type blocker struct {
	url    string
	server *http.Server

	mu      sync.Mutex
	refused []string
}

func newBlocker() (*blocker, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w := &blocker{url: "http://" + listener.Addr().String()}
	w.server = &http.Server{Handler: w, ReadHeaderTimeout: time.Minute}
	go func() { _ = w.server.Serve(listener) }() // until it is closed
	return w, nil
}

func (w *blocker) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.refused, r.RequestURI) {
		w.refused = append(w.refused, r.RequestURI)
	}
	panic(http.ErrAbortHandler) // which hangs up: the page sees a network that is down
}

func (w *blocker) list() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.refused)
}

func (w *blocker) close() { _ = w.server.Close() }
