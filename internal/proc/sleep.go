package proc

import (
	"sync"
	"time"
)

// A SleepMeter measures the time in which this process does not run: the machine sleeps, or the
// process is stopped. Start one with [MeterSleep].
type SleepMeter struct {
	mu     sync.Mutex
	seen   time.Time
	asleep time.Duration
	stop   chan struct{}
}

// A gap of over longestTick between two readings, which are a tick apart, is a sleep.
const tick, longestTick = 100 * time.Millisecond, 700 * time.Millisecond

// MeterSleep starts a meter. Call its Stop when done.
func MeterSleep() *SleepMeter {
	// Round drops Go's monotonic reading, which stands still while the machine sleeps.
	m := &SleepMeter{seen: time.Now().Round(0), stop: make(chan struct{})}
	go func() {
		for {
			select {
			case <-m.stop:
				return
			case <-time.After(tick):
				m.Asleep()
			}
		}
	}()
	return m
}

// Asleep returns the time asleep so far, including a sleep that has only just ended.
func (m *SleepMeter) Asleep() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now().Round(0)
	if gap := now.Sub(m.seen); gap > longestTick {
		m.asleep += gap
	}
	m.seen = now
	return m.asleep
}

// Stop ends the meter.
func (m *SleepMeter) Stop() { close(m.stop) }
