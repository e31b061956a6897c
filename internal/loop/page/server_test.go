package page

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"ratchet/internal/files"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

// A watched is a simulated run that is being served. Play moves it on.
type watched struct {
	*Server
	url  string
	play func(func())
}

func watch(t *testing.T, w *sim.World) watched {
	var mu sync.Mutex
	s := NewServer(Source{
		Stamp: func() string {
			mu.Lock()
			defer mu.Unlock()
			return fmt.Sprint(len(w.Log.Lines))
		},
		View: func() report.Run {
			mu.Lock()
			defer mu.Unlock()
			g := viewOf(w)
			g.State, g.Capture = must(state.Fold(w.Log.Lines)), pictures
			return g
		},
	})
	server := httptest.NewServer(s)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return watched{s, server.URL + s.Path, func(do func()) {
		mu.Lock()
		defer mu.Unlock()
		do()
	}}
}

func TestServesOnlyThePage(t *testing.T) {
	w := judging(night(state.Duel, 1, 5), 1)
	s := watch(t, w)
	ask := func(method, host, path string) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
		request.Host = host
		s.ServeHTTP(reply, request)
		return reply
	}
	const own = "127.0.0.1:8000"
	page := ask("GET", own, s.Path)
	if policy := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	named := regexp.MustCompile(`captures/\w+\.png`).FindString(page.Body.String())
	picture := ask("GET", own, s.Path+named)
	if h := picture.Header(); h.Get("Content-Type") != "image/png" ||
		h.Get("X-Content-Type-Options") != "nosniff" ||
		!bytes.Equal(picture.Body.Bytes(), screenshot(w.Champion().Commit)) {
		t.Errorf("%q is not served as the champion's picture: %v", named, h)
	}
	challenger := "captures/" +
		files.Hash(screenshot(w.Lineup(w.Open()[0]).Challenger.Candidate().Commit)) + ".png"
	for _, path := range []string{
		"/", "/events", "/" + named, s.Path[:20], NewServer(s.source).Path, s.Path + challenger,
		s.Path + "log.jsonl", s.Path + "keys/round-1.json", s.Path + "captures/",
		s.Path + "captures/../../log.jsonl", s.Path + "captures/page.html",
	} {
		if reply := ask("GET", own, path); reply.Code != http.StatusNotFound ||
			strings.Contains(reply.Body.String(), s.Path) {
			t.Errorf("%s: %d", path, reply.Code)
		}
	}
	for host, want := range map[string]int{
		"localhost:9":                 200,
		"[::1]:9":                     200,
		"example.test":                403,
		"127.0.0.1.example.test:8000": 403,
		"":                            403,
	} {
		if got := ask("GET", host, s.Path).Code; got != want {
			t.Errorf("host %q: %d, want %d", host, got, want)
		}
	}
	if got := ask("POST", own, s.Path).Code; got != http.StatusMethodNotAllowed {
		t.Errorf("POST: %d", got)
	}
}
