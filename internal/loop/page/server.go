package page

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"ratchet/internal/jsonx"
	"ratchet/internal/loop/report"
)

const (
	poll  = 250 * time.Millisecond // how often a stream looks for changes
	stale = 10 * time.Second       // how often it redraws anyway, since deadlines pass
)

// A Source gives the server a run that may still change.
type Source struct {
	Stamp func() string // is cheap, and changes when the run does
	View  func() report.Run
}

// A Server serves the live page, its stream of events and the pictures that it
// names. It never serves a file from disk.
type Server struct {
	// Path is the page's, and cannot be guessed: a run's children can reach loopback too.
	Path string

	source Source
	mu     sync.Mutex
	last   *drawing
}

// A drawing is the page at one moment.
type drawing struct {
	stamp    string
	time     time.Time
	html     []byte
	pictures map[string][]byte
	err      error
}

// NewServer returns a server with a new path.
func NewServer(source Source) *Server {
	return &Server{Path: "/" + strings.ToLower(rand.Text()) + "/", source: source}
}

// Serve answers requests until the context ends, and then returns nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) drawing() *drawing {
	s.mu.Lock()
	defer s.mu.Unlock()
	stamp := s.source.Stamp()
	if s.last == nil || s.last.stamp != stamp || time.Since(s.last.time) > stale {
		d := &drawing{stamp: stamp, time: time.Now(), pictures: map[string][]byte{}}
		pictures := &album{room: liveImages, named: d.pictures}
		d.html, d.err = render(newView(s.source.View(), pictures))
		s.last = d
	}
	return s.last
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	cut := min(len(r.URL.Path), len(s.Path))
	// Any port will do, as a tunnel may have another.
	switch host := (&url.URL{Host: strings.ToLower(r.Host)}).Hostname(); {
	case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host):
		http.Error(w, "That host is not this machine. Use the address that `ratchet watch` printed.",
			http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		h.Set("Allow", "GET, HEAD")
		http.Error(w, "The page can only be read.", http.StatusMethodNotAllowed)
	case subtle.ConstantTimeCompare([]byte(r.URL.Path[:cut]), []byte(s.Path)) == 0:
		notFound(w)
	default:
		s.answer(w, r, r.URL.Path[cut:])
	}
}

func notFound(w http.ResponseWriter) {
	http.Error(w, "There is nothing here. Open the whole address that `ratchet watch` printed.",
		http.StatusNotFound)
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, name string) {
	switch d := s.drawing(); {
	case d.err != nil:
		http.Error(w, "The page could not be drawn: "+d.err.Error(), http.StatusInternalServerError)
	case name == "":
		w.Header().Set("Content-Security-Policy", policy(true)+"; frame-ancestors 'none'")
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(d.html) // the reader may have left
	case name == "events":
		s.stream(w, r)
	case d.pictures[name] != nil:
		w.Header().Set("Content-Type", "image/png")
		_, _ = w.Write(d.pictures[name])
	default:
		notFound(w)
	}
}

// stream sends the page's title and body, as a JSON string, at once and whenever they change.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	var sent []byte
	for r.Method == http.MethodGet {
		if d := s.drawing(); d.err == nil && !bytes.Equal(d.html, sent) {
			sent = d.html
			// Leave out the style, or the browser would check it against the policy again.
			update := strings.Replace(string(sent), "<style>"+style+"</style>", "", 1)
			_, err := fmt.Fprintf(w, "data: %s\n\n", bytes.TrimSpace(jsonx.EncodeLine(update)))
			if err != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(poll):
		}
	}
}
