// Package browser runs a real Chromium that can reach one origin and nothing
// else. Start with [Start], and then [Browser.Open].
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"ratchet/internal/files"

	"github.com/chromedp/chromedp"
)

// Setting is the environment variable that names the browser's program.
const Setting = "RATCHET_BROWSER"

// ErrMissing is returned when there is no browser to run.
var ErrMissing = errors.New(
	"there is no browser; install Chromium, or name its program in " + Setting)

// Find returns the browser's program: the setting's, one on PATH, or one in its usual place.
func Find() (string, error) {
	if set := os.Getenv(Setting); set != "" {
		path, err := exec.LookPath(set)
		if err != nil {
			return "", fmt.Errorf("%w (it is now %.100q, which cannot be run)", ErrMissing, set)
		}
		return path, nil
	}
	const names = "chromium chromium-browser google-chrome google-chrome-stable chrome"
	for _, name := range append(strings.Fields(names), usualPlaces(runtime.GOOS, os.Getenv)...) {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrMissing
}

// usualPlaces returns where a system's installers put a browser, which they do not put on PATH.
func usualPlaces(system string, getenv func(string) string) (all []string) {
	var folders, programs []string
	switch system {
	case "darwin":
		folders = []string{"/Applications", filepath.Join(getenv("HOME"), "Applications")}
		for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
			programs = append(programs, app+".app/Contents/MacOS/"+app)
		}
	case "windows":
		folders = []string{getenv("ProgramFiles"), getenv("ProgramFiles(x86)"), getenv("LocalAppData")}
		programs = []string{"Google/Chrome/Application/chrome.exe", "Chromium/Application/chrome.exe",
			"Microsoft/Edge/Application/msedge.exe"}
	}
	for _, program := range programs {
		for _, folder := range folders {
			if filepath.IsAbs(folder) { // and so not from a variable that is unset
				all = append(all, filepath.Join(folder, program))
			}
		}
	}
	return all
}

// A Browser is one running Chromium. It ends with its context, with
// [Browser.Close], or with this process.
type Browser struct {
	ctx   context.Context
	close func()
}

// Start starts a browser with a new profile. chromedp turns its sandbox off only
// for root, where Chromium will not start with it.
func Start(ctx context.Context) (*Browser, error) {
	program, err := Find()
	if err != nil {
		return nil, err
	}
	temp, err := shortTemp()
	if err != nil {
		return nil, err
	}
	blocker, err := newBlocker() // for whatever the browser itself would fetch
	if err != nil {
		return nil, errors.Join(err, os.Remove(temp))
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.ProxyServer(blocker.url),
		chromedp.Env("TMPDIR="+temp),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("hide-scrollbars", true),
		// Redrawing only a part of a tile leaves faint differences between identical pages.
		chromedp.Flag("disable-partial-raster", true),
		// Pages ask whether there is a mouse before they apply their hover styles.
		chromedp.Flag("blink-settings",
			"primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"),
		chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("dns-prefetch-disable", true),
		// A runaway page crashes before it fills the machine's memory.
		chromedp.Flag("js-flags", "--max-old-space-size=512"),
		// Autofill's requests would look like the page's own. The rest only slow a new tab down.
		chromedp.Flag("disable-features", "Translate,AutofillServerCommunication,"+
			"OptimizationHints,MediaRouter,BackForwardCache,WebUIOmniboxPopup,"+
			"WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,PreloadTopChromeWebUI,"+
			"SpareRendererForSitePerProcess"),
	)
	ctx, stopProgram := chromedp.NewExecAllocator(ctx, options...)
	quiet := func(string, ...any) {}
	ctx, stopTab := chromedp.NewContext(ctx, chromedp.WithErrorf(quiet), chromedp.WithLogf(quiet))
	b := &Browser{ctx, func() { stopTab(); stopProgram(); blocker.close(); _ = os.RemoveAll(temp) }}
	if err := chromedp.Do(ctx); err != nil {
		b.Close()
		return nil, fmt.Errorf("%s did not start: %w; fix it, or name another browser in %s",
			program, err, Setting)
	}
	return b, nil
}

// shortTemp makes the browser a temp folder of its own. It leaves files there,
// and dies if the path is too long for the socket that it keeps among them.
func shortTemp() (string, error) {
	const longest = 35
	parent := os.TempDir()
	if len(parent) > longest && files.Exists("/tmp") {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "ratchet-")
}

// Close ends the browser, and removes its profile.
func (b *Browser) Close() { b.close() }
