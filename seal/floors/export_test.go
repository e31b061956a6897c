package floors

import (
	"net/url"

	"ratchet/internal/browser"
)

// RunIn is [Run] in a browser that is already running.
func RunIn(b *browser.Browser, site *url.URL, o Options) []Result {
	return (&run{browser: b, site: site, Options: o}).all()
}
